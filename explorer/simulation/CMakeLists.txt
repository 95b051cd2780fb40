# It lies beside the searches' folder, which knows nothing of it.
add_subdirectory(${Heddle_SOURCE_DIR}/reductions/simulation search)
heddle_component(heddle_simulation heddle_simulation_search heddle_world heddle_script)

# One unit, which need not be fast.
set_target_properties(heddle_simulation PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
get_target_property(sources heddle_simulation SOURCES)
set_source_files_properties(${sources} PROPERTIES UNITY_GROUP cold)
target_compile_options(heddle_simulation PRIVATE -O1)
