set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "$<1:${Heddle_BINARY_DIR}/examples>")
heddle_example_pair(paxos)
heddle_example_pair(raft)
heddle_example_pair(two_phase_commit)

add_executable(rumor rumor.cpp)
target_compile_features(rumor PRIVATE cxx_std_20)
target_compile_options(rumor PRIVATE -O1 -Wall -Wextra $<$<BOOL:${HEDDLE_WARNINGS_AS_ERRORS}>:-Werror>)
target_link_libraries(rumor PRIVATE heddle::heddle)
