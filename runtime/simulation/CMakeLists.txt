# Only tests refer to the entry points, so this is linked as an object. One unit lets a step be inlined.
file(GLOB sources CONFIGURE_DEPENDS *.cpp calls/*.cpp)
add_library(heddle_world OBJECT ${sources})
heddle_configure(heddle_world)
target_link_libraries(heddle_world PUBLIC heddle_machine)
target_include_directories(heddle_world PUBLIC ${Heddle_SOURCE_DIR}/runtime/include)
target_compile_options(heddle_world PRIVATE -fno-omit-frame-pointer -fno-optimize-sibling-calls)
set_target_properties(heddle_world PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
