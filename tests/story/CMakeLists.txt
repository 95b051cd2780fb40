heddle_python_test(story test_story.py)
