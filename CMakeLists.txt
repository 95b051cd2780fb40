cmake_minimum_required(VERSION 3.21)
project(Heddle VERSION 0.1.0 LANGUAGES C CXX DESCRIPTION "Exhaustive schedule exploration for C++")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
option(HEDDLE_BUILD_TESTS "Build Heddle's own tests" ${PROJECT_IS_TOP_LEVEL})
option(HEDDLE_BUILD_EXAMPLES "Build the examples, which the tests need" ${PROJECT_IS_TOP_LEVEL})
option(HEDDLE_WARNINGS_AS_ERRORS "Fail on a compiler warning in Heddle's source" OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

if(NOT CMAKE_SYSTEM_NAME STREQUAL Linux OR NOT CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
  message(FATAL_ERROR "Heddle runs only on x86-64 Linux, and this is ${CMAKE_SYSTEM_PROCESSOR} "
                      "${CMAKE_SYSTEM_NAME}. A port starts with a folder beside runtime/arch/x86_64.")
endif()

include(cmake/HeddleComponent.cmake)

add_subdirectory(reductions)
add_subdirectory(runtime)
add_subdirectory(explorer)

if(HEDDLE_BUILD_TESTS)
  enable_testing()
endif()
if(HEDDLE_BUILD_EXAMPLES OR HEDDLE_BUILD_TESTS)
  add_subdirectory(examples)
endif()
if(HEDDLE_BUILD_TESTS)
  add_subdirectory(tests)
endif()
if(PROJECT_IS_TOP_LEVEL)
  include(cmake/HeddlePackage.cmake)
endif()
