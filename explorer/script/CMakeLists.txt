heddle_component(heddle_script heddle_model heddle_fmt Boost::headers)
target_compile_options(heddle_script PRIVATE -O1)
