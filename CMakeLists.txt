cmake_minimum_required(VERSION 3.21)
project(Heddle VERSION 0.1.0 LANGUAGES C CXX DESCRIPTION "Exhaustive schedule exploration for C++")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
option(HEDDLE_BUILD_TESTS "Build Heddle's own tests and examples" ${PROJECT_IS_TOP_LEVEL})
option(HEDDLE_WARNINGS_AS_ERRORS "Fail on a compiler warning in Heddle's source" OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(cmake/HeddleComponent.cmake)

add_subdirectory(reductions)
add_subdirectory(runtime)
add_subdirectory(explorer)

if(HEDDLE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(tests)
endif()
