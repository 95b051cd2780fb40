add_library(symbols_probe SHARED probe.cpp)
heddle_configure(symbols_probe)
target_link_libraries(symbols_probe PRIVATE heddle_symbols)
# Without a soname, a program that links to it by path finds it by that path.
set_target_properties(symbols_probe PROPERTIES NO_SONAME ON)

heddle_python_test(symbols test_symbols.py)
set_property(TEST symbols APPEND PROPERTY ENVIRONMENT "SYMBOLS_PROBE=$<TARGET_FILE:symbols_probe>")
