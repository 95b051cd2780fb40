add_executable(sample_reports sample_reports.cpp)
heddle_configure(sample_reports)
target_compile_options(sample_reports PRIVATE -O0)
target_link_libraries(sample_reports PRIVATE heddle_reports)

heddle_python_test(report_formats test_formats.py)
heddle_python_test(report_page test_page.py)
