heddle_unit_test(script_tests SOURCES script_test.cpp LIBRARIES heddle_script)
heddle_python_test(script_replay test_replay.py)
