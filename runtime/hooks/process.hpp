// The start of a program that runs natively.
#pragma once

#include <string>

#include "runtime/core/native.hpp"

namespace heddle {

/// Defined by the host. They are called before the program's constructors, and after them.
void prepareNativeRun();
void beforeNativeMain(char** arguments);

/// Makes `body(argument)` all that the root runs, after `prepare` has run outside the test.
void setInheritedTest(const std::string& name, void (*body)(void*), void* argument, void (*prepare)());

}  // namespace heddle
