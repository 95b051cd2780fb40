# The build tree has the layout of an installation, so the wrappers and find_package work from either.
include(CMakePackageConfigHelpers)
include(HeddleFunctions.cmake)
set(prefix "${Heddle_BINARY_DIR}")

# A plugin fits only the version of gcc that it is built for.
execute_process(COMMAND "${CMAKE_CXX_COMPILER}" -print-file-name=plugin
                OUTPUT_VARIABLE plugin_folder OUTPUT_STRIP_TRAILING_WHITESPACE)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND EXISTS "${plugin_folder}/include/gcc-plugin.h")
  set(heddle_plugin_gcc ${CMAKE_CXX_COMPILER_VERSION})
else()
  set(heddle_plugin_gcc 0)
  message(WARNING "Heddle's gcc plugin needs g++ and its plugin headers (Debian: gcc-N-plugin-dev). Without it, "
                  "a test built by gcc has no hook for a structure that a call takes or returns by value.")
endif()
configure_file(HeddleFlags.cmake.in "${prefix}/lib/cmake/Heddle/HeddleFlags.cmake" @ONLY)
include("${prefix}/lib/cmake/Heddle/HeddleFlags.cmake")

file(GLOB_RECURSE support RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/support" CONFIGURE_DEPENDS support/*)
foreach(name IN LISTS support)
  configure_file(support/${name} "${prefix}/lib/heddle/${name}" COPYONLY)
endforeach()
file(MAKE_DIRECTORY "${prefix}/include")
file(CREATE_LINK "${Heddle_SOURCE_DIR}/runtime/include/heddle" "${prefix}/include/heddle" SYMBOLIC)
set(scheduler_headers ../include/DeterministicConcurrency ../include/DeterministicThread.h
                      ../include/UserControlledScheduler.h)
foreach(header ${scheduler_headers})
  configure_file(${header} "${prefix}/include/" COPYONLY)
endforeach()
foreach(name AddTests Config Functions)
  configure_file(Heddle${name}.cmake "${prefix}/lib/cmake/Heddle/Heddle${name}.cmake" COPYONLY)
endforeach()
write_basic_package_version_file("${prefix}/lib/cmake/Heddle/HeddleConfigVersion.cmake"
                                 VERSION ${Heddle_VERSION} COMPATIBILITY SameMinorVersion)

function(heddle_write_wrapper name variable default)
  heddle_set_flags("$prefix")
  foreach(flags compile_common compile_GNU compile_Clang plugin link_common link_GNU link_Clang link_first)
    list(TRANSFORM heddle_${flags} REPLACE "(.+)" "\"\\1\"")
    list(JOIN heddle_${flags} " " heddle_${flags})
  endforeach()
  configure_file(wrapper.sh.in "${Heddle_BINARY_DIR}/bin/${name}" @ONLY FILE_PERMISSIONS
                 OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
endfunction()
heddle_write_wrapper(heddle-c++ HEDDLE_CXX c++)
heddle_write_wrapper(heddle-cc HEDDLE_CC cc)

add_library(heddle_main STATIC default_main.c)
set_target_properties(heddle_main PROPERTIES POSITION_INDEPENDENT_CODE ON INTERPROCEDURAL_OPTIMIZATION OFF
                      ARCHIVE_OUTPUT_DIRECTORY "$<1:${prefix}/lib>")

# CMake links these after the libraries that a test names itself, so a `main` in one of those wins.
add_library(heddle_toolchain INTERFACE)
add_library(heddle::heddle ALIAS heddle_toolchain)
target_link_libraries(heddle_toolchain INTERFACE heddle_main $<LINK_ONLY:heddle_library>)
add_dependencies(heddle_toolchain explorer)
set_property(TARGET heddle_toolchain PROPERTY HEDDLE_INSTRUMENTED ON)
heddle_apply_flags(heddle_toolchain "${prefix}")

# A project that embeds Heddle installs none of it.
if(Heddle_IS_TOP_LEVEL)
  install(PROGRAMS "${prefix}/bin/heddle-c++" "${prefix}/bin/heddle-cc" DESTINATION bin)
  install(FILES "${prefix}/lib/libheddle.so" $<TARGET_FILE:heddle_main> DESTINATION lib)
  install(DIRECTORY "${prefix}/lib/heddle" "${prefix}/lib/cmake" DESTINATION lib)
  install(DIRECTORY ../include/heddle DESTINATION include)
  install(FILES ${scheduler_headers} DESTINATION include)
endif()

heddle_add_subfolders()
