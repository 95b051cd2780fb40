heddle_component(heddle_script heddle_protocol heddle_fmt Boost::headers)
target_compile_options(heddle_script PRIVATE -O1)
