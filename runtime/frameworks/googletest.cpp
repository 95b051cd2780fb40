// Every failed EXPECT, ASSERT, FAIL and mock expectation ends in UnitTest::AddTestPartResult.
#include <array>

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

/// From 1.18 on.
void addPartResultOfView(void* unit, PartResult result, std::string_view file, int line,
                         const std::string& message) {
  addPartResult(unit, result, std::string(file).c_str(), line, message);
}

void pushTrace(void* /*trace*/, const char* file, int line, const std::string& message) {
  pushContext(message, file, line);
}

bool isLinked(const LinkedCode& code) {
  return code.mentions("_ZN7testing8internal12AssertHelper") || code.mentions("_ZN7testing8UnitTest");
}

std::optional<TestCase> currentCase(const LinkedCode& code, const std::vector<std::string>& arguments) {
  auto* unit = code.find<void*()>("_ZN7testing8UnitTest11GetInstanceEv");
  auto* current = code.find<const TestInfo*(void*)>("_ZNK7testing8UnitTest17current_test_infoEv");
  const TestInfo* info = unit != nullptr && current != nullptr ? current(unit()) : nullptr;
  if (info == nullptr) return std::nullopt;
  TestCase test{info->suite + "." + info->name, arguments};
  // InitGoogleTest has taken its own flags out. The last of each counts, also over the environment's.
  test.arguments.push_back("--gtest_filter=" + test.name);
  if (test.name.find("DISABLED_") != std::string::npos)
    test.arguments.emplace_back("--gtest_also_run_disabled_tests");
  return test;
}

/// As ADD_FAILURE does.
void failAsMacro(const LinkedCode& code) {
  const std::string helperClass = "8internal12AssertHelper";
  std::array<void*, 8> helper{};
  std::array<void*, 8> message{};
  code.findAny<void(void*, PartResult, const char*, int, const char*)>("_ZN7testing" + helperClass +
                                                                       "C1ENS_14TestPartResult4TypeEPKci")(
      &helper, PartResult::NonFatalFailure, kProofFile, kProofLine, "");
  code.find<void(void*)>("_ZN7testing7MessageC1Ev")(&message);
  code.findAny<void(void*, void*)>("_ZNK7testing" + helperClass + "aSE")(&helper, &message);
}

bool takeOver(const LinkedCode& code) {
  const std::string add = "_ZN7testing8UnitTest17AddTestPartResultENS_14TestPartResult4TypeE";
  code.redirect(add + "PKciRKNSt7__cxx11", addPartResult);
  code.redirect(add + "St17basic_string_viewIcSt11char_traitsIcEEiRKNSt7__cxx11", addPartResultOfView);
  code.redirect("_ZN7testing10TestResult17AddTestPartResultE", missCheck);
  if (code.redirect("_ZN7testing11ScopedTrace9PushTraceEPKciNSt7__cxx11", pushTrace))
    code.redirect("_ZN7testing11ScopedTraceD", popContext);
  return isCaught([&] { failAsMacro(code); });
}

}  // namespace googletest

const Framework kGoogleTest{"GoogleTest", googletest::isLinked, googletest::currentCase,
                            googletest::takeOver};

}  // namespace heddle
