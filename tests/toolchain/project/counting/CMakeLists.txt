add_library(increment SHARED increment.c)
target_compile_definitions(increment PRIVATE $<$<BOOL:${FIXED}>:FIXED>)

add_library(tally STATIC tally.c)
target_include_directories(tally PUBLIC .)
target_link_libraries(tally PRIVATE increment)
