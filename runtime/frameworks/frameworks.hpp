// What Heddle knows about each test framework.
//
// In a worker the framework's own handling of a check is replaced. A failed one stops its thread as a false
// `assert` does, and one that passes touches nothing that threads share.
#pragma once

#include <optional>

#include "runtime/frameworks/linked_code.hpp"

namespace heddle {

struct TestCase {
  std::string name;
  std::vector<std::string> arguments;  ///< With these, the program runs that case.
};

/// Each is empty unless that framework is running a case. `arguments` are the program's, as they are now.
std::optional<TestCase> currentCatchCase(const LinkedCode& code, const std::vector<std::string>& arguments);
std::optional<TestCase> currentGoogleTestCase(const LinkedCode& code, std::vector<std::string> arguments);

/// Each does nothing if the program does not use that framework, and gives up if it can't follow its version.
void takeOverCatch(const LinkedCode& code);
void takeOverGoogleTest(const LinkedCode& code);

/// The running thread's `INFO`s and `SCOPED_TRACE`s, which become the notes of a failed check.
void pushContext(std::string_view text, const char* file, std::size_t line);
void popContext();

[[noreturn]] void failCheck(std::string message, const char* file, std::size_t line);

}  // namespace heddle
