# The build tree has the layout of an installation, so the wrappers and find_package work from either.
include(CMakePackageConfigHelpers)
include(HeddleFlags.cmake)
include(HeddleFunctions.cmake)
set(prefix "${Heddle_BINARY_DIR}")

# A plugin fits only the compiler that it is built for. find-plugin builds those for the others on demand.
execute_process(COMMAND "${CMAKE_CXX_COMPILER}" -print-file-name=plugin
                OUTPUT_VARIABLE plugin_folder OUTPUT_STRIP_TRAILING_WHITESPACE)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND EXISTS "${plugin_folder}/include/gcc-plugin.h")
  execute_process(COMMAND "${CMAKE_CXX_COMPILER}" -print-file-name=include
                  OUTPUT_VARIABLE heddle_plugin_gcc OUTPUT_STRIP_TRAILING_WHITESPACE)
else()
  set(heddle_plugin_gcc "")
  message(WARNING "Heddle's gcc plugin needs g++ and its plugin headers (Debian: gcc-N-plugin-dev). Until they "
                  "are installed, a test built by gcc is `bounded` at best.")
endif()
set(executable OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
file(GLOB plugin_sources RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" CONFIGURE_DEPENDS *_plugin/*pp *.hpp)
file(REMOVE_RECURSE "${prefix}/lib/heddle/source")
foreach(name IN LISTS plugin_sources)
  configure_file(${name} "${prefix}/lib/heddle/source/runtime/toolchain/${name}" COPYONLY)
  file(MD5 "${CMAKE_CURRENT_SOURCE_DIR}/${name}" digest)
  string(MD5 heddle_plugin_digest "${heddle_plugin_digest}${digest}")
endforeach()
configure_file(find-plugin.in "${prefix}/lib/heddle/find-plugin" @ONLY FILE_PERMISSIONS ${executable})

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
foreach(name AddTests Config Flags Functions)
  configure_file(Heddle${name}.cmake "${prefix}/lib/cmake/Heddle/Heddle${name}.cmake" COPYONLY)
endforeach()
write_basic_package_version_file("${prefix}/lib/cmake/Heddle/HeddleConfigVersion.cmake"
                                 VERSION ${Heddle_VERSION} COMPATIBILITY SameMinorVersion)

function(heddle_write_wrapper name variable default)
  heddle_set_flags("$prefix" "$plugin")
  foreach(flags compile_common compile_GNU compile_Clang plugin_GNU plugin_Clang link_common link_GNU link_Clang
                link_first)
    list(TRANSFORM heddle_${flags} REPLACE "(.+)" "\"\\1\"")
    list(JOIN heddle_${flags} " " heddle_${flags})
  endforeach()
  configure_file(wrapper.sh.in "${Heddle_BINARY_DIR}/bin/${name}" @ONLY FILE_PERMISSIONS ${executable})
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
  install(DIRECTORY "${prefix}/lib/heddle" "${prefix}/lib/cmake" DESTINATION lib USE_SOURCE_PERMISSIONS)
  install(DIRECTORY ../include/heddle DESTINATION include)
  install(FILES ${scheduler_headers} DESTINATION include)
endif()

heddle_add_subfolders()
