# Builds NAME.cpp as NAME, and NAME_bug from NAME_bug.cpp or else from the same file with BUG defined.
function(heddle_example_pair name)
  add_executable(${name} ${name}.cpp)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${name}_bug.cpp)
    add_executable(${name}_bug ${name}_bug.cpp)
  else()
    add_executable(${name}_bug ${name}.cpp)
    target_compile_definitions(${name}_bug PRIVATE BUG)
  endif()
  foreach(target ${name} ${name}_bug)
    target_compile_features(${target} PRIVATE cxx_std_20)
    target_compile_options(${target} PRIVATE -O1 -Wall -Wextra $<$<BOOL:${HEDDLE_WARNINGS_AS_ERRORS}>:-Werror>)
    target_link_libraries(${target} PRIVATE heddle::heddle)
  endforeach()
endfunction()

foreach(name asio_shutdown counter linearizable_queue linearizable_stack peterson pool reference_count seqlock
             work_stealing_deque)
  heddle_example_pair(${name})
endforeach()

heddle_add_subfolders()
