foreach(subject wrappers audit package compilers doctor)
  heddle_python_test(toolchain_${subject} test_${subject}.py)
endforeach()
