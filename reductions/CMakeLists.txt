heddle_component(heddle_reductions)
# Vector clocks are joined with SSE4.1's packed maximum.
target_compile_options(heddle_reductions PUBLIC -march=x86-64-v2)
