# find_package(Heddle): defines heddle::heddle, to link a test with, and heddle::explorer.
if(TARGET heddle::heddle)
  return()
endif()
include("${CMAKE_CURRENT_LIST_DIR}/HeddleFlags.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/HeddleFunctions.cmake")
get_filename_component(Heddle_PREFIX "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

add_executable(heddle::explorer IMPORTED)
add_library(heddle::library SHARED IMPORTED)
add_library(heddle::main STATIC IMPORTED)
set_property(TARGET heddle::explorer PROPERTY IMPORTED_LOCATION "${Heddle_PREFIX}/bin/explorer")
set_property(TARGET heddle::library PROPERTY IMPORTED_LOCATION "${Heddle_PREFIX}/lib/libheddle.so")
set_property(TARGET heddle::main PROPERTY IMPORTED_LOCATION "${Heddle_PREFIX}/lib/libheddle_main.a")

add_library(heddle::heddle INTERFACE IMPORTED)
target_link_libraries(heddle::heddle INTERFACE heddle::main heddle::library)
heddle_apply_flags(heddle::heddle "${Heddle_PREFIX}")
