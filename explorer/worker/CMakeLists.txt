# libheddle.so: the runtime and the engine, as each test loads them. It carries its own hidden C++ library,
# because the test's is restored with the test's memory.
file(GLOB sources CONFIGURE_DEPENDS *.cpp ../counterexample/*.cpp)
add_library(heddle_library SHARED ${sources})
heddle_configure(heddle_library)
target_link_libraries(heddle_library PRIVATE heddle_hooks heddle_kernel heddle_machine heddle_searches heddle_protocol heddle_symbols
                      heddle_audit heddle_terminal_report heddle_simulation heddle_world heddle_frameworks)
set(exports "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
target_link_options(heddle_library PRIVATE -static-libstdc++ "LINKER:--exclude-libs,ALL" "LINKER:-z,defs"
                    "LINKER:--version-script=${exports}" "LINKER:-Bsymbolic-functions" "LINKER:--as-needed")
set_target_properties(heddle_library PROPERTIES OUTPUT_NAME heddle LINK_DEPENDS "${exports}"
                      LIBRARY_OUTPUT_DIRECTORY "${Heddle_BINARY_DIR}/lib")

# One unit, which need not be fast.
set_target_properties(heddle_library PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
set_source_files_properties(${sources} PROPERTIES UNITY_GROUP cold)
target_compile_options(heddle_library PRIVATE -O1)
add_dependencies(heddle_library heddle_layers)
