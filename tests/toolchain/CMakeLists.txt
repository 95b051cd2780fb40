foreach(subject wrappers audit package)
  heddle_python_test(toolchain_${subject} test_${subject}.py)
endforeach()
