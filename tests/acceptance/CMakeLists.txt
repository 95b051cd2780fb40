foreach(folder counts litmus rules generated programs loops libraries reports scripted budget synchronisation time
               memory system everyday weakened_boost)
  heddle_python_test(acceptance_${folder} test_acceptance.py -k test_${folder})
endforeach()
heddle_python_test(time_reports test_time.py)
