# find-plugin builds this plugin with the user's clang. The target only tells linters and editors its flags.
find_program(HEDDLE_LLVM_CONFIG NAMES llvm-config llvm-config-14)
if(HEDDLE_LLVM_CONFIG AND HEDDLE_BUILD_TESTS)
  execute_process(COMMAND "${HEDDLE_LLVM_CONFIG}" --includedir OUTPUT_VARIABLE headers
                  OUTPUT_STRIP_TRAILING_WHITESPACE)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_library(heddle_clang_plugin OBJECT EXCLUDE_FROM_ALL ${sources})
  heddle_configure(heddle_clang_plugin)
  target_include_directories(heddle_clang_plugin SYSTEM PRIVATE "${headers}")
endif()
