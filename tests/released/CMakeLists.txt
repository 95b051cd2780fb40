foreach(part scripts files graphs interface)
  heddle_python_test(released_${part} test_released.py -k test_${part})
endforeach()
