// The start of a program that runs natively.
#pragma once

#include <string>

#include "runtime/machine/native.hpp"

namespace heddle {

/// Defined by the host. They are called before the program's constructors, and after them.
void prepareNativeRun();
void beforeNativeMain();

/// As `main` has left them, with the program's name first and a null last. Null before the program starts.
char** programArguments();

/// Makes `body(argument)` all that the root runs, after `prepare` has run outside the test.
void setInheritedTest(const std::string& name, void (*body)(void*), void* argument, void (*prepare)());

}  // namespace heddle
