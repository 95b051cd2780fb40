heddle_python_test(growth test_growth.py)
