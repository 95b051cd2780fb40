# Uses every CMake target, function and argument of release 0.1.0. Add to it, but change nothing.
cmake_minimum_required(VERSION 3.21)
project(Released CXX)
set(CMAKE_CXX_STANDARD 20)

find_package(Heddle 0.1 REQUIRED)
enable_testing()

add_library(counter counter.cpp)
heddle_instrument_library(counter_checked counter)

add_executable(interface interface.cpp)
target_link_libraries(interface PRIVATE counter_checked heddle::heddle)
heddle_discover_tests(interface PREFIX api. WORKING_DIRECTORY "${CMAKE_BINARY_DIR}" OPTIONS --workers 1
                      ARGUMENTS unused PROPERTIES LABELS released)

add_executable(exploring exploring.cpp)
target_link_libraries(exploring PRIVATE counter_checked heddle::heddle)
add_custom_target(check COMMAND exploring COMMAND heddle::explorer list $<TARGET_FILE:interface>)
