// The running test and its graph, kept in step. Every search moves the test through this class.
#pragma once

#include <memory>
#include <span>
#include <unordered_set>

#include "reductions/assumptions/symmetry.hpp"
#include "reductions/assumptions/thread_groups.hpp"
#include "reductions/assumptions/unused_time.hpp"
#include "reductions/assumptions/write_bounds.hpp"
#include "reductions/checkpoint_credits.hpp"
#include "reductions/graph/blind_failures.hpp"
#include "reductions/graph/moves.hpp"
#include "reductions/loops/deferred_reads.hpp"
#include "reductions/loops/endless_loops.hpp"
#include "reductions/loops/stutter.hpp"

namespace heddle {

/// How a run in which no thread can go on has ended.
enum class Ending : std::uint8_t {
  Complete,
  Blocked,  ///< A thread waits for something that the search gives it in another execution.
  Dropped,
  Deadlock,
  Livelock,
};

enum class SymmetryUse : std::uint8_t { Unused, Surveyed, Used };

class Execution {
 public:
  /// The program must have been started. Without `rewinds` no checkpoint is taken.
  Execution(const Settings& settings, Program& program, SourceNames& names, bool rewinds);

  [[nodiscard]] const Settings& settings() const { return settings_; }
  [[nodiscard]] Program& program() const { return program_; }
  /// The program's, with fewer pointers to follow.
  [[nodiscard]] ProgramView& view() const { return view_; }
  [[nodiscard]] const RunStatus& status() const { return status_; }
  [[nodiscard]] ThreadView& thread(ThreadId id) const { return *view_.threadViews[id]; }
  [[nodiscard]] SourceNames& names() const { return names_; }
  [[nodiscard]] Graph& graph() { return trail_.graph; }
  [[nodiscard]] const Trail& trail() const { return trail_; }
  [[nodiscard]] EventId size() const { return trail_.graph.size(); }
  [[nodiscard]] Stutters& stutters() { return stutters_; }
  [[nodiscard]] EndlessLoops& endlessLoops() { return endlessLoops_; }
  [[nodiscard]] WriteBounds& writeBounds() { return writeBounds_; }
  [[nodiscard]] ThreadGroups& threadGroups() { return threadGroups_; }
  [[nodiscard]] DeferredReads& deferredReads() { return deferredReads_; }
  [[nodiscard]] ClockTrialBudget& clockTrials() { return clockTrials_; }
  [[nodiscard]] Semantics semantics() const { return {*model_, settings_.spurious, settings_.stalls}; }
  [[nodiscard]] Model model() const { return modelName_; }
  void useModel(Model model);
  [[nodiscard]] const Symmetry& symmetry() const { return symmetry_; }
  /// See `PermutationCheck`.
  [[nodiscard]] std::unordered_set<std::uint64_t>& checkedParts() { return checkedParts_; }
  [[nodiscard]] SymmetryUse symmetryUse() const { return symmetryUse_; }
  void useSymmetry(SymmetryUse use);
  void splitLocations(const std::vector<SplitLocation>& split);
  [[nodiscard]] bool splitsLocations(PruningSet by = kAllPrunings) const { return (splitting_ & by) != 0; }
  [[nodiscard]] bool mergesFailures() const { return mergesFailures_; }
  void mergeFailures(bool merges) { mergesFailures_ = merges && modelName_ == Model::Rc11; }
  /// Whether its pending operation is to be treated as in blind_failures.hpp.
  [[nodiscard]] bool isBlind(const ThreadView& thread) const {
    return mergesFailures_ && mayBeBlind(trail_.graph, thread.id, *thread.pending) &&
           program_.discardsResult(thread);
  }
  [[nodiscard]] bool awaitsPredecessor(const ThreadView& thread) const {
    return symmetryUse_ == SymmetryUse::Used && thread.status == Status::New &&
           !symmetry_.startsAfter(thread);
  }
  /// Whether `run` evaluates the rules after each step. Starts again from the beginning.
  void checkRulesAtEachStep(bool checks);
  /// Whether any run so far has declared one.
  [[nodiscard]] bool sawRule() const { return sawRule_; }
  /// Whether a rule may be declared while another thread is in mid-step. What it sees then is no state.
  void allowSplitSteps(bool allows) { splitsSteps_ = allows; }

  /// Whether the pruning is switched on, and this run has nothing that it conflicts with.
  [[nodiscard]] bool uses(Pruning pruning) const {
    const std::uint32_t conflicts = rowOf(pruning).conflicts;
    return settings_.enables(pruning) && (conflicts == 0 || (conflicts & features()) == 0);
  }
  void countUse(Pruning pruning) const { view_.pruningUses.count(pruning); }

  [[nodiscard]] std::span<ThreadView* const> threads() const {
    return {view_.threadViews.data(), status_.threads};
  }
  /// The same without most of those that have ended, for a loop that may run at each step.
  [[nodiscard]] RemainingThreads remainingThreads() const { return {threads(), trail_.graph.endedThreads()}; }
  /// The first live thread that matches, going round from `from`; or null. It passes over ended ones at once.
  template <typename Predicate>
  [[nodiscard]] ThreadView* findLiveThread(Predicate matches, ThreadId from = kRootThread) const {
    const EndedThreads& ended = trail_.graph.endedThreads();
    ThreadView* found = findLive(threads(), ended, matches, from);
    return found != nullptr || from == kRootThread ? found : findLive(threads().first(from), ended, matches);
  }
  /// The thread of the last event.
  [[nodiscard]] ThreadView& current() const {
    return size() == 0 ? program_.thread(0) : *trail_.details[size()].thread;
  }
  /// Whether the current thread is in the middle of a step.
  [[nodiscard]] bool midStep() const {
    return current().status == Status::Ready && current().pending->continuesStep;
  }

  /// The iteration that has stopped the thread, if one has.
  [[nodiscard]] const Iteration* stopping(const ThreadView& thread) const {
    return thread.status == Status::Ready ? stutters_.stopping(thread) : nullptr;
  }

  [[nodiscard]] bool canRun(const ThreadView& thread) const { return program_.canRun(thread); }

  Pending pending(const ThreadView& thread) {
    if (thread.pending->accessesMemory())
      trail_.graph.observe(thread.location, program_.load(thread.location));
    Pending next{thread.id, thread.location, thread.pending};
    if (symmetryUse_ == SymmetryUse::Used) [[unlikely]]
      symmetry_.constrain(thread, next);
    return next;
  }
  /// The ordinary way to do the pending operation, on the newest value.
  [[nodiscard]] Decision newest(const Pending& pending) const {
    const Operation& operation = *pending.operation;
    return {.thread = pending.thread,
            .source = operation.accessesMemory() ? trail_.graph.newest(pending.location) : 0,
            .stamp = trail_.graph[size()].highestStamp + 1,
            .signature = signatureOf(operation),
            .flags = static_cast<std::uint8_t>(operation.kind == OpKind::Spawn ? Decision::kSpawns
                                               : operation.kind == OpKind::End ? Decision::kEnds
                                                                               : 0)};
  }

  /// The operation that a decision from an earlier run is about. Throws if the test has changed its mind.
  Pending expect(const Decision& decision) {
    if (settings_.patience) [[unlikely]]
      expireAsPlanned(decision);
    const ThreadView* thread =
        decision.thread < status_.threads ? view_.threadViews[decision.thread] : nullptr;
    if (thread == nullptr || !thread->live() || signatureOf(*thread->pending) != decision.signature) {
      throwNondeterministic(decision);
    }
    const Pending next = pending(*thread);
    if (decision.source > (next.operation->accessesMemory() ? trail_.graph.newest(next.location) : 0)) {
      throwNondeterministic(decision);
    }
    return next;
  }

  // Inline, because a return across a switch of fibers is mispredicted.
  [[gnu::always_inline]] void run(const Pending& pending, const Decision& decision) {
    ThreadView& runner = thread(pending.thread);
    if (!addEvent(runner, pending, decision)) return;
    const Graph& graph = trail_.graph;
    program_.advance(runner, size(), graph.happensBefore(size()).words(), !graph[size()].notMoMaximal);
    finishEvent(runner);
  }
  void run(const Decision& decision) { run(expect(decision), decision); }

  /// Evaluates the rules in force.
  void checkRules();
  /// Throws `Uncheckable` if the runtime has refused the test.
  void throwIfRefused() {
    if (view_.refusal) [[unlikely]]
      throwRefusal();
  }
  /// Where a thread that has started is.
  [[nodiscard]] SourceLine lineOf(const ThreadView& thread) const {
    return names_.userLine(program_.stackOf(thread));
  }

  /// Goes back to when the graph had `size` events.
  void returnTo(EventId size);
  /// Goes back to the beginning, even if no event has run since.
  void restart();
  /// Lets `runs` move the execution as it likes, with rules checked and no symmetry, and then comes back.
  void runAside(const std::function<void()>& runs);
  /// Makes a return to this point cheap.
  void checkpoint();
  [[nodiscard]] EventId eventsSinceCheckpoint() const { return size() - checkpoints_.back(); }
  /// While it does, no iteration counts as a stutter, and the caller takes the checkpoints.
  void findLoopsByStates(bool finds) { view_.findsLoopsByStates = finds; }

  /// The next fault of this run that has not been taken, except those that only follow from a stopped step.
  const Fault* takeFault() { return takenFaults_ == view_.faults.size() ? nullptr : takeNextFault(); }
  [[nodiscard]] bool hasStoppedThread() const { return status_.hasStopped && findStoppedThread(); }
  /// The steps of a fault that was passed over, and of the stopped step that it clashed with, if there is
  /// one. In the other order the fault is real.
  std::vector<EventId> takeClash() { return std::exchange(clash_, {}); }

  /// Call after each run. The goals that it met count only if it does.
  void settleGoals(bool counts) {
    if (!view_.goals.empty()) counts ? keepGoals() : takeBackGoals();
  }
  /// Takes back all that were met after the program's beginning.
  void forgetGoals();

  /// May run further steps, which it takes back.
  Ending ending();
  /// Describes an ending that is a `Deadlock` or a `Livelock`.
  Fault standstill();
  /// Whether it writes to something on which a thread is blocked.
  bool mayUnblock(const Iteration& iteration);

 private:
  static std::uint16_t signatureOf(const Operation& operation) {
    return static_cast<std::uint16_t>(operation.address % kPageBytes ^
                                      static_cast<unsigned>(operation.kind) << 12 ^
                                      static_cast<unsigned>(operation.action) * 0x123);
  }
  [[noreturn]] void throwRefusal();
  [[noreturn]] void throwNondeterministic(const Decision& decision);
  /// False if the thread is to run no code.
  bool addEvent(ThreadView& thread, const Pending& pending, const Decision& decision);
  [[nodiscard]] bool failsForGood(const ThreadView& thread, const Decision& decision) const;
  void finishEvent(const ThreadView& thread);
  [[nodiscard]] bool findStoppedThread() const;
  const Fault* takeNextFault();
  bool followsStoppedStep(EventId event, EventId except = 0) const;
  bool seesHalfAStep(EventId event) const;
  [[nodiscard]] std::uint32_t features() const;
  // The waits that outlast `--patience`; see patient_waits.cpp.
  void expireAsPlanned(const Decision& decision);
  void expireAtStandstill();
  void followStandstill();
  [[nodiscard]] bool isAtStandstill() const;
  bool onlyWaitsAgain(ThreadView& thread);
  bool loopsMayEnd();

  void addDeferral(const Decision& decision);
  void restore(std::size_t index);
  void keepGoals();
  void takeBackGoals();

  const Settings& settings_;
  Program& program_;
  ProgramView& view_ = program_.view();
  const RunStatus& status_ = program_.status();
  SourceNames& names_;
  Trail trail_{program_};
  Stutters stutters_{trail_, settings_};
  EndlessLoops endlessLoops_;
  WriteBounds writeBounds_;
  ThreadGroups threadGroups_;
  DeferredReads deferredReads_;
  ClockTrialBudget clockTrials_;
  Symmetry symmetry_{trail_};
  std::unordered_set<std::uint64_t> checkedParts_;
  SymmetryUse symmetryUse_ = SymmetryUse::Unused;
  Model modelName_ = Model::Sc;
  std::unique_ptr<MemoryModel> model_;
  PruningSet splitting_ = 0;
  bool mergesFailures_ = false;
  bool sawRule_ = false;
  bool checksRules_ = false;
  bool splitsSteps_ = false;
  bool expiresWaits_ = settings_.patience.has_value();  ///< Unset while a run is repeated or tried out.
  std::vector<EventId> checkpoints_;
  EventId nextCheckpoint_ = ~EventId{0};
  EventId checkpointSpacing_ = 1;
  CheckpointCredits checkpointCredits_;
  std::uint64_t accessesBeforeStep_ = 0;
  std::size_t takenFaults_ = 0;
  std::size_t firstPassedOver_ = SIZE_MAX;
  std::vector<EventId> clash_;
  std::set<const char*> keptGoals_;
  std::set<const char*> goalsAtBeginning_;
  Plan rerun_;
};

}  // namespace heddle
