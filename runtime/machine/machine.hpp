// The running test, as its host drives it: one step at a time, with checkpoints to return to.
// There is one in a process, private to the runtime: the host sees it through runtime/host.
// The host's code runs on the process's own stack.
#pragma once

#include <array>
#include <bit>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "runtime/arch/x86_64/jump_return.hpp"
#include "runtime/machine/faults.hpp"
#include "runtime/machine/pool.hpp"
#include "runtime/machine/thread.hpp"
#include "runtime/vocabulary/program.hpp"
#include "runtime/vocabulary/settings.hpp"
#include "runtime/vocabulary/vector_clock.hpp"
#include "runtime/vocabulary/worker.hpp"

namespace heddle {

struct ExitHandler;
struct KeyRecord;

/// What has been done to real files since the first checkpoint.
enum class FileHistory : std::uint8_t { Untouched, Written, Other };

/// What a checkpoint restores besides threads and memory.
struct ProgramState : RunStatus {
  std::uint32_t liveBlocks = 0;
  std::uint32_t faults = 0;
  bool clockHasSeveralSites = false;
  FileHistory files = FileHistory::Untouched;
  std::uint32_t clockSite = 0;  ///< Of the latest reading; 0 if there has been none.
  int exitStatus = 0;
  std::uint64_t stateWords = 0;  ///< A hash of the net effect of `setStateWord`.
  ExitHandler* exitHandlers = nullptr;
  ExitHandler* quickExitHandlers = nullptr;
  KeyRecord* keys = nullptr;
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
  /// Those that the test can read. The flags would only multiply the states of one that never asks for them.
  FloatingPointState floatingPointBits = kFloatingPointModes;
  std::size_t stackBytes = std::size_t{8} << 20;
  /// Whether the code at an address comes from the standard library's headers.
  std::function<bool(std::uintptr_t)> isLibraryCode;
  /// Called when the test is about to have a second thread.
  std::function<void()> beforeFirstSpawn;
};

struct Machine : ProgramView {
  Machine() { status = &program; }

  MachineOptions options;
  ProgramState program;
  std::vector<Thread*> threads;  ///< By id; the first `program.threads` count.
  std::vector<std::pair<std::string, void (*)()>> tests;

  /// Until its first spawn, choice, rule or wait the root runs alone, once, and its steps are only counted.
  bool solo = true;
  bool awaitsTest = false;    ///< It has come to `main` in that way.
  VectorClock happensBefore;  ///< The running step's clock.
  // None of these is restored.
  std::uint64_t accessesBeforeStep = 0;
  std::uint32_t wordsInStep = 0;  ///< See bulk_accesses.hpp.
  std::uint64_t watchFrom = 0;    ///< See endless_steps.hpp.
  bool rereadsFiles = false;      ///< In some run, a call's result may have depended on the `FileHistory`.

  int processId = 0;  ///< In a helper, that of the worker which it is a copy of.

  /// A bit for each thread that has finished, except the first few. Journaled.
  std::array<std::uint64_t, ClockNode::kMaxThreads / 64> retired{};

  /// Whether the runtime may use the pruning now.
  [[nodiscard]] bool uses(Pruning pruning) const {
    const std::uint32_t features =
        (cooperative ? kScheduler : 0U) | (options.settings.preemptions ? kPreemptionBound : 0U);
    return options.settings.enables(pruning) && (rowOf(pruning).conflicts & features) == 0;
  }
};

extern Machine machine;

/// The first live thread that matches, or null. It passes over finished ones 64 at a time.
template <typename Predicate>
Thread* findLiveThread(Predicate matches) {
  for (ThreadId id = 0; id < machine.program.threads;) {
    if (const int retired = std::countr_one(machine.retired[id / 64] >> id % 64)) {
      id += retired;
    } else if (Thread* thread = machine.threads[id++]; thread->live() && matches(*thread)) {
      return thread;
    }
  }
  return nullptr;
}

/// All that they did then happens before this thread's next step.
inline bool othersAreJoined() {
  for (ThreadId id = machine.program.threads; id-- != 0;) {
    const Thread& thread = *machine.threads[id];
    if (&thread != running && (thread.live() || thread.claim != Claim::Joined)) return false;
  }
  return true;
}

/// Runs the root until it can no longer run alone, or `awaitsTest`.
void startProgram();
/// Runs it on from there until it can no longer run alone.
void continueProgram();

/// Completes the thread's pending operation as `machine.performed` says, and runs it to its next. If the
/// operation writes, `newest` tells whether memory shows that, and `replaced` is the value before it.
HEDDLE_SPANS_SWITCH void advance(Thread& thread, EventId event, const EventId* happensBefore, bool newest,
                                 Value replaced);

/// Lets a thread that sleeps with a deadline time out, although it chose to wait.
void expire(Thread& thread);

/// Of a thread that has started and not finished.
Backtrace stackOf(Thread& thread);

/// Makes each plain access to these bytes a switch point, and no race. False if they already were.
bool makeRacy(std::uintptr_t address, std::size_t size);

/// Evaluates each rule in force, or `only` that one. One that has turned false adds a fault.
[[gnu::noinline]] void checkRules(EventId event, const void* only = nullptr);
/// The words that rules have ever read, in order of discovery.
const std::vector<std::uintptr_t>& wordsReadByRules();

}  // namespace heddle
