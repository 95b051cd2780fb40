heddle_python_test(engine test_engine.py)
