heddle_component(heddle_cli heddle_workers heddle_reports)
target_link_libraries(heddle_cli PRIVATE Boost::program_options)
target_compile_definitions(heddle_cli PRIVATE HEDDLE_VERSION="${Heddle_VERSION}")

function(heddle_explorer_program target source)
  add_executable(${target} main/${source})
  heddle_configure(${target})
  target_link_libraries(${target} PRIVATE heddle_cli ${ARGN})
  set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "$<1:${Heddle_BINARY_DIR}/bin>")
  install(TARGETS ${target} DESTINATION bin)
endfunction()

heddle_explorer_program(explorer explorer.cpp)
