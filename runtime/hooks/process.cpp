// The program's start and end.
#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdio>
#include <cstring>
#include <utility>

#include "runtime/hooks/binding.hpp"
#include "runtime/hooks/exceptions.hpp"
#include "runtime/hooks/hook.hpp"
#include "runtime/hooks/process.hpp"
#include "runtime/hooks/stdio.hpp"
#include "runtime/hooks/threading/locks.hpp"
#include "runtime/hooks/threading/threads.hpp"
#include "runtime/machine/extras.hpp"
#include "runtime/machine/fork_relay.hpp"
#include "runtime/machine/modules.hpp"
#include "runtime/memory/locations.hpp"
#include "runtime/objects/deadlines.hpp"

namespace heddle {

using Main = int (*)(int, char**, char**);
HEDDLE_REAL(int, __libc_start_main, (Main, int, char**, void*, void*, void*, void*));
extern "C" void* heddle_real_pthread_getspecific(pthread_key_t key);

namespace {

struct Start {
  Main main;
  int count;
  char** arguments;
  std::array<void*, 4> rest;
} start;

struct InheritedTest {
  void (*body)(void*);
  void* argument;
  void (*prepare)();
} inheritedTest;

std::vector<std::pair<const char*, void (*)()>> placedGoals;

/// A goal counts for the test in which it is written, and for any that evaluates it. A program's only test
/// has them all.
void declareGoalsOf(void (*test)()) {
  const bool isOnlyTest = machine.tests.size() <= 1 && !inheritance.taken;
  for (const auto& [goal, owner] : placedGoals) {
    if (isOnlyTest || (owner != nullptr && owner == test)) machine.goals.try_emplace(goal, false);
  }
}

enum class Leaks : std::uint8_t { Ignored, BesideOwnStack, Anywhere };

// The host lets the other threads run first: until the process ends they may.
[[noreturn]] void endProgram(int status, Leaks leaks) {
  static constexpr Operation kExit{.kind = OpKind::Exit};
  const CallState call = running->call;
  running->hasLeftTest = true;
  perform(kExit);
  running->call = call;
  if (patienceLimit()) noteOverdueWaits();
  machine.program.exited = true;
  machine.program.exitStatus = status;
  if (status != 0 && machine.options.explored && !machine.options.settings.ignoresExit) {
    Fault fault{.kind = ViolationKind::Exit,
                .message = fmt::format("the program exits with status {}", status)};
    if (leaks == Leaks::Anywhere) fault.stack = {Frame{.pc = addressOf(reinterpret_cast<void*>(start.main))}};
    fail(std::move(fault));
  }
  const bool checked =
      machine.options.explored ? !machine.options.listing : status == 0 && machine.program.threads > 1;
  if (leaks != Leaks::Ignored && checked) checkForLeaks(leaks == Leaks::BesideOwnStack);
  leave(Status::Finished);
}

/// The list of handlers is shared state: a thread may add to it while another takes from it.
void orderExitHandlers(Order order) {
  updateState(addressOf(&start) | kVirtualBit, Action::Internal, order, order == Order::Release, 0,
              [](const Operation&, Value, std::uint32_t) { return becomes(0); });
}

// Handlers that perform no operation are one step, like any such code, and no other comes between them.
void runExitHandlers(ExitHandler*& handlers, int status, const CallState& call) {
  for (;;) {
    running->call = call;
    if (machine.options.explored && !replaysFormatOne() && !othersAreJoined())
      orderExitHandlers(Order::Acquire);
    if (handlers == nullptr) return;
    for (const std::uint32_t events = running->events; handlers != nullptr && running->events == events;) {
      const ExitHandler handler = *handlers;
      handlers = handler.next;
      handler.withStatus != nullptr ? handler.withStatus(status, handler.argument)
                                    : handler.function(handler.argument);
    }
  }
}

int addExitHandler(ExitHandler*& handlers, ExitHandler handler) {
  if (modules.heddle.contains(hookCaller())) return 0;
  if (running->quiet == 0 && machine.program.threads > 1) orderExitHandlers(Order::Release);
  handler.next = handlers;
  handlers = makeInternal(handler);
  ++running->progress;
  return 0;
}

[[noreturn]] void exitProgram(int status, Leaks leaks) {
  const CallState call = running->call;
  runThreadDestructors();
  runExitHandlers(machine.program.exitHandlers, status, call);
  // The first is the C runtime's own. Run directly, the program reaches all of them through the real exit.
  if (machine.options.explored && !inheritance.taken) {
    for (std::size_t count = modules.finalisers.size(); count > 1; --count) modules.finalisers[count - 1]();
  }
  flushStreams();
  running->call = call;
  endProgram(status, leaks);
}

/// The originals share pages with the host's stack, which no checkpoint restores.
void copyArgumentsAndEnvironment() {
  std::vector<const char*> originals(start.arguments, start.arguments + start.count + 1);
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) originals.push_back(*entry);
  originals.push_back(nullptr);
  std::size_t bytes = originals.size() * sizeof(char*);
  for (const char* original : originals) bytes += original == nullptr ? 0 : std::strlen(original) + 1;
  auto* copies = static_cast<char**>(reserveAddresses(bytes));
  modules.arguments = {addressOf(copies), addressOf(copies) + bytes};
  environ = copies + start.count + 1;
  auto* text = reinterpret_cast<char*>(copies + originals.size());
  for (const char* original : originals) {
    *copies++ = original == nullptr ? nullptr : text;
    if (original != nullptr) text = stpcpy(text, original) + 1;
  }
}

int runMain(int count, char** /*arguments*/, char** environment) {
  awaitTest();
  if (machine.options.listing) endProgram(0, Leaks::Ignored);
  for (const auto& [name, body] : machine.tests) {
    if (name != machine.options.test) continue;
    declareGoalsOf(body);
    body();
    exitProgram(0, Leaks::Anywhere);
  }
  if (machine.options.explored && (machine.options.test != "main" || !machine.tests.empty())) {
    giveUp("the binary has no test named \"" + machine.options.test + "\"");
  }
  declareGoalsOf(nullptr);
  exitProgram(start.main(count, pointerTo<char*>(modules.arguments.begin), environment), Leaks::Anywhere);
}

void runProgram() {
  catchTermination();
  heddle_real___libc_start_main(runMain, start.count, start.arguments, start.rest[0], start.rest[1],
                                start.rest[2], start.rest[3]);
}

int runNativeMain(int count, char** arguments, char** environment) {
  beforeNativeMain();
  return start.main(count, arguments, environment);
}

void runInheritedTest() {
  if (machine.options.listing) endProgram(0, Leaks::Ignored);
  catchTermination();
  bindImports();
  {
    const OutsideTest outside;
    inheritedTest.prepare();
  }
  for (pthread_key_t key = 0; key < PTHREAD_KEYS_MAX; ++key) {
    if (void* value = heddle_real_pthread_getspecific(key))
      extras().keyValues = makeInternal(KeyRecord{key, value, extras().keyValues});
  }
  inheritedTest.body(inheritedTest.argument);
  exitProgram(0, Leaks::Anywhere);
}

}  // namespace

char** programArguments() { return start.arguments; }

void setInheritedTest(const std::string& name, void (*body)(void*), void* argument, void (*prepare)()) {
  const auto isNamed = [&](const auto& test) { return test.first == name; };
  if (const auto test = std::ranges::find_if(machine.tests, isNamed); test != machine.tests.end()) {
    declareGoalsOf(test->second);
  } else {
    machine.tests = {{name, nullptr}};
  }
  inheritedTest = {body, argument, prepare};
  setProgram(runInheritedTest);
}

HEDDLE_LEAF(int, __libc_start_main,
            (Main main, int count, char** arguments, void* a, void* b, void* c, void* d)) {
  adoptRoot();
  if (!runsNatively) bindImports();
  running = &outsideThread;
  relayOrServeForks();
  start = {main, count, arguments, {a, b, c, d}};
  if (runsNatively) {
    prepareNativeRun();
    return heddle_real___libc_start_main(runNativeMain, count, arguments, a, b, c, d);
  }
  copyArgumentsAndEnvironment();
  setProgram(runProgram);
  hostMain();
}

// Each instrumented file calls this from a constructor, and a shared library's run before the program starts.
HEDDLE_LEAF(void, __tsan_init, ()) {
  adoptRoot();
  if (!runsNatively) bindImports();
  if (!machine.solo && machine.options.explored && machine.program.threads > 1) {
    const std::size_t known = modules.data.size();
    scanModules();
    if (modules.data.size() != known)
      refuse(
          "a library is opened after the first thread has started, so it can't be reset: open it before, or "
          "link it");
  }
}

HEDDLE_HOOK(int, __cxa_atexit, (void (*function)(void*), void* argument, void* /*module*/)) {
  return addExitHandler(machine.program.exitHandlers, {function, argument});
}
HEDDLE_HOOK(int, on_exit, (void (*function)(int, void*), void* argument)) {
  return addExitHandler(machine.program.exitHandlers, {.argument = argument, .withStatus = function});
}
HEDDLE_HOOK(int, __cxa_at_quick_exit, (void (*function)(void*), void* /*module*/)) {
  return addExitHandler(machine.program.quickExitHandlers, {function});
}

HEDDLE_HOOK(void, exit, (int status)) { exitProgram(status, Leaks::BesideOwnStack); }
HEDDLE_HOOK(void, quick_exit, (int status)) {
  const CallState call = running->call;
  runExitHandlers(machine.program.quickExitHandlers, status, call);
  running->call = call;
  endProgram(status, Leaks::Ignored);
}
HEDDLE_HOOK(void, _exit, (int status)) {
  if (!machine.options.explored) heddle_real__exit(status);
  endProgram(status, Leaks::Ignored);
}
HEDDLE_HOOK(void, _Exit, (int status)) { heddle_hook__exit(status); }
HEDDLE_HOOK(void, abort, ()) { fail(ViolationKind::Crash, "the program aborts"); }

HEDDLE_LEAF(void, heddle_register_test, (const char* name, void (*body)())) {
  for (const auto& test : machine.tests) {
    if (test.first == name) giveUp(fmt::format("two tests are named \"{}\"", name));
  }
  machine.tests.emplace_back(name, body);
}

HEDDLE_LEAF(void, heddle_place_goal, (const char* goal, void (*test)())) {
  placedGoals.emplace_back(goal, test);
}

// Reached only when the binary is run directly. A process for each test keeps its globals fresh.
HEDDLE_LEAF(int, heddle_run_tests, (int /*count*/, char** /*arguments*/)) {
  if (machine.tests.empty()) giveUp("the binary has neither a main nor a HEDDLE_TEST");
  int worst = 0;
  for (const auto& [name, body] : machine.tests) {
    int status = 0;
    std::fflush(nullptr);
    if (const pid_t child = fork(); child != 0) {
      const OutsideTest outside;
      waitpid(child, &status, 0);
      worst = std::max(worst, WIFEXITED(status) ? WEXITSTATUS(status) : 1);
      continue;
    }
    machine.options.test = name;
    body();
    return 0;
  }
  return worst;
}

}  // namespace heddle
