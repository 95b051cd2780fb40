foreach(target semaphore semaphore_real)
  add_executable(${target} semaphore.cpp)
  target_compile_features(${target} PRIVATE cxx_std_20)
  target_compile_options(${target} PRIVATE -O1)
  target_link_libraries(${target} PRIVATE heddle::heddle)
endforeach()
target_compile_definitions(semaphore_real PRIVATE HEDDLE_REAL_LIBRARY_WAITS)

if(HEDDLE_BUILD_TESTS)
  heddle_discover_tests(semaphore)
  # The script spells out the steps of this release's code.
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION MATCHES "^12\\.")
    add_test(NAME semaphore_lost_wakeup COMMAND explorer replay $<TARGET_FILE:semaphore_real>
             ${CMAKE_CURRENT_SOURCE_DIR}/lost_wakeup.script)
    set_tests_properties(semaphore_lost_wakeup PROPERTIES
                         PASS_REGULAR_EXPRESSION "thread 0 waits on permits, and nobody is left to wake it")
  endif()
endif()
