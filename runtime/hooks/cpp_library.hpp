// Taking over functions of the test's libstdc++.
#pragma once

#include <dlfcn.h>

#include <array>

#include "runtime/hooks/hook.hpp"
#include "runtime/machine/modules.hpp"

namespace heddle {

template <typename Function>
Function* testsLibrary(const char* name) {
  const OutsideTest outside;
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

/// The addresses of its objects, which the executable may have copies of.
template <typename... Names>
auto findInTestsLibrary(Names... names) {
  const OutsideTest outside;
  return std::array{addressOf(dlsym(RTLD_DEFAULT, names))...};
}

/// The caller of the function with this frame. If the library has jumped there from the end of a function
/// that is itself taken over, it is the caller of that one.
inline std::uintptr_t callerInLibrary(const void* frame) {
  std::uintptr_t at = addressOf(frame);
  while (modules.heddle.contains(wordAt(at + 8))) at = wordAt(at);
  return wordAt(at + 8);
}

}  // namespace heddle

#define HEDDLE_LIBRARY_CALLER (::heddle::callerInLibrary(__builtin_frame_address(0)))

/// Exports `symbol`, which runs the statements and then the library's own function.
#define HEDDLE_BEFORE_LIBRARY(symbol, version, result, parameters, arguments, ...)    \
  extern "C" [[gnu::visibility("default")]] result heddle_before##symbol parameters { \
    static auto* const real = ::heddle::testsLibrary<result parameters>(#symbol);     \
    __VA_ARGS__;                                                                      \
    return real arguments;                                                            \
  }                                                                                   \
  HEDDLE_VERSIONED(heddle_before##symbol, #symbol, version)
