heddle_component(heddle_simulation heddle_world heddle_script)

# The searches are one unit, for inlining. The rest is another, which need not be fast.
set_target_properties(heddle_simulation PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
get_target_property(sources heddle_simulation SOURCES)
set_source_files_properties(${sources} PROPERTIES UNITY_GROUP cold)
set_source_files_properties(runner.cpp search.cpp state_space.cpp timed.cpp PROPERTIES UNITY_GROUP hot)
set_source_files_properties("${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/heddle_simulation.dir/Unity/unity_cold_cxx.cxx"
                            PROPERTIES COMPILE_OPTIONS -O1)
