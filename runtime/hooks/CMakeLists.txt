# Nothing refers to a hook, so they are linked as objects.
file(GLOB sources CONFIGURE_DEPENDS *.cpp library/*.cpp threading/*.cpp ../arch/x86_64/calls/*.cpp)
add_library(heddle_hooks OBJECT ${sources})
heddle_configure(heddle_hooks)
target_link_libraries(heddle_hooks PUBLIC heddle_machine)
target_compile_options(heddle_hooks PRIVATE -fno-omit-frame-pointer -fno-optimize-sibling-calls)
set_target_properties(heddle_hooks PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_link_options(heddle_hooks INTERFACE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/versions.map")
