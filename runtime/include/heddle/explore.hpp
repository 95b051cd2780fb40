// Checks every schedule of a function from inside a Catch2, doctest or GoogleTest case. See
// docs/frameworks.md.
#pragma once

#include <heddle/abi.h>

#include <iosfwd>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace heddle {

struct [[nodiscard]] Exploration {
  struct Violation {
    std::string kind;  ///< Such as "assertion", "data-race" or "deadlock".
    std::string message;
    std::string file;
    int line = 0;
    std::string script;  ///< The path to give to `explorer replay`.
  };

  std::string verdict = "error";  ///< "verified", "bounded", "violation", "error" or "incomplete".
  unsigned long long executions = 0;
  std::vector<Violation> violations;
  std::string report;  ///< As `explorer` prints it.

  /// True if the search that was asked for finished without a violation.
  explicit operator bool() const { return verdict == "verified" || verdict == "bounded"; }

  /// To GoogleTest's AssertionResult, so that `EXPECT_TRUE` prints the report.
  template <typename Result, typename = decltype(std::declval<const Result&>().failure_message())>
  operator Result() const {  // NOLINT(google-explicit-constructor)
    return Result(static_cast<bool>(*this)) << '\n' << report;
  }

  template <typename Traits>
  friend std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& stream,
                                                      const Exploration& exploration) {
    return stream << exploration.report;
  }
};

/// Runs `body` under every schedule, in copies of this process. `options` are those of `explorer run`.
template <typename Body>
Exploration explore(Body&& body, const std::vector<std::string>& options = {}) {
  auto run = [&body] { body(); };
  std::vector<const char*> words;
  words.reserve(options.size());
  for (const std::string& option : options) words.push_back(option.c_str());
  Exploration exploration;
  const heddle_call call = {
      [](void* function) { (*static_cast<decltype(run)*>(function))(); },
      &run,
      words.data(),
      words.size(),
      &exploration,
      [](void* result, const char* kind, const char* message, const char* file, int line,
         const char* script) {
        static_cast<Exploration*>(result)->violations.push_back({kind, message, file, line, script});
      },
      [](void* result, const char* verdict, unsigned long long executions, const char* report) {
        auto& filled = *static_cast<Exploration*>(result);
        filled.verdict = verdict;
        filled.executions = executions;
        filled.report = report;
      }};
  heddle_explore(&call);
  return exploration;
}

}  // namespace heddle
