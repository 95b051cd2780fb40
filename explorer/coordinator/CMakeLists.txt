find_package(TBB REQUIRED)

heddle_component(heddle_coordinator heddle_script)
heddle_unite(heddle_coordinator)
file(GLOB worker_sources CONFIGURE_DEPENDS workers/*.cpp)
target_sources(heddle_coordinator PRIVATE ${worker_sources})
target_link_libraries(heddle_coordinator PRIVATE TBB::tbb)
# Nothing here is hot, and this halves the compile time.
target_compile_options(heddle_coordinator PUBLIC -O1)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS workers/commands.gdb)
file(READ workers/commands.gdb GDB_COMMANDS)
configure_file(workers/gdb_commands.hpp.in generated/gdb_commands.hpp @ONLY)
target_include_directories(heddle_coordinator PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
