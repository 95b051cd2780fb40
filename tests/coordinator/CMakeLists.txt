add_executable(mock_worker mock_worker.cpp)
heddle_configure(mock_worker)
target_compile_options(mock_worker PRIVATE -O1)
target_link_libraries(mock_worker PRIVATE heddle_model)
