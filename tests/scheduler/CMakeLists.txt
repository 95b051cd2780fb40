heddle_python_test(scheduler test_scheduler.py)
