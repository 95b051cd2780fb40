# What the protocol needs too.
file(GLOB sources CONFIGURE_DEPENDS graph/plan.cpp work.cpp)
add_library(heddle_reductions STATIC ${sources})
heddle_configure(heddle_reductions)

file(GLOB searches CONFIGURE_DEPENDS *.cpp assumptions/*.cpp graph/*.cpp loops/*.cpp models/*.cpp strategies/*.cpp)
list(REMOVE_ITEM searches ${sources})
add_library(heddle_searches STATIC ${searches})
heddle_configure(heddle_searches)
target_link_libraries(heddle_searches PUBLIC heddle_reductions heddle_fmt Boost::headers)
file(GLOB_RECURSE states CONFIGURE_DEPENDS states/*.cpp)
file(GLOB shrinking CONFIGURE_DEPENDS shrinking/*.cpp)
target_sources(heddle_searches PRIVATE ${states} ${shrinking})
# Vector clocks are joined with SSE4.1's packed maximum.
target_compile_options(heddle_searches PUBLIC -march=x86-64-v2)
# Packing neighbouring members into vectors makes loads wider than the stores before them, which stalls.
target_compile_options(heddle_searches PRIVATE -fno-tree-slp-vectorize)
# One unit for each search, for inlining, which gcc would ration in so large a one.
target_compile_options(heddle_searches PRIVATE $<$<CXX_COMPILER_ID:GNU>:--param=large-unit-insns=1000000>)
set_target_properties(heddle_searches PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
set_source_files_properties(${searches} PROPERTIES UNITY_GROUP graphs)
set_source_files_properties(${states} PROPERTIES UNITY_GROUP states)
set_source_files_properties(${shrinking} PROPERTIES UNITY_GROUP shrinking)
