// Builds lib/heddle/doctor.c with the user's compiler and flags, and checks that each planted bug is found.
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <set>
#include <span>

#include "explorer/cli/commands.hpp"
#include "explorer/coordinator/check.hpp"
#include "explorer/coordinator/errors.hpp"
#include "explorer/coordinator/verdict.hpp"
#include "explorer/protocol/names.hpp"
#include "explorer/reports/terminal/wording.hpp"
#include "explorer/script/printable.hpp"
#include "runtime/vocabulary/descriptor.hpp"

namespace heddle {
namespace {

namespace fs = std::filesystem;

constexpr double kSecondsInAll = 120;
constexpr std::size_t kLineWidth = 100;

class ScratchFolder {
 public:
  ScratchFolder() { checked(mkdtemp(path_.data()) != nullptr ? 0 : -1, "can't make a temporary folder"); }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_ = fs::temp_directory_path() / "heddle-doctor-XXXXXX";
};

/// The compiler's messages go to the terminal.
void compile(std::span<const std::string> flags, const std::string& binary) {
  const std::string language = !flags.empty() && flags.front() == "c" ? "c" : "c++";
  if (!flags.empty() && flags.front() == language) flags = flags.subspan(1);
  const fs::path prefix = fs::read_symlink("/proc/self/exe").parent_path().parent_path();
  std::vector<std::string> words = {prefix / "bin" / (language == "c" ? "heddle-cc" : "heddle-c++"),
                                    "-x",
                                    language,
                                    prefix / "lib/heddle/doctor.c",
                                    "-x",
                                    "none"};
  std::ranges::copy_if(flags, std::back_inserter(words),
                       [](const std::string& flag) { return flag != "--"; });
  words.insert(words.end(), {"-w", "-o", binary});
  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);

  setenv("HEDDLE_SHOW_PLUGIN_ERRORS", "1", 1);
  pid_t compiler = 0;
  if (const int error = posix_spawn(&compiler, pointers[0], nullptr, nullptr, pointers.data(), environ))
    throw std::system_error(error, std::generic_category(), "can't start " + words[0]);
  int status = 0;
  if (waitpid(compiler, &status, 0) < 0 || status != 0)
    throw CheckError("a test can't be built with this compiler and these flags");
}

TestResult runTest(Pool& pool, const std::string& name, const Stop& stop) {
  TestState state;
  Check check(pool, {.assignment = {name, {}}, .stop = stop, .announce = [](Violation& /*found*/) {}}, state);
  while (!check.done()) check.run(kSecondsInAll, [](const TestState&, std::optional<double>) {});
  TestResult test = check.result();
  judgeWhole(test);
  return test;
}

std::string filledLines(std::string text, const std::vector<std::string>& items) {
  for (const std::string& item : items) {
    text += text.size() - (text.rfind('\n') + 1) + item.size() + 2 > kLineWidth ? "\n  " : " ";
    text += item + (&item == &items.back() ? "\n" : ",");
  }
  return text;
}

}  // namespace

void doctorCommand(const std::vector<std::string>& words, const Launcher& launcher) {
  const ScratchFolder folder;
  const std::string binary = folder.path() + "/doctor";
  compile(words, binary);

  Pool pool({binary, {}}, launcher);
  const Stop stop(kSecondsInAll);
  std::vector<std::string> working;
  std::set<std::string> remarks;
  std::size_t wrong = 0;
  for (const std::string& testName : listTests(pool, stop)) {
    const std::string expected = testName.substr(0, testName.find(": "));
    const std::string subject = testName.substr(expected.size() + 2);
    if (expected == "toolchain") {
      say(stdout, fmt::format("Toolchain: {}\n", printable(subject)));
      continue;
    }
    const TestResult test = runTest(pool, testName, stop);
    const std::string_view found =
        test.violations.empty() ? name(test.verdict) : name(test.violations[0].kind);
    if (found == expected) {
      working.push_back(subject);
    } else {
      ++wrong;
      say(stdout, fmt::format("Fails: {} ({} instead of {})\n", subject, found, expected));
    }
    for (std::string& remark : qualifications(test.tally)) remarks.insert(std::move(remark));
    if (!test.error.empty()) remarks.insert(test.error);
  }
  if (!working.empty()) say(stdout, filledLines("Works:", working));
  if (wrong == 0) return;
  for (const std::string& remark : remarks) say(stdout, printable(remark) + '\n');
  throw CheckError(fmt::format("{} of {} went wrong, so this toolchain's verdicts can't be trusted", wrong,
                               counted(wrong + working.size(), "check")));
}

}  // namespace heddle
