// The running test and its graph, kept in step. Every search moves the test through this class.
#pragma once

#include <memory>
#include <span>

#include "reductions/loops/deferred_reads.hpp"
#include "explorer/worker/symboliser.hpp"
#include "reductions/loops/stutter.hpp"
#include "reductions/assumptions/symmetry.hpp"
#include "reductions/assumptions/write_bounds.hpp"
#include "reductions/graph/moves.hpp"
#include "runtime/memory/locations.hpp"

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
  Execution(const Settings& settings, Symboliser& symboliser, bool rewinds);

  [[nodiscard]] const Settings& settings() const { return settings_; }
  [[nodiscard]] Symboliser& symboliser() const { return symboliser_; }
  [[nodiscard]] Graph& graph() { return trail_.graph; }
  [[nodiscard]] const Trail& trail() const { return trail_; }
  [[nodiscard]] EventId size() const { return trail_.graph.size(); }
  [[nodiscard]] Stutters& stutters() { return stutters_; }
  [[nodiscard]] WriteBounds& writeBounds() { return writeBounds_; }
  [[nodiscard]] DeferredReads& deferredReads() { return deferredReads_; }
  [[nodiscard]] Semantics semantics() const { return {*model_, settings_.spurious}; }
  [[nodiscard]] Model model() const { return modelName_; }
  void useModel(Model model);
  [[nodiscard]] const Symmetry& symmetry() const { return symmetry_; }
  [[nodiscard]] SymmetryUse symmetryUse() const { return symmetryUse_; }
  void useSymmetry(SymmetryUse use);
  [[nodiscard]] bool awaitsTwin(const Thread& thread) const {
    return symmetryUse_ == SymmetryUse::Used && thread.status == Status::New &&
           !symmetry_.startsAfter(thread);
  }
  /// Whether `run` evaluates the rules after each step. Starts again from the beginning.
  void checkRulesAtEachStep(bool checks);
  /// Whether a rule may be declared while another thread is in mid-step. What it sees then is no state.
  void allowSplitSteps(bool allows) { splitsSteps_ = allows; }

  [[nodiscard]] static std::span<Thread* const> threads() {
    return {machine.threads.data(), machine.program.threads};
  }
  /// The thread of the last event.
  [[nodiscard]] Thread& current() const {
    return size() == 0 ? *machine.threads[0] : *trail_.details[size()].thread;
  }
  /// Whether the current thread is in the middle of a step.
  [[nodiscard]] bool midStep() const {
    return current().status == Status::Ready && current().pending->continuesStep;
  }

  /// The iteration that has stopped the thread, if one has.
  [[nodiscard]] const Iteration* stopping(const Thread& thread) const {
    return thread.status == Status::Ready ? stutters_.stopping(thread) : nullptr;
  }

  /// Whether it has an operation that does not block. It may still be spinning.
  [[nodiscard]] static bool canRun(const Thread& thread) {
    if (!thread.live()) return false;
    const Operation& operation = *thread.pending;
    if (operation.kind == OpKind::Join) return machine.threads[operation.operand]->status == Status::Finished;
    return !operation.blocking ||
           operation.outcome(locationAt(thread.location).load(), 0).effect != Effect::Blocks;
  }

  Pending pending(const Thread& thread) {
    if (thread.pending->accessesMemory())
      trail_.graph.observe(thread.location, locationAt(thread.location).load());
    const bool hasTwin = symmetryUse_ == SymmetryUse::Used && thread.status == Status::New;
    return {thread.id, thread.location, thread.pending,
            hasTwin ? symmetry_.startsAfter(thread).value_or(0) : 0};
  }
  /// The ordinary way to do the pending operation, on the newest value.
  [[nodiscard]] Decision newest(const Pending& pending) const {
    const Operation& operation = *pending.operation;
    return {.thread = pending.thread,
            .source = operation.accessesMemory() ? trail_.graph.newest(pending.location) : 0,
            .stamp = trail_.graph[size()].highestStamp + 1,
            .signature = signatureOf(operation),
            .flags = static_cast<std::uint8_t>(operation.kind == OpKind::Spawn ? Decision::kSpawns : 0)};
  }

  /// The operation that a decision from an earlier run is about. Throws if the test has changed its mind.
  Pending expect(const Decision& decision) {
    const Thread* thread =
        decision.thread < machine.program.threads ? machine.threads[decision.thread] : nullptr;
    if (thread == nullptr || !thread->live() || signatureOf(*thread->pending) != decision.signature) {
      throwNondeterministic(decision);
    }
    const Pending next = pending(*thread);
    if (decision.source > (next.operation->accessesMemory() ? trail_.graph.newest(next.location) : 0)) {
      throwNondeterministic(decision);
    }
    return next;
  }

  void run(const Pending& pending, const Decision& decision);
  void run(const Decision& decision) { run(expect(decision), decision); }

  /// Goes back to when the graph had `size` events.
  void returnTo(EventId size);
  /// Goes back to the beginning, even if no event has run since.
  void restart();
  /// Makes a return to this point cheap.
  void checkpoint();

  /// The next fault of this run that has not been taken, except those that only follow from a stopped step.
  const Fault* takeFault() { return takenFaults_ == machine.faults.size() ? nullptr : takeNextFault(); }
  [[nodiscard]] static bool hasStoppedThread();
  /// The steps of a fault that was passed over, and of the stopped step that it clashed with, if there is
  /// one. In the other order the fault is real.
  std::vector<EventId> takeClash() { return std::exchange(clash_, {}); }

  /// Call after each run. The goals that it met count only if it does.
  void settleGoals(bool counts) {
    if (!machine.goals.empty()) counts ? keepGoals() : takeBackGoals();
  }

  /// May run further steps, which it takes back.
  Ending ending();
  /// Describes a `Deadlock` or `Livelock`.
  Fault standstill(Ending ending);

 private:
  static std::uint16_t signatureOf(const Operation& operation) {
    return static_cast<std::uint16_t>(operation.address % kPageBytes ^
                                      static_cast<unsigned>(operation.kind) << 12 ^
                                      static_cast<unsigned>(operation.action) * 0x123);
  }
  [[noreturn]] void throwNondeterministic(const Decision& decision);
  const Fault* takeNextFault();
  bool followsStoppedStep(EventId event, EventId except = 0) const;
  bool seesHalfAStep(EventId event) const;
  void stopUnrun(Thread& thread, const Outcome& outcome);
  void addDeferral(const Decision& decision);
  void restore(std::size_t index);
  void keepGoals();
  void takeBackGoals();

  const Settings& settings_;
  Symboliser& symboliser_;
  Trail trail_;
  Stutters stutters_{trail_};
  WriteBounds writeBounds_;
  DeferredReads deferredReads_;
  Symmetry symmetry_{trail_};
  SymmetryUse symmetryUse_ = SymmetryUse::Unused;
  Model modelName_ = Model::Sc;
  std::unique_ptr<MemoryModel> model_;
  bool checksRules_ = false;
  bool splitsSteps_ = false;
  std::vector<EventId> checkpoints_;
  EventId nextCheckpoint_ = ~EventId{0};
  EventId checkpointSpacing_ = 1;
  std::size_t takenFaults_ = 0;
  std::size_t firstPassedOver_ = SIZE_MAX;
  std::vector<EventId> clash_;
  std::set<const char*> keptGoals_;
  Plan rerun_;
};

}  // namespace heddle
