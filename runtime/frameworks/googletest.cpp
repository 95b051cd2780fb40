// Every failed EXPECT, ASSERT, FAIL and mock expectation ends in UnitTest::AddTestPartResult.
#include "runtime/frameworks/frameworks.hpp"
#include "runtime/machine/faults.hpp"

namespace heddle {
namespace googletest {

/// The first members of testing::TestInfo.
struct TestInfo {
  std::string suite;
  std::string name;
};

enum class PartResult : int { Success, NonFatalFailure, FatalFailure, Skip };

void addPartResult(void* /*unit*/, PartResult result, const char* file, int line,
                   const std::string& message) {
  if (result == PartResult::Skip) refuse("GTEST_SKIP belongs outside heddle::explore");
  if (result != PartResult::Success) failCheck(message, line < 0 ? nullptr : file, line);
}

void pushTrace(void* /*trace*/, const char* file, int line, const std::string& message) {
  pushContext(message, file, line);
}

void missPartResult() {
  refuse("this build of GoogleTest reports a check in a way that Heddle can't follow");
}

}  // namespace googletest

std::optional<TestCase> currentGoogleTestCase(const LinkedCode& code, std::vector<std::string> arguments) {
  auto* unit = code.find<void*()>("_ZN7testing8UnitTest11GetInstanceEv");
  auto* current = code.find<const googletest::TestInfo*(void*)>("_ZNK7testing8UnitTest17current_test_infoEv");
  const googletest::TestInfo* test = unit != nullptr && current != nullptr ? current(unit()) : nullptr;
  if (test == nullptr) return std::nullopt;
  const std::string name = test->suite + "." + test->name;
  // InitGoogleTest has taken its own flags out. The last of each counts, also over the environment's.
  arguments.push_back("--gtest_filter=" + name);
  if (name.find("DISABLED_") != std::string::npos) arguments.emplace_back("--gtest_also_run_disabled_tests");
  return TestCase{name, std::move(arguments)};
}

void takeOverGoogleTest(const LinkedCode& code) {
  if (!code.mentions("_ZN7testing8internal12AssertHelper") && !code.mentions("_ZN7testing8UnitTest")) return;
  if (!code.redirect("_ZN7testing8UnitTest17AddTestPartResultENS_14TestPartResult4TypeEPKciRKNSt7__cxx11",
                     googletest::addPartResult)) {
    giveUp("Heddle can't find where this version of GoogleTest reports a failed check");
  }
  code.redirect("_ZN7testing10TestResult17AddTestPartResultE", googletest::missPartResult);
  if (code.redirect("_ZN7testing11ScopedTrace9PushTraceEPKciNSt7__cxx11", googletest::pushTrace)) {
    code.redirect("_ZN7testing11ScopedTraceD", popContext);
  }
}

}  // namespace heddle
