# libheddle.so: the runtime and the engine, as each test loads them. It carries its own hidden C++ library,
# because the test's is restored with the test's memory.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(heddle_library SHARED ${sources})
heddle_configure(heddle_library)
target_link_libraries(heddle_library PRIVATE heddle_hooks heddle_core heddle_reductions heddle_model heddle_symbols
                      heddle_audit heddle_terminal_report heddle_simulation heddle_world heddle_frameworks)
set(exports "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
target_link_options(heddle_library PRIVATE -static-libstdc++ "LINKER:--exclude-libs,ALL" "LINKER:-z,defs"
                    "LINKER:--version-script=${exports}" "LINKER:-Bsymbolic-functions" "LINKER:--as-needed")
set_target_properties(heddle_library PROPERTIES OUTPUT_NAME heddle LINK_DEPENDS "${exports}"
                      LIBRARY_OUTPUT_DIRECTORY "${Heddle_BINARY_DIR}/lib")

# The search is one unit, for inlining. The rest is another, which need not be fast.
set(hot cuts.cpp deferred_reads.cpp execution.cpp failed_iterations.cpp interleaving_search.cpp ledger.cpp minimiser.cpp
    optimal_search.cpp picker.cpp sampling.cpp search.cpp shortcuts.cpp symmetry.cpp spins.cpp stale_path.cpp
    standstill.cpp twin_parts.cpp way_out.cpp write_bounds.cpp)
set_target_properties(heddle_library PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
set_source_files_properties(${sources} PROPERTIES UNITY_GROUP cold)
set_source_files_properties(${hot} PROPERTIES UNITY_GROUP hot)
set_source_files_properties("${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/heddle_library.dir/Unity/unity_cold_cxx.cxx"
                            PROPERTIES COMPILE_OPTIONS -O1)
