heddle_component(heddle_simulation_search heddle_reductions heddle_fmt)
# One unit, for inlining.
set_target_properties(heddle_simulation_search PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
