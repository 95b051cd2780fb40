// What Heddle knows about each test framework.
//
// In a worker the framework's own handling of a check is replaced. A failed one stops its thread as a false
// `assert` does, and one that passes touches nothing that threads share. That the replacement works is never
// assumed: each worker first makes checks that fail, as the framework's macros would.
#pragma once

#include <functional>
#include <iosfwd>
#include <optional>

#include "runtime/frameworks/linked_code.hpp"

namespace heddle {

struct TestCase {
  std::string name;
  std::vector<std::string> arguments;  ///< With these, the program runs that case.
};

struct Framework {
  const char* name;
  bool (*isLinked)(const LinkedCode& code);
  /// Empty unless it is running a case. `arguments` are the program's, as they are now.
  std::optional<TestCase> (*currentCase)(const LinkedCode& code, const std::vector<std::string>& arguments);
  /// False unless `isCaught` has then held for each way in which it reports a failure.
  bool (*takeOver)(const LinkedCode& code);
};

extern const Framework kCatch2;
extern const Framework kDoctest;
extern const Framework kGoogleTest;

/// Call before `main`: doctest makes its listeners when its run starts.
void listenToDoctest();

/// Takes over each framework that the program uses. Returns why a failed check could go unnoticed, if it
/// could.
std::optional<std::string> takeOverFrameworks();

/// Where the checks that prove a take-over claim to be written.
inline constexpr const char* kProofFile = "<heddle>";
inline constexpr int kProofLine = 4711;

/// Whether `failingCheck` reaches `failCheck` with that place. It runs in a copy of the process.
bool isCaught(const std::function<void()>& failingCheck);

/// The running thread's `INFO`s and `SCOPED_TRACE`s, which become the notes of a failed check.
void pushContext(std::string_view text, const char* file, std::size_t line);
void popContext();

[[noreturn]] void failCheck(std::string message, const char* file, std::size_t line,
                            const std::vector<std::string>& notes = {});
/// Stands in for the framework's own recording of a failure, which no check should reach.
[[noreturn]] void missCheck();

/// A stream that the test writes to has to be one of the test's own libstdc++.
void constructTestStream(std::ostringstream* stream);
void destroyTestStream(std::ostringstream* stream);
/// What `write` puts on such a stream.
std::string textWrittenBy(const std::function<void(std::ostream*)>& write);

}  // namespace heddle
