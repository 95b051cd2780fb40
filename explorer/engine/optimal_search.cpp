// Drives the test under optimal partial-order reduction.
#include <algorithm>

#include "explorer/engine/cuts.hpp"
#include "explorer/engine/facts.hpp"
#include "explorer/engine/futile_reads.hpp"
#include "explorer/engine/graph_lines.hpp"
#include "explorer/engine/interleaving.hpp"
#include "explorer/engine/linearise.hpp"
#include "explorer/engine/pilot.hpp"
#include "explorer/engine/search.hpp"
#include "explorer/engine/shortcuts.hpp"
#include "explorer/engine/stale_path.hpp"
#include "explorer/engine/subject.hpp"
#include "reductions/dpor.hpp"
#include "runtime/core/accesses.hpp"

namespace heddle {
namespace {

/// After this many idle events a loop is fed the same value again, to learn soon whether it ever ends.
constexpr std::uint32_t kEventsBeforeDive = 16;
/// How many yields or sleeps may lie between a read and the end of the iteration that it decides.
constexpr int kMaxYields = 4;

class OptimalSearch final : public Search {
 public:
  explicit OptimalSearch(Execution& execution)
      : Search(execution), dpor_(execution.graph(), execution.semantics(), agenda_), cuts_(execution) {}

  void reset() override {
    execution_.checkRulesAtEachStep(false);
    agenda_.clear();
  }

 private:
  enum class Stop : std::uint8_t { No, Inconsistent, Violation, Hopeless, Futile, Overran };

  /// A thread whose iteration was taken back, until a write to this location gives it a reason to run.
  struct Parked {
    const Thread* thread;
    LocationId location;
  };

  void runPlan(Ledger& ledger) override {
    const bool isFirst = agenda_.plan().empty();
    if (isFirst) beginSurvey(execution_, ledger);
    const bool shortcuts = usesShortcuts(execution_);
    const std::uint64_t before = ledger.progress.tally.executions;
    Stop stop = Stop::No;
    try {
      stop = runToEnd(ledger);
    } catch (const Uncheckable&) {
      if (!machine.options.splitsLocations) throw;
      machine.refusal.reset();
      return abandonShortcuts(ledger);
    }
    const bool complete = stop == Stop::No && ledger.progress.tally.executions != before;
    if (!execution_.writeBounds().holdIn(execution_.graph())) ledger.progress.facts.insert(kAnyWritesFact);
    if (const auto address = DeferredReads::findUnordered(execution_.graph());
        address && stop != Stop::Futile)
      ledger.progress.facts.insert(unorderedFact(*address, execution_.scene().symbols()));
    if (isFirst) endSurvey(execution_, ledger, complete && !sawRule_);
    if (shortcuts) checkShortcuts(execution_, roles_, ledger, complete, sawRule_);
    const bool counts =
        !machine.program.dropped && stop != Stop::Inconsistent && ledger.progress.facts.empty();
    const std::vector<EventId> clash = execution_.takeClash();
    const Plan reversed = clash.empty() ? Plan{} : linearise(execution_.trail(), clash);
    execution_.allowSplitSteps(false);
    if (sawRule_ && (stop == Stop::No || stop == Stop::Violation)) cuts_.check(ledger);
    if (!reversed.empty()) shortcuts ? abandonShortcuts(ledger) : runAside(reversed, ledger);
    execution_.settleGoals(counts);
  }

  void runAside(const Plan& plan, Ledger& ledger) {
    if (!ledger.progress.facts.empty() || (!ledger.keepsGoing() && !ledger.progress.findings.empty())) return;
    execution_.restart();
    for (const Decision& decision : plan) {
      if (!machine.threads[decision.thread]->live()) break;
      execution_.run(decision);
      if (!ledger.takeFaults()) continue;
      ledger.countStopped();
      break;
    }
    execution_.restart();
  }

  Stop runToEnd(Ledger& ledger) {
    execution_.allowSplitSteps(true);
    Stop stop = followPlan(ledger);
    // A plan that ends in an exit differs only in that from a run which has offered the overtakes.
    const bool exitWasPlanned = machine.program.exited;
    if (stop == Stop::No) stop = extend(ledger);
    if (stop == Stop::Hopeless) ledger.countBlocked();
    if (stop == Stop::Violation) ledger.countStopped();
    if (stop == Stop::No) {
      if (!exitWasPlanned) offerOvertakes();
      const Ending ending = ledger.finish();
      if (ending != Ending::Blocked && ending != Ending::Dropped &&
          !execution_.settings().graphsFile.empty()) {
        appendGraphLine(execution_.trail(), execution_.settings().graphsFile);
      }
    }
    return stop;
  }

  Stop followPlan(Ledger& ledger) {
    Plan& plan = agenda_.plan();
    execution_.returnTo(agenda_.takeUnchanged());
    stalePath_.forget();
    parked_.clear();
    execution_.takeClash();
    if (takeFaults(ledger)) return Stop::Violation;
    const bool revisits = !plan.empty() && (plan.back().flags & Decision::kRevisited) != 0;
    const EventId planned = plan.size();
    while (execution_.size() < plan.size()) {
      Decision& decision = plan[execution_.size()];
      const Pending pending = execution_.expect(decision);
      if ((decision.flags & Decision::kRevisited) != 0) {
        const Value value = valueAt(execution_.graph(), pending, decision.source);
        if (pending.operation->blocking && pending.operation->outcome(value, 0).effect == Effect::Blocks) {
          plan.pop_back();
          break;
        }
        if (!dpor_.resume(pending, decision)) return Stop::Inconsistent;
      } else if ((decision.flags & Decision::kTentative) != 0) {
        if (!dpor_.isConsistent(pending, decision)) return Stop::Inconsistent;
        decision.flags &= ~Decision::kTentative;
      }
      sawRule_ |= pending.operation->action == Action::BeginRule;
      const bool isNew = execution_.size() + 1 == planned ||
                         (revisits && execution_.size() + 2 == planned && rewrites(pending, decision));
      if (!isNew) {
        execution_.run(pending, decision);
      } else if (!tryOut(pending, decision, revisits && execution_.size() + 1 == planned)) {
        return Stop::Futile;
      }
      if (takeFaults(ledger)) return Stop::Violation;
    }
    const Iteration* iteration = stopping(execution_.current());
    return iteration != nullptr && isHopeless(*iteration) ? Stop::Hopeless : Stop::No;
  }

  /// Whether it writes the value that it reads, as a failed test-and-set does.
  bool rewrites(const Pending& pending, const Decision& decision) const {
    const Value value = valueAt(execution_.graph(), pending, decision.source);
    return pending.operation->kind == OpKind::Update &&
           pending.operation->outcome(value, decision.variant).written == value;
  }

  void deferRevisitedRead(Iteration iteration, EventId read) {
    Decision marker = agenda_.plan().back();
    marker.source = 0;
    marker.flags = Decision::kDeferral;
    park(iteration, read);
    agenda_.plan().push_back(marker);
    execution_.run(marker);
  }

  // A revisit can keep half of a step. No script can, so a fault waits to see how that step ends.
  bool takeFaults(Ledger& ledger) const {
    return (machine.program.conflicted || halfwayBesideFault() == nullptr) && ledger.takeFaults();
  }

  Thread* halfwayBesideFault() const {
    if (machine.faults.empty()) return nullptr;
    const auto threads = Execution::threads();
    const auto found = std::ranges::find_if(
        threads, [&](const Thread* thread) { return isEager(*thread) && thread->pending->continuesStep; });
    return found == threads.end() ? nullptr : *found;
  }

  bool isHopeless(const Iteration& iteration) const {
    return stalePath_.showsNothing(iteration) &&
           (execution_.spins().isHopeless(iteration) ||
            execution_.writeBounds().ruleOutRescue(iteration, execution_.graph()));
  }

  /// Runs a decision for the first time. False if its value sends a loop straight round again, for good: like
  /// an inconsistent one, such a value begins no execution.
  bool tryOut(const Pending& pending, const Decision& decision, bool wasRevisited) {
    const Thread& thread = *machine.threads[pending.thread];
    const std::uint64_t key = futile_.keyOf(thread);
    const std::uint64_t plainAccesses = machine.plainAccesses;
    stalePath_.run(pending, decision, true);
    const EventId id = execution_.size();
    const bool isFinal = execution_.graph()[id].isFinal();
    if (!execution_.graph()[id].reads || !(isFinal || wasRevisited)) return true;
    runYields(thread);
    const Iteration* iteration = machine.faults.empty() ? stopping(thread) : nullptr;
    if (iteration == nullptr || isHopeless(*iteration) != isFinal) {
      execution_.returnTo(id);
    } else if (isFinal) {
      if (machine.plainAccesses == plainAccesses && execution_.graph()[id].previous == iteration->from &&
          decision.variant == 0) {
        futile_.watch(thread);
        if (key != 0) futile_.remember(key, execution_.trail().details[id].read);
      }
      return false;
    } else if (execution_.symmetryUse() == SymmetryUse::Unused &&
               execution_.deferredReads().suits(*iteration, execution_.trail())) {
      deferRevisitedRead(*iteration, id);
    } else {
      execution_.returnTo(id);
    }
    return true;
  }

  void runYields(const Thread& thread) {
    for (int count = 0; count < kMaxYields && thread.status == Status::Ready &&
                        thread.pending->action == Action::Yield && stopping(thread) == nullptr;
         ++count) {
      const Pending pending = execution_.pending(thread);
      stalePath_.run(pending, execution_.newest(pending), false);
    }
  }

  /// Whether the thread's pending read races with a plain access, unless the value that it reads orders them.
  bool mayRace(const Thread& thread) const {
    const Clock before = execution_.graph().happensBefore(thread.epoch);
    for (std::uint32_t index = locationAt(thread.location).cell->plain; index != 0;
         index = accessRecords[index].next) {
      const AccessRecord& record = accessRecords[index];
      if ((record.writes || thread.pending->kind != OpKind::Load) && record.thread != thread.id &&
          record.epoch >= before[record.thread])
        return true;
    }
    return false;
  }

  std::uint64_t futileKeyOf(const Thread& thread) const {
    const std::uint64_t key = futile_.keyOf(thread);
    return key == 0 || !machine.faults.empty() || mayRace(thread) ? 0 : key;
  }

  bool isInsistent(const Thread& thread) const {
    return std::ranges::find(insistent_, &thread) != insistent_.end();
  }

  void dropFutileReads(const Thread& thread, std::uint64_t key, std::size_t firstAlternative) {
    const auto writes = execution_.graph().writes(thread.location);
    agenda_.dropFrom(firstAlternative, [&](const Decision& read) {
      return read.source + 1 < writes.size() && read.variant == 0 &&
             futile_.isFutile(key, writes[read.source].value);
    });
  }

  Stop extend(Ledger& ledger) {
    const EventId planned = execution_.size();
    insistent_.clear();
    while (Thread* thread = pick()) {
      const Pending pending = execution_.pending(*thread);
      Decision decision = execution_.newest(pending);
      const std::uint64_t key = futileKeyOf(*thread);
      if (key != 0 && !isInsistent(*thread) &&
          futile_.isFutile(key, valueAt(execution_.graph(), pending, decision.source))) {
        if (!parked_.empty()) wakeUpTo(execution_.size());
        parked_.push_back({thread, pending.location});
        wakeChecked_ = execution_.size();
        continue;
      }
      const std::optional<EventId> repeated = sourceToRepeat(*thread);
      if (pending.operation->kind <= OpKind::Choose) {
        const std::size_t before = agenda_.alternatives();
        dpor_.extend(pending, decision, repeated);
        if (key != 0) dropFutileReads(*thread, key, before);
        if (branchPoints != nullptr) countBranches(*thread, agenda_.alternatives() - before);
      } else if (pending.operation->kind == OpKind::Exit) {
        offerOtherExits(*thread);
      }
      sawRule_ |= pending.operation->action == Action::BeginRule;
      agenda_.plan().push_back(decision);
      stalePath_.run(pending, decision, repeated.has_value());
      if (takeFaults(ledger)) return Stop::Violation;
      if (ledger.overran(*thread)) return Stop::Overran;
      if (const Iteration* iteration = stopping(*thread)) {
        if (isHopeless(*iteration)) return Stop::Hopeless;
        parkIfFresh(*iteration, planned);
      } else if (!parked_.empty() && !execution_.midStep()) {
        wakeParked();
      }
    }
    return Stop::No;
  }

  const Iteration* stopping(const Thread& thread) const {
    return thread.status == Status::Ready ? execution_.spins().stopping(thread) : nullptr;
  }

  bool isEager(const Thread& thread) const {
    return Execution::canRun(thread) && thread.pending->kind != OpKind::Exit &&
           !execution_.awaitsTwin(thread) && stopping(thread) == nullptr &&
           (parked_.empty() || std::ranges::find(parked_, &thread, &Parked::thread) == parked_.end());
  }

  Thread* pickEager() {
    const auto threads = Execution::threads();
    const ThreadOrder order = execution_.settings().threadOrder;
    if (order != ThreadOrder::Shuffled && isEager(execution_.current())) return &execution_.current();
    if (order == ThreadOrder::Oldest) {
      Thread* reader = nullptr;
      for (Thread* thread : threads) {
        if (!thread->live() || !isEager(*thread)) continue;
        if (!execution_.writeBounds().isReader(*thread)) return thread;
        if (reader == nullptr) reader = thread;
      }
      return reader;
    }
    const std::size_t start =
        order == ThreadOrder::Newest ? 0 : (shuffle_ = mix(shuffle_, 1)) % threads.size();
    for (std::size_t offset = threads.size(); offset-- > 0;) {
      if (Thread* thread = threads[(start + offset) % threads.size()]; isEager(*thread)) return thread;
    }
    return nullptr;
  }

  // Alternatives come only from writes that run, so the exit waits until nothing else can.
  Thread* pick() {
    if (machine.program.exited) return nullptr;
    if (Thread* thread = halfwayBesideFault()) return thread;
    if (Thread* thread = pickEager()) return thread;
    if (!parked_.empty()) {
      for (const Parked& entry : parked_) insistent_.push_back(entry.thread);
      parked_.clear();
      return pick();
    }
    if (Execution::hasStoppedThread()) return nullptr;
    Thread* cut = nullptr;
    for (Thread* thread : Execution::threads()) {
      if (!thread->live()) continue;
      if (thread->pending->kind == OpKind::Exit) return thread;
      const Iteration* iteration = stopping(*thread);
      if (iteration == nullptr) continue;
      if (!execution_.spins().isCurrent(*iteration)) return nullptr;
      if (iteration->isCut && Execution::canRun(*thread)) cut = thread;
    }
    // A loop that was cut may end by itself. With nothing else left to run, it is followed.
    if (cut != nullptr && !isInsistent(*cut)) insistent_.push_back(cut);
    return cut;
  }

  // Taking back an iteration that has only just run amounts to scheduling other threads first. It saves
  // the blocked executions in which its reads are never revisited.
  void parkIfFresh(Iteration iteration, EventId planned) {
    if (isInsistent(*iteration.thread)) return;
    const Graph& graph = execution_.graph();
    EventId first = iteration.to + 1;
    bool fresh = true;
    execution_.spins().forEachEvent(iteration, [&](EventId id) {
      fresh =
          fresh && id == first - 1 && id > planned && !graph[id].overtaken && graph[id].decision.variant == 0;
      first = id;
    });
    if (fresh) {
      park(iteration, first);
    } else if (const EventId read = DeferredReads::idleReadEnding(iteration, execution_.trail());
               read > planned) {
      park(iteration, read);
    }
  }

  /// Takes back the iteration's events from `first` on, which are the last of the graph.
  void park(const Iteration& iteration, EventId first) {
    const Graph& graph = execution_.graph();
    if (!parked_.empty()) wakeUpTo(first - 1);
    parked_.push_back({iteration.thread, 0});
    for (EventId id = first; id <= iteration.to; ++id) {
      if (graph[id].reads || graph[id].writes) parked_.push_back({iteration.thread, graph[id].location});
    }
    agenda_.retract(first - 1);
    execution_.returnTo(first - 1);
    stalePath_.forget();
    wakeChecked_ = execution_.size();
  }

  // Only a thread's settled progress wakes another: two spinners would otherwise wake each other for ever.
  void wakeParked() {
    const Graph& graph = execution_.graph();
    const Event& last = graph[graph.size()];
    if (last.kind == OpKind::End || !Execution::canRun(execution_.current())) wakeUpTo(graph.size());
  }

  void wakeUpTo(EventId last) {
    const Graph& graph = execution_.graph();
    for (; wakeChecked_ < last; ++wakeChecked_) {
      const Event& event = graph[wakeChecked_ + 1];
      for (auto entry = parked_.begin(); event.writes && entry != parked_.end();) {
        if (entry->location != event.location) {
          ++entry;
          continue;
        }
        std::erase_if(parked_,
                      [thread = entry->thread](const Parked& other) { return other.thread == thread; });
        entry = parked_.begin();
      }
    }
  }

  std::optional<EventId> sourceToRepeat(const Thread& thread) const {
    if (thread.repeat.since == kNoVisit || thread.repeat.idleEvents < kEventsBeforeDive) return std::nullopt;
    const Graph& graph = execution_.graph();
    EventId id = thread.epoch;
    while (graph[id].previous > thread.repeat.since) id = graph[id].previous;
    return thread.pending->kind == OpKind::Load && graph[id].reads ? std::optional(graph[id].source)
                                                                   : std::nullopt;
  }

  // Each has a status and a leak check of its own.
  void offerOtherExits(const Thread& first) {
    forEachExitingThread([&](const Thread& other) {
      if (&other != &first) agenda_.offer(execution_.graph(), execution_.newest(execution_.pending(other)));
    });
  }

  void offerOvertakes() {
    for (Thread* thread : Execution::threads()) {
      if (!thread->live() || !thread->pending->blocking || Execution::canRun(*thread) ||
          stopping(*thread) != nullptr)
        continue;
      const Pending pending = execution_.pending(*thread);
      dpor_.overtake(pending, execution_.newest(pending));
    }
  }

  Dpor dpor_;
  Cuts cuts_;
  FutileReads futile_;
  RoleSwap roles_{execution_};
  StalePath stalePath_{execution_};
  bool sawRule_ = false;
  std::vector<Parked> parked_;
  std::vector<const Thread*> insistent_;  ///< Threads that are not to be parked again.
  EventId wakeChecked_ = 0;
  std::uint64_t shuffle_ = 0;
};

}  // namespace

std::unique_ptr<Search> makeOptimalSearch(Execution& execution) {
  return std::make_unique<OptimalSearch>(execution);
}

}  // namespace heddle
