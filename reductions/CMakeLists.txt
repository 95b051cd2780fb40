file(GLOB sources CONFIGURE_DEPENDS graph/*.cpp models/*.cpp)
add_library(heddle_reductions STATIC ${sources})
heddle_configure(heddle_reductions)
# Vector clocks are joined with SSE4.1's packed maximum.
target_compile_options(heddle_reductions PUBLIC -march=x86-64-v2)
