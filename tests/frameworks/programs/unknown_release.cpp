// A framework with GoogleTest's names, whose failed checks take a way that Heddle does not know.
#include <cstdio>
#include <heddle/heddle.hpp>

namespace testing {

struct TestPartResult {
  enum Type { Success, NonFatalFailure };
};

struct Message {
  Message();
};
Message::Message() = default;

namespace internal {

struct AssertHelper {
  AssertHelper(TestPartResult::Type type, const char* file, int line, const char* message);
  void operator=(const Message& message) const;  // NOLINT(misc-unconventional-assign-operator)
};
AssertHelper::AssertHelper(TestPartResult::Type /*type*/, const char* /*file*/, int /*line*/,
                           const char* /*message*/) {}
// NOLINTNEXTLINE(misc-unconventional-assign-operator)
void AssertHelper::operator=(const Message& /*message*/) const { std::puts("a failure"); }

}  // namespace internal
}  // namespace testing

int main() {
  const heddle::Exploration result = heddle::explore(
      [] {
        testing::internal::AssertHelper(testing::TestPartResult::NonFatalFailure, __FILE__, __LINE__, "") =
            testing::Message();
      },
      {"--workers=1"});
  std::printf("%s\n%s", result.verdict.c_str(), result.report.c_str());
}
