# Unoptimised, so that std::atomic's members stay calls.
add_executable(order_cases cases.cpp)
target_compile_features(order_cases PRIVATE cxx_std_20)
target_compile_options(order_cases PRIVATE -O0 -Wall -Wextra $<$<BOOL:${HEDDLE_WARNINGS_AS_ERRORS}>:-Werror>)
target_link_libraries(order_cases PRIVATE heddle::heddle)

heddle_python_test(orders_advice test_advice.py)
heddle_python_test(orders_brute_force test_brute_force.py)
