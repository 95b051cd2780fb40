set(Boost_USE_STATIC_LIBS ON)  # One library fewer to load for each small test.
find_package(Boost 1.74 REQUIRED COMPONENTS program_options)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

# Compiles one of Heddle's own targets, optimised whatever the build type of a project that embeds it.
function(heddle_configure target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${Heddle_SOURCE_DIR}>)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wno-missing-field-initializers
                         $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>  # gcc 12 warns falsely at "a" + std::string.
                         $<$<BOOL:${HEDDLE_WARNINGS_AS_ERRORS}>:-Werror>
                         $<$<NOT:$<BOOL:${Heddle_IS_TOP_LEVEL}>>:-O2>)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_EXTENSIONS OFF
                        CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
endfunction()

# A static library of the sources in the current folder, which may use only the libraries named.
function(heddle_component target)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_library(${target} STATIC ${sources})
  heddle_configure(${target})
  target_link_libraries(${target} PUBLIC ${ARGN})
endfunction()

# Compiles the target as one unit, which takes a fraction of the time and lets the compiler inline throughout.
function(heddle_unite target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endfunction()

# Adds each subfolder that has a CMakeLists.txt.
macro(heddle_add_subfolders)
  file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endmacro()

add_library(heddle_fmt STATIC ${CMAKE_CURRENT_LIST_DIR}/fmt.cpp)
heddle_configure(heddle_fmt)
target_include_directories(heddle_fmt SYSTEM PUBLIC $<TARGET_PROPERTY:fmt::fmt,INTERFACE_INCLUDE_DIRECTORIES>)

add_custom_target(heddle_layers ALL VERBATIM COMMAND ${CMAKE_COMMAND} -DROOT=${Heddle_SOURCE_DIR}
                  -P ${CMAKE_CURRENT_LIST_DIR}/HeddleLayers.cmake)
