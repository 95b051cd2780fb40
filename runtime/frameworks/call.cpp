// heddle::explore, and the start of a program that calls it.
#include <alloca.h>
#include <dlfcn.h>
#include <unistd.h>

#include <ostream>

#include "runtime/frameworks/exploration.hpp"
#include "runtime/frameworks/frameworks.hpp"
#include "runtime/hooks/hook.hpp"
#include "runtime/hooks/process.hpp"
#include "runtime/vocabulary/worker.hpp"

extern "C" void* __libc_stack_end;

namespace heddle {
namespace {

struct Invocation {
  /// Set if `explorer` has started this process, to replay a script or to check a HEDDLE_TEST.
  std::optional<std::string> wantedTest;
  pid_t process = 0;
  std::optional<std::string> refusal;  ///< It waits until the test starts, so that it is that test's.
  std::map<std::string, unsigned> callsByCase;
  std::vector<std::pair<std::ostream*, std::streambuf*>> standardStreams;
};

Invocation& invocation() {
  static Invocation& instance = *new Invocation;
  return instance;
}

TestCase currentCase(const LinkedCode& code) {
  std::vector<std::string> arguments;
  for (char** word = programArguments(); word != nullptr && *++word != nullptr;)
    arguments.emplace_back(*word);
  for (const Framework* framework : {&kGoogleTest, &kCatch2, &kDoctest}) {
    if (auto test = framework->currentCase(code, arguments)) return *test;
  }
  return {"main", arguments};
}

void refuseIfChecksAreLost() {
  if (invocation().refusal) giveUp(*invocation().refusal);
}

/// The stack from this function's frame up becomes the test's. The worker's own begins on another page.
[[noreturn, gnu::noinline]] void becomeWorker(const std::string& name, void (*body)(void*), void* argument) {
  invocation().refusal = takeOverFrameworks();
  // A reporter may have pointed them at a buffer of its own, which threads can't share.
  for (const auto& [stream, buffer] : invocation().standardStreams) stream->rdbuf(buffer);
  inheritProcess({addressOf(__builtin_frame_address(0)), addressOf(__libc_stack_end)});
  *static_cast<volatile char*>(alloca(2 * kPageBytes)) = 0;
  setInheritedTest(name, body, argument, refuseIfChecksAreLost);
  serveConnected();
}

void explore(const heddle_call& call) {
  if (machine.options.explored)
    refuse("heddle::explore is called inside a test that is already being explored");
  const bool onMainThread = runsNatively ? gettid() == getpid() : running->id == kRootThread;
  const OutsideTest outside;
  if (!callsExplore())
    return deliverError("heddle::explore is in a library that was opened with dlopen: link it instead", call);
  if (!onMainThread) return deliverError("heddle::explore must be called on the main thread", call);
  TestCase test = currentCase(LinkedCode::instance());
  const unsigned ordinal = ++invocation().callsByCase[test.name];
  test.name += "#" + std::to_string(ordinal);
  if (invocation().wantedTest == test.name) becomeWorker(test.name, call.body, call.argument);
  std::function<void(int)> work;
  if (runsNatively) {
    work = [&](int socket) {
      connectTo(socket);
      becomeWorker(test.name, call.body, call.argument);
    };
  }
  try {
    deliverRun(runExplorer(test, {call.options, call.options + call.option_count}, work), call);
  } catch (const std::exception& error) {
    deliverError(error.what(), call);
  }
}

void reportMissedCall() {
  if (getpid() != invocation().process) return;
  giveUp("the program ended without making the call of heddle::explore named \"" + *invocation().wantedTest +
         "\"");
}

}  // namespace

void prepareNativeRun() { invocation().wantedTest = awaitAssignment(); }

void beforeNativeMain() {
  Invocation& self = invocation();
  for (const char* name : {"_ZSt4cout", "_ZSt4cerr", "_ZSt4clog"}) {
    auto* stream = static_cast<std::ostream*>(dlsym(RTLD_DEFAULT, name));
    // Its virtual table is null if no file of the program has included <iostream>.
    if (stream != nullptr && wordAt(addressOf(stream)) != 0)
      self.standardStreams.emplace_back(stream, stream->rdbuf());
  }
  listenToDoctest();
  if (!self.wantedTest) return;
  if (const char* call = std::getenv(kCallVariable); call != nullptr && self.wantedTest->empty())
    becomeWorker(call, nullptr, nullptr);
  unsetenv(kCallVariable);
  for (const auto& [name, body] : machine.tests) {
    if (!self.wantedTest->empty() && name != *self.wantedTest) continue;
    becomeWorker(
        std::string(name), [](void* test) { reinterpret_cast<void (*)()>(test)(); },
        reinterpret_cast<void*>(body));
  }
  if (self.wantedTest->empty()) {
    giveUp("this program calls heddle::explore, which runs explorer itself: start the program directly");
  }
  self.process = getpid();
  std::atexit(reportMissedCall);
}

HEDDLE_LEAF(void, heddle_explore, (const heddle_call* call)) { explore(*call); }

}  // namespace heddle
