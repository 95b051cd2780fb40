add_subdirectory(x86_64/dead_values)
