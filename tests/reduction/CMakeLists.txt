heddle_python_test(reduction test_reduction.py)
