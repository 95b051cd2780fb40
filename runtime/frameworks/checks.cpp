// What the frameworks share: the end of a failed check, and the proof that checks reach it.
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/wait.h>

#include <csignal>
#include <sstream>

#include "runtime/frameworks/frameworks.hpp"
#include "runtime/machine/extras.hpp"
#include "runtime/vocabulary/descriptor.hpp"

namespace heddle {

/// It lies in its thread's heap, so that checkpoints restore it.
struct CheckContext {
  std::string_view text;
  const char* file;
  std::size_t line;
  CheckContext* outer;
};

namespace {

/// In the process that makes a proof: where it says that the check was caught.
int proofPipe = -1;

void (*streamConstructor)(void*) = nullptr;
void (*streamDestructor)(void*) = nullptr;

void findStreamFunctions() {
  const std::string stream = "_ZNSt7__cxx1119basic_ostringstreamIcSt11char_traitsIcESaIcEE";
  streamConstructor = reinterpret_cast<void (*)(void*)>(dlsym(RTLD_NEXT, (stream + "C1Ev").c_str()));
  streamDestructor = reinterpret_cast<void (*)(void*)>(dlsym(RTLD_NEXT, (stream + "D1Ev").c_str()));
}

[[noreturn]] void endProof(bool caught) { _exit(caught && write(proofPipe, "", 1) == 1 ? 0 : 1); }

/// Whatever else becomes of the check, the framework's report of it must not get out.
[[noreturn]] void attemptProof(const std::function<void()>& failingCheck) {
  const int nowhere = open("/dev/null", O_WRONLY);
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) dup2(nowhere, stream);
  for (const int number : {SIGSEGV, SIGBUS, SIGILL, SIGTRAP, SIGABRT})
    std::signal(number, [](int /*number*/) { endProof(false); });
  try {
    failingCheck();
  } catch (...) {
    endProof(false);
  }
  endProof(false);
}

SourceLine lineOfCheck(const char* file, std::size_t line) {
  if (file == nullptr) return {};
  return {.file = file, .line = static_cast<std::uint32_t>(line)};
}

}  // namespace

std::optional<std::string> takeOverFrameworks() {
  const LinkedCode& code = LinkedCode::instance();
  if (!code.isComplete())
    return "the program is stripped, so Heddle can't find the test framework's checks: keep its symbols";
  if (code.mentions("_ZN5boost9unit_test") || code.mentions("_ZN5boost10test_tools")) {
    return "a failed check of Boost.Test would go unnoticed: heddle::explore knows Catch2, doctest and "
           "GoogleTest";
  }
  findStreamFunctions();
  for (const Framework* framework : {&kCatch2, &kDoctest, &kGoogleTest}) {
    if (!framework->isLinked(code) || framework->takeOver(code)) continue;
    return std::string("a failed check of ") + framework->name +
           " would go unnoticed: Heddle can't follow this release of it, or it was linked with -flto or "
           "--gc-sections";
  }
  return std::nullopt;
}

bool isCaught(const std::function<void()>& failingCheck) {
  std::array<int, 2> ends{};
  const pid_t child = pipe2(ends.data(), O_CLOEXEC) == 0 ? fork() : -1;
  if (child < 0) giveUp("the system refused a process in which to try the test framework's checks");
  if (child == 0) {
    proofPipe = ends[1];
    attemptProof(failingCheck);
  }
  close(ends[1]);
  const Descriptor answer(ends[0]);
  char byte = 0;
  const bool caught = TEMP_FAILURE_RETRY(read(answer.get(), &byte, 1)) == 1;
  waitpid(child, nullptr, 0);
  return caught;
}

void pushContext(std::string_view text, const char* file, std::size_t line) {
  const auto* copy =
      static_cast<const char*>(moveBytes(allocateInternal(text.size()), text.data(), text.size()));
  extras().checkContext = makeInternal(CheckContext{{copy, text.size()}, file, line, extras().checkContext});
}

void popContext() {
  if (CheckContext*& context = extras().checkContext; context != nullptr) context = context->outer;
}

void failCheck(std::string message, const char* file, std::size_t line,
               const std::vector<std::string>& notes) {
  if (proofPipe >= 0) endProof(file != nullptr && std::string_view(file) == kProofFile && line == kProofLine);
  message.erase(message.find_last_not_of(" \n") + 1);
  Fault fault{
      .kind = ViolationKind::Assertion, .message = std::move(message), .where = lineOfCheck(file, line)};
  for (const CheckContext* context = extras().checkContext; context != nullptr; context = context->outer) {
    fault.remarks.insert(fault.remarks.begin(), {.quote = std::string(context->text),
                                                 .where = lineOfCheck(context->file, context->line)});
  }
  for (const std::string& note : notes) fault.remarks.push_back({.quote = note});
  fail(std::move(fault));
}

void missCheck() {
  if (proofPipe >= 0) endProof(false);
  refuse("this build of the test framework reports a check in a way that Heddle can't follow");
}

void constructTestStream(std::ostringstream* stream) { streamConstructor(stream); }
void destroyTestStream(std::ostringstream* stream) { streamDestructor(stream); }

std::string textWrittenBy(const std::function<void(std::ostream*)>& write) {
  alignas(std::ostringstream) std::array<char, sizeof(std::ostringstream)> storage{};
  auto* stream = reinterpret_cast<std::ostringstream*>(storage.data());
  constructTestStream(stream);
  write(stream);
  std::string text(stream->view());
  destroyTestStream(stream);
  return text;
}

}  // namespace heddle
