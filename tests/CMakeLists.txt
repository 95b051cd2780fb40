find_package(Catch2 REQUIRED)
find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)

# heddle_unit_test(NAME SOURCES file... LIBRARIES target...): a Catch2 program, as target and test NAME.
# Its sources are compiled without optimisation, which halves their compile time, unless OPTIMISED is given.
function(heddle_unit_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "OPTIMISED" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${test_SOURCES})
  heddle_configure(${name})
  target_compile_options(${name} PRIVATE -UNDEBUG $<IF:$<BOOL:${test_OPTIMISED}>,-O1,-O0>)
  target_compile_definitions(${name} PRIVATE HEDDLE_SOURCE_DIR="${Heddle_SOURCE_DIR}")
  target_link_libraries(${name} PRIVATE ${test_LIBRARIES} Catch2::Catch2WithMain)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES TIMEOUT 600)
endfunction()

# heddle_python_test(NAME FILE [argument...]): a unittest file, which can import heddle_test.
function(heddle_python_test name file)
  cmake_path(ABSOLUTE_PATH file)
  cmake_path(GET file PARENT_PATH folder)
  cmake_path(GET file STEM module)
  add_test(NAME ${name} COMMAND Python3::Interpreter -B -m unittest ${module} ${ARGN})
  set(environment "HEDDLE_BIN=${Heddle_BINARY_DIR}/bin" "PYTHONPATH=${folder}:${Heddle_SOURCE_DIR}/tests/support"
                  "XDG_CACHE_HOME=${Heddle_BINARY_DIR}/cache")
  set_tests_properties(${name} PROPERTIES TIMEOUT 600 ENVIRONMENT "${environment}")
endfunction()

heddle_add_subfolders()
