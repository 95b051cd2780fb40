heddle_component(heddle_script heddle_model fmt::fmt-header-only Boost::headers)
