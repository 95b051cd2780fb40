# Run by ctest as it starts, with the heddle_* variables that heddle_discover_tests wrote down.
cmake_policy(VERSION 3.21)

function(_heddle_add_test name)
  if(NOT heddle_ARGUMENTS STREQUAL "")
    list(PREPEND heddle_ARGUMENTS --)
  endif()
  # --test takes a glob.
  string(REGEX REPLACE "([][*?\\])" "\\\\\\1" pattern "${name}")
  add_test("${heddle_PREFIX}${name}" "${heddle_HOME}/bin/explorer" run "${heddle_BINARY}" "--test=${pattern}"
           ${heddle_OPTIONS} ${heddle_ARGUMENTS})
  set_tests_properties("${heddle_PREFIX}${name}" PROPERTIES WORKING_DIRECTORY "${heddle_WORKING_DIRECTORY}"
                       ${heddle_PROPERTIES})
endfunction()

execute_process(COMMAND "${heddle_HOME}/bin/explorer" list "${heddle_BINARY}"
                WORKING_DIRECTORY "${heddle_WORKING_DIRECTORY}"
                OUTPUT_VARIABLE heddle_names ERROR_QUIET RESULT_VARIABLE heddle_status)
if(NOT heddle_status EQUAL 0 OR heddle_names STREQUAL "")
  # A binary that can't be listed must fail the run, not leave it empty. This test prints the reason.
  add_test("${heddle_PREFIX}NOT_LISTED" "${heddle_HOME}/bin/explorer" run "${heddle_BINARY}")
  return()
endif()

# A name may hold semicolons and brackets, so the lines never become a CMake list.
while(heddle_names MATCHES "^([^\n]*)\n(.*)$")
  set(heddle_names "${CMAKE_MATCH_2}")
  _heddle_add_test("${CMAKE_MATCH_1}")
endwhile()
