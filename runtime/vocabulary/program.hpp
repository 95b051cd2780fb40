// A test, as a search sees it: threads that wait at operations, a way to run one, and a way back.
// The runtime implements it with fibers; the unit tests of reductions/ do so in memory.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <utility>

#include "runtime/vocabulary/fingerprint.hpp"
#include "runtime/vocabulary/observer.hpp"
#include "runtime/vocabulary/prunings.hpp"
#include "runtime/vocabulary/split_location.hpp"
#include "runtime/vocabulary/thread_view.hpp"
#include "runtime/vocabulary/time_model.hpp"

namespace heddle {

struct ActiveRule;

/// Where the present run stands. A checkpoint restores it.
struct RunStatus {
  ThreadId threads = 1;
  std::uint32_t openFiles = 0;  ///< Or used since the first checkpoint. None is taken while there are any.
  bool exited = false;
  bool hasStopped = false;  ///< A thread, or a rule.
  bool dropped = false;     ///< By a false `assume`.
  bool conflicted = false;  ///< Two explicit steps have raced; see runtime/scripted/explicit_steps.hpp.
  /// No real execution goes this way: a load chose a copy of a split location that it can't read, or a thread
  /// was held up for longer than the options allow.
  bool futile = false;
  bool readsClock = false;   ///< The test's own code has done so, after the root has run alone.
  std::uint32_t delays = 0;  ///< How many of the view's belong to this run.
  /// The code of a loop that skipped time although a reading from elsewhere may have been its starting point.
  std::uintptr_t skippedTimeAt = 0;
  ActiveRule* rules = nullptr;  ///< Null unless one is in force.
};

struct LocationView {
  std::uintptr_t address = 0;
  std::uint32_t size = 0;
  std::uint32_t storedSize = 0;
  const void* storage = nullptr;
};

/// A suspended thread's registers and stack, with 0 for what is dead.
struct Locals {
  const void* place = nullptr;  ///< Where this is the same, each word has the same meaning.
  std::vector<std::uint64_t> words;
};
/// By place and index, some bits of those words.
using IgnoredLocals = std::map<const void*, std::map<std::size_t, std::uint64_t>>;
/// They count until the thread has come back to their place this often.
inline constexpr std::uint32_t kLapsWithLocals = 2;

/// What a search reads at every step, as plain data that the program keeps up to date.
struct ProgramView {
  const RunStatus* status = nullptr;
  std::vector<ThreadView*> threadViews;  ///< By id; the first `status->threads` count.
  std::vector<LocationView> locationViews{1};
  std::vector<Fault> faults;  ///< Of this run, in order.
  std::optional<Refusal> refusal;
  Performed performed;                  ///< The answer to the operation that is being completed.
  const EventId* causalPast = nullptr;  ///< Of that operation's event, by program order and reads-from.
  TimeModel time;                       ///< May be changed only at the program's beginning.
  std::vector<Delay> delays;            ///< Only of a run that is being told.
  Observer* observer = nullptr;
  bool cooperative = false;         ///< The test has made a scheduler, or switches only at explicit points.
  bool findsLoopsByStates = false;  ///< No iteration stutters, and fingerprints may be taken.
  IgnoredLocals ignoredLocals;      ///< By fingerprints.
  /// The root's steps before its first spawn, choice, rule or wait, which are run once and are no events.
  std::uint64_t soloSteps = 1;

  // None of these is restored.
  std::map<const char*, bool> goals;  ///< By the text that `heddle_declare_goal` takes; true once met.
  /// The goals that were evaluated, and to what, since someone last emptied this.
  std::set<std::pair<const char*, bool>> recentGoals;
  std::uint64_t stepsTaken = 0;
  std::uint64_t plainAccesses = 0;
  std::uint64_t sweptPages = 0;   ///< The sizes of the large ones.
  bool identityWasRead = false;   ///< By a thread other than the root.
  PruningSet brokenPremises = 0;  ///< A split location was used in a way that its pruning does not cover.
  bool hasReadClock = false;      ///< Some run `readsClock`.
  bool changesFiles = false;      ///< It has written, made, removed or renamed one by name.
  PruningUses pruningUses{};
  /// Grows whenever the process gives something a name of its own, such as a location's id, or notes what a
  /// fingerprint leaves out. Two copies of a process mean the same by a name as long as this stands in one.
  std::uint64_t discoveries = 0;

  /// Grows with the time that runs have taken, but is the same in every process.
  [[nodiscard]] std::uint64_t work() const { return stepsTaken + plainAccesses + 64 * sweptPages; }
};

/// What could tell a thread from another that runs the same code.
struct ThreadOrigin {
  const ThreadView* parent = nullptr;
  const ThreadView* elderSibling = nullptr;  ///< The one that its parent started just before it.
  std::uint32_t ordinal = 0;                 ///< Among its parent's children.
  bool declaredSymmetric = false;            ///< With its elder sibling.
  bool isDistinct = false;  ///< It is detached, or has children, keys, random numbers or a clock of its own.
  std::uintptr_t body = 0;
  std::uintptr_t argument = 0;  ///< Its result, once it has finished.
  Range region, stack, heap;
};

struct BlockView {
  Range range;
  ThreadId allocatedBy = 0;
  ThreadId freedBy = kNoThread;
  EventId freedIn = 0;
};

/// What one step did to some bytes of a word by plain writes, or by freeing it.
struct WriteView {
  std::uintptr_t word = 0;
  std::uint64_t value = 0;  ///< Of the whole word, afterwards.
  std::uint64_t mask = 0;
  ThreadId thread = 0;
};

/// Names a step of `--switch-at explicit`, in every process, by its thread and the place where it begins.
using StepKey = std::uint32_t;

/// Only the pure members are needed to search a program. The others have the answers of one that has no
/// plain memory, no rules and no hand-written schedule.
class Program {
 public:
  explicit Program(ProgramView& view) : view_(view) {}
  virtual ~Program() = default;

  [[nodiscard]] ProgramView& view() const { return view_; }
  [[nodiscard]] const RunStatus& status() const { return *view_.status; }
  [[nodiscard]] const std::vector<Fault>& faults() const { return view_.faults; }
  [[nodiscard]] std::span<ThreadView* const> threads() const {
    return {view_.threadViews.data(), status().threads};
  }
  [[nodiscard]] ThreadView& thread(ThreadId id) const { return *view_.threadViews[id]; }
  [[nodiscard]] const LocationView& location(LocationId id) const { return view_.locationViews[id]; }

  /// What memory holds there.
  [[nodiscard]] Value load(LocationId id) const {
    using Half [[gnu::may_alias]] = std::uint32_t;
    const LocationView& at = location(id);
    if (at.storedSize == 4) return *static_cast<const Half*>(at.storage);
    if (at.storedSize == 8) return *static_cast<const Word*>(at.storage);
    return at.storedSize == 1 ? *static_cast<const std::uint8_t*>(at.storage) : loadOddSize(id);
  }

  /// Whether it has an operation that does not block. It may still be spinning.
  [[nodiscard]] bool canRun(const ThreadView& candidate) const {
    if (!candidate.live()) return false;
    const Operation& operation = *candidate.pending;
    if (operation.kind == OpKind::Join) return thread(operation.operand).status == Status::Finished;
    return !operation.blocking || operation.outcome(load(candidate.location), 0).effect != Effect::Blocks;
  }

  // Running.

  /// Completes the thread's pending operation as `view().performed` says, and runs it to its next. `newest`
  /// tells whether memory shows what the operation writes.
  virtual void advance(ThreadView& thread, EventId event, const EventId* happensBefore, bool newest) = 0;
  /// Completes the operation in the same way, but stops the thread before any more of its code.
  virtual void stop(ThreadView& thread, EventId event, bool newest) = 0;
  /// Lets a thread that sleeps with a deadline time out, although it chose to wait.
  virtual void expire(ThreadView& /*thread*/) {}
  /// What is left of the thread's wait, if that outlasts `--patience`; otherwise 0.
  [[nodiscard]] virtual Nanoseconds remainingWait(const ThreadView& /*thread*/) const { return 0; }

  /// Checkpoints form a stack. Returns what this one cost, in bytes copied.
  virtual std::size_t saveCheckpoint() = 0;
  /// Forgets the later ones.
  virtual void restoreCheckpoint(std::size_t index) = 0;
  [[nodiscard]] virtual std::size_t checkpointBytes() const { return 0; }

  // States.

  /// What the test does that a fingerprint leaves out, to follow "the test"; or null.
  [[nodiscard]] virtual const char* stateOutsideFingerprint() const { return "has no fingerprint"; }
  [[nodiscard]] virtual Fingerprint fingerprint() const { return {}; }
  [[nodiscard]] virtual Locals localsOf(const ThreadView& /*thread*/) const { return {}; }
  /// A hash of the places where each thread has read the clock or let time pass; 0 if there are none.
  [[nodiscard]] virtual std::uint64_t timePast() const { return 0; }
  /// Whether time has passed since the root ran alone. Who knows of how much is in no fingerprint.
  [[nodiscard]] virtual bool hasClockMoved() const { return false; }
  /// At its latest reading or sleep.
  [[nodiscard]] virtual Nanoseconds timeSetBy(ThreadId /*thread*/) const { return 0; }
  /// To whoever has this causal past, and all of the thread `own`'s.
  [[nodiscard]] virtual KnownTime timeKnown(const EventId* /*causalPast*/, ThreadId /*own*/) const {
    return {};
  }
  /// Names the calls that have led to the thread's pending operation.
  [[nodiscard]] virtual std::uint32_t callChainOf(const ThreadView& /*thread*/) const { return 0; }
  /// Whether nothing can depend on the value that the thread's pending atomic operation finds, except
  /// whether a compare-exchange succeeds.
  [[nodiscard]] virtual bool discardsResult(const ThreadView& /*thread*/) const { return false; }
  /// Whether that operation's thread goes on alike with any value from 2 to 2³⁰.
  [[nodiscard]] virtual bool onlyTestsForOne(const ThreadView& /*thread*/) const { return false; }
  /// If that operation is an arrival at a barrier, whose order the thread can't tell, how many meet there.
  [[nodiscard]] virtual std::uint32_t partyOfArrival(const ThreadView& /*thread*/) const { return 0; }
  /// Whether any access to it would be a use after free.
  [[nodiscard]] virtual bool isFreed(LocationId /*location*/) const { return false; }
  /// Whether the plain access races with no other thread's access.
  [[nodiscard]] virtual bool excusesRaces(const MemoryAccess& /*access*/) const { return false; }

  // Threads.

  [[nodiscard]] virtual Backtrace stackOf(const ThreadView& /*thread*/) { return {}; }
  [[nodiscard]] virtual ThreadOrigin originOf(const ThreadView& thread) const = 0;
  /// The heap block in which `std::thread` keeps a new thread's function and arguments, if there is one.
  [[nodiscard]] virtual Range argumentBlockOf(const ThreadView& /*thread*/) const { return {}; }
  /// The code that has asked for the pending operation; 0 for a start or an end.
  [[nodiscard]] virtual std::uintptr_t callerOf(const ThreadView& thread) const = 0;
  /// A hash of the thread's registers, stack and pending operation; 0 if that would be dear.
  [[nodiscard]] virtual std::uint64_t localStateOf(const ThreadView& thread) const = 0;
  /// Those who sleep in a wait queue that has this value.
  [[nodiscard]] virtual std::vector<const ThreadView*> waitersIn(Value /*queue*/) const { return {}; }
  /// Whether some threads wait for each other's locks or ends in a cycle, which nothing can break.
  [[nodiscard]] virtual bool hasLockCycle() const { return false; }
  /// Describes a deadlock, or a livelock if any thread `spins`.
  [[nodiscard]] virtual Fault describeStandstill(const std::function<bool(const ThreadView&)>& spins) = 0;

  // Plain memory.

  /// The earliest of the thread's latest accesses that together cover this one, if they do.
  [[nodiscard]] virtual std::optional<EventId> coveringAccess(ThreadId /*thread*/,
                                                              const MemoryAccess& /*access*/) const {
    return std::nullopt;
  }
  /// Whether the pending operation races with a plain access, unless the value that it reads orders them.
  [[nodiscard]] virtual bool mayRace(const ThreadView& /*thread*/, const EventId* /*happensBefore*/) const {
    return false;
  }
  /// Whether a step of another thread that `matches` may have touched the bytes.
  [[nodiscard]] virtual bool isTouched(const ThreadView& /*thread*/, Range /*bytes*/,
                                       const std::function<bool(ThreadId, EventId)>& /*matches*/) const {
    return true;
  }
  /// Whether a step that `matches` has made the latest plain write to any of the bytes, or a store that is no
  /// event of a location with just these, or has ended their lifetime. Who has unmapped them is not known, so
  /// that always counts.
  [[nodiscard]] virtual bool isOverwritten(Range /*bytes*/,
                                           const std::function<bool(ThreadId, EventId)>& /*matches*/) const {
    return false;
  }
  [[nodiscard]] virtual std::vector<BlockView> heapBlocks() const { return {}; }
  [[nodiscard]] virtual std::size_t plainWriteCount() const { return 0; }
  [[nodiscard]] virtual std::vector<WriteView> plainWrites(std::size_t /*from*/) const { return {}; }
  /// The bytes that a value of this size stands for.
  virtual void spell(Value value, void* bytes, std::size_t size) const = 0;

  // Rules.

  /// Evaluates each rule in force. One that has turned false adds a fault.
  virtual void checkRules(EventId /*event*/) {}
  /// The words that rules have ever read, in order of discovery.
  [[nodiscard]] virtual std::span<const std::uintptr_t> wordsReadByRules() const { return {}; }
  [[nodiscard]] virtual bool isReadByRule(std::uintptr_t /*address*/, std::size_t /*size*/) const {
    return false;
  }

  // Hand-written schedules and explicit steps.

  /// Whether a scheduler has let it go without waiting for its turn to end.
  [[nodiscard]] virtual bool runsUnscheduled(const ThreadView& /*thread*/) const { return false; }
  /// Whether its loop stands for a wait, and whether that wait will time out.
  [[nodiscard]] virtual bool pollsToWait(const ThreadView& /*thread*/) const { return false; }
  [[nodiscard]] virtual bool pollsWithDeadline(const ThreadView& /*thread*/) const { return false; }
  /// Whether a later step has raced with what the thread did after `event`, which no graph shows.
  [[nodiscard]] virtual bool wasRacedSince(const ThreadView& /*thread*/, EventId /*event*/) const {
    return false;
  }
  /// The steps that race, if the run is `conflicted`.
  [[nodiscard]] virtual std::set<std::pair<StepKey, StepKey>> conflictingSteps() const { return {}; }

  // What a search has learnt. The program must be at its beginning.

  /// Makes each plain access to these bytes a switch point, and no race.
  virtual void makeRacy(std::uintptr_t /*address*/, std::size_t /*size*/) {}
  virtual void uniteSteps(StepKey /*first*/, StepKey /*second*/) {}
  /// Replaces all earlier ones.
  virtual void splitLocations(const std::vector<SplitLocation>& /*split*/) {}

 protected:
  [[nodiscard]] virtual Value loadOddSize(LocationId id) const = 0;

 private:
  ProgramView& view_;
};

inline bool sleepsWithDeadline(const ThreadView& thread) {
  return thread.status == Status::Ready && thread.pending->isTimedSleep();
}

/// Has an observer, or none, see a program for a while, in place of the one that did.
class ScopedObserver {
 public:
  ScopedObserver(Program& program, Observer* observer)
      : slot_(program.view().observer), replaced_(std::exchange(slot_, observer)) {}
  ScopedObserver(const ScopedObserver&) = delete;
  ScopedObserver& operator=(const ScopedObserver&) = delete;
  ~ScopedObserver() { slot_ = replaced_; }

  [[nodiscard]] Observer* replaced() const { return replaced_; }

 private:
  Observer*& slot_;
  Observer* replaced_;
};

/// The goals that are met while it exists do not count.
class UncountedGoals {
 public:
  explicit UncountedGoals(ProgramView& view) : goals_(view.goals), before_(view.goals) {}
  UncountedGoals(const UncountedGoals&) = delete;
  UncountedGoals& operator=(const UncountedGoals&) = delete;
  ~UncountedGoals() {
    for (auto& [goal, met] : goals_) met = before_[goal];
  }

 private:
  std::map<const char*, bool>& goals_;
  std::map<const char*, bool> before_;
};

/// The test's source, for those who speak to the user or to another build.
class SourceNames {
 public:
  virtual ~SourceNames() = default;

  /// The innermost line of the user's own.
  virtual SourceLine userLine(const Backtrace& stack) = 0;
  /// `symbol+offset` for an address in a global, and its inverse.
  virtual std::optional<std::string> globalName(std::uintptr_t address) = 0;
  virtual std::optional<std::uintptr_t> globalAddress(const std::string& name) = 0;

  /// Whether two instructions are known to be copies of one piece of source.
  virtual bool haveOneSource(std::uintptr_t /*one*/, std::uintptr_t /*other*/) { return false; }
  /// The variable on which the thread's pending operation acts, as the user would write it.
  virtual std::string objectName(const ThreadView& /*thread*/) { return "an object"; }

  SourceLine lineOf(const Fault& fault) {
    return fault.where.file.empty() ? userLine(fault.stack) : fault.where;
  }
};

}  // namespace heddle
