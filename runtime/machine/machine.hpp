// The running test, as its host drives it: one step at a time, with checkpoints to return to.
// There is one in a process. The host's code runs on the process's own stack.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "runtime/machine/faults.hpp"
#include "runtime/machine/pool.hpp"
#include "runtime/machine/thread.hpp"
#include "runtime/vocabulary/settings.hpp"

namespace heddle {

struct MemoryAccess {
  std::uintptr_t address = 0;
  std::size_t size = 0;
  bool writes = false;
  std::uintptr_t pc = 0;
};

struct Performed;

/// Sees what the test does between switch points. It is called on the thread's own stack.
class Observer {
 public:
  virtual ~Observer() = default;
  /// Before the access takes place. It may call `perform`.
  virtual void onAccess(const MemoryAccess& /*access*/) {}
  /// True if the read need not be remembered in `wordsReadByRules`.
  virtual bool onRuleRead(const MemoryAccess& /*access*/) { return false; }
  /// Before an access that `--switch-at explicit` makes with no switch point.
  virtual void onOperation(const Operation& /*operation*/, const Performed& /*result*/) {}
  virtual void onAllocate(Range /*block*/) {}
  virtual void onFree(Range /*block*/) {}
  /// Before the thread is suspended or stopped.
  virtual void onStepEnd() {}
  virtual void onFault(const Fault& /*fault*/) {}
};

/// The host's answer to an operation.
struct Performed {
  Value read = 0;
  std::uint32_t variant = 0;
  Outcome outcome;

  [[nodiscard]] bool wrote() const { return outcome.effect == Effect::Writes; }
};

struct ExitHandler;
struct KeyRecord;
struct ActiveRule;

/// What a checkpoint restores besides threads and memory.
struct ProgramState {
  ThreadId threads = 1;
  std::uint32_t liveBlocks = 0;
  std::uint32_t faults = 0;
  std::uint32_t openFiles = 0;  ///< Opened since the first checkpoint. None is taken while there are any.
  bool exited = false;
  bool dropped = false;     ///< By a false `assume`.
  bool conflicted = false;  ///< See explicit_steps.hpp.
  bool futile = false;      ///< A load chose a copy of a split location that it can't read.
  bool clockHasSeveralSites = false;
  std::uint32_t clockSite = 0;  ///< Of the latest reading; 0 if there has been none.
  /// The code of a loop that skipped time although a reading from elsewhere may have been its starting point.
  std::uintptr_t skippedTimeAt = 0;
  int exitStatus = 0;
  ExitHandler* exitHandlers = nullptr;
  KeyRecord* keys = nullptr;
  ActiveRule* rules = nullptr;
};

struct MachineOptions {
  Settings settings;
  std::string test;          ///< Empty to run them all.
  bool listing = false;      ///< Ends the program in place of calling `main`.
  bool explored = false;     ///< False when the binary is run directly: it then runs once and refuses little.
  bool keepsTraces = false;  ///< Remembers the call chain of each plain access, for a report.
  bool reportsRaces = true;
  bool switchesExplicitly = false;
  bool hasRacyBytes = false;     ///< Set by `makeRacy`.
  bool splitsLocations = false;  ///< Set by `setSplitLocations`.
  bool allowsSpurious = true;
  std::size_t stackBytes = std::size_t{8} << 20;
  /// Whether the code at an address comes from the standard library's headers.
  std::function<bool(std::uintptr_t)> isLibraryCode;
  /// Called when the test is about to have a second thread.
  std::function<void()> beforeFirstSpawn;
};

struct Machine {
  MachineOptions options;
  ProgramState program;
  std::vector<Thread*> threads;  ///< By id; the first `program.threads` count.
  std::vector<Fault> faults;     ///< Of this run, in order.
  std::optional<Refusal> refusal;
  std::vector<std::pair<std::string, void (*)()>> tests;
  /// By the text that `heddle_declare_goal` takes; true once met.
  std::map<const char*, bool> goals;
  Observer* observer = nullptr;
  bool cooperative = false;  ///< The test has made a scheduler, or `switchesExplicitly`.

  /// Until its first spawn, choice, rule or wait the root runs alone, once, and its steps are only counted.
  bool solo = true;
  std::uint64_t soloSteps = 1;
  std::uint64_t stepsTaken = 0;            ///< Never restored.
  const EventId* happensBefore = nullptr;  ///< The running step's clock.
  Performed performed;
  // None of these is restored.
  std::uint64_t plainAccesses = 0;
  std::uint64_t accessesBeforeStep = 0;
  std::uint64_t watchFrom = 0;   ///< See endless_steps.hpp.
  bool identityWasRead = false;  ///< By a thread other than the root.
  bool splitNeedsOrder = false;
};

extern Machine machine;

/// Defined by the host, and called in place of the program's start-up.
[[noreturn]] void hostMain();

/// Runs the root until it can no longer run alone.
void startProgram();

/// Completes the thread's pending operation as `machine.performed` says, and runs it to its next. If the
/// operation writes, `newest` tells whether memory shows that, and `replaced` is the value before it.
void advance(Thread& thread, EventId event, const EventId* happensBefore, bool newest, Value replaced);

/// Lets a thread that sleeps with a deadline time out, although it chose to wait.
void expire(Thread& thread);
bool sleepsWithDeadline(const Thread& thread);

/// Of a thread that has started and not finished.
Backtrace stackOf(Thread& thread);

/// Makes each plain access to these bytes a switch point, and no race. False if they already were.
bool makeRacy(std::uintptr_t address, std::size_t size);

/// Evaluates each rule in force, or `only` that one. One that has turned false adds a fault.
void checkRules(EventId event, const void* only = nullptr);
/// The words that rules have ever read, in order of discovery.
const std::vector<std::uintptr_t>& wordsReadByRules();

}  // namespace heddle
