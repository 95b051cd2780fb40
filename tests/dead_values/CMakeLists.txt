add_library(poison_hooks SHARED poison_hooks.cpp)
heddle_configure(poison_hooks)
target_link_libraries(poison_hooks PRIVATE heddle_dead_values)
# The library must not run a test's instrumented copies of inline functions.
target_link_options(poison_hooks PRIVATE -static-libstdc++ -Wl,--exclude-libs,ALL -Wl,-Bsymbolic -Wl,-z,now)
set_target_properties(poison_hooks PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${Heddle_BINARY_DIR}/tests/dead_values")

heddle_python_test(dead_values test_dead_values.py)
