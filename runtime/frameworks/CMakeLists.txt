# heddle::explore, as part of libheddle.so. Nothing in the library refers to it, so it is linked as objects.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(heddle_frameworks OBJECT ${sources})
heddle_configure(heddle_frameworks)
target_link_libraries(heddle_frameworks PRIVATE heddle_machine nlohmann_json::nlohmann_json)
target_compile_options(heddle_frameworks PRIVATE -fno-omit-frame-pointer -fno-optimize-sibling-calls)
set_target_properties(heddle_frameworks PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
# Nothing here is hot. A source's own options come last.
set_source_files_properties("${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/heddle_frameworks.dir/Unity/unity_0_cxx.cxx"
                            PROPERTIES COMPILE_OPTIONS -O0)
