#include "reductions/loops/fair_cycles.hpp"

#include <algorithm>
#include <climits>
#include <unordered_set>

#include "reductions/strategies/interleaving.hpp"

namespace heddle {
namespace {

/// Up to this many turns are tried in every way, and more only from states that look new.
constexpr int kExactTurns = 5;
constexpr int kAnyTurns = INT_MAX;
/// Reaching it counts as finding no way out, so that no livelock is passed over.
constexpr std::uint32_t kMaxEvents = 20'000;

class FairCycleCheck {
 public:
  explicit FairCycleCheck(Execution& execution) : execution_(execution) {
    for (const ThreadView* thread : execution_.threads())
      laps_.push_back({thread->epoch, thread->live() && execution.stutters().stopping(*thread) != nullptr});
  }

  bool exists() {
    for (int turns = 1; turns <= kExactTurns; ++turns) {
      if (beginTurn(turns)) return true;
      execution_.returnTo(start_);
    }
    events_ = 0;
    return beginTurn(kAnyTurns);
  }

 private:
  struct Lap {
    EventId from = 0;    ///< The thread's last event before the lap that it is on.
    bool spins = false;  ///< Unset for one that was blocked, until it has completed an iteration.
  };
  enum class State : std::uint8_t { Running, Paused, Out };

  /// Two states with one key may differ, which can only hide a way out.
  [[nodiscard]] std::uint64_t keyOfState() const {
    const Program& program = execution_.program();
    const Graph& graph = execution_.graph();
    std::uint64_t key = 0;
    for (const ThreadView* thread : execution_.threads()) {
      if (thread->status == Status::Ready) key = mix(key, program.localStateOf(*thread));
    }
    for (LocationId location = 1; location < graph.locations(); ++location) {
      if (graph.newest(location) != 0) key = mix(key, graph.writes(location).back().value);
    }
    return key;
  }

  bool beginTurn(int turns) {
    if (turns > kExactTurns && !seen_.insert(keyOfState()).second) return false;
    const EventId size = execution_.size();
    for (ThreadId id = 0; id < laps_.size(); ++id) {
      execution_.returnTo(size);
      const ThreadView& thread = execution_.thread(id);
      if (execution_.canRun(thread) && step(thread, size, turns)) return true;
    }
    return false;
  }

  bool step(const ThreadView& thread, EventId turnBegan, int turns) {
    const EventId size = execution_.size();
    const Lap lap = laps_[thread.id];
    Plan moves;
    forEachMoveOf(execution_, thread, [&](const Move& move) {
      if (!move.stale && move.cause != Cause::Spurious) moves.push_back(move.decision);
    });
    for (const Decision& move : moves) {
      if (++events_ > kMaxEvents) break;
      execution_.returnTo(size);
      execution_.run(move);
      // A false `assume` is no way out: there is no such execution.
      if (execution_.status().dropped) continue;
      const State state = judge(thread, turnBegan);
      const bool maySwitch = turns > 1 && (state == State::Paused || !execution_.midStep());
      if (state == State::Out || (state == State::Running && step(thread, turnBegan, turns))) return true;
      execution_.returnTo(size + 1);
      if (maySwitch && beginTurn(turns - 1)) return true;
      laps_[thread.id] = lap;
    }
    return false;
  }

  State judge(const ThreadView& thread, EventId turnBegan) {
    if (!thread.live() || thread.pending->kind == OpKind::Exit || execution_.status().threads != laps_.size())
      return State::Out;
    Lap& lap = laps_[thread.id];
    const Iteration* iteration = execution_.stutters().stopping(thread);
    if (iteration != nullptr && (lap.spins ? iteration->from == lap.from : iteration->from <= lap.from)) {
      lap = {thread.epoch, true};
      return State::Paused;
    }
    if (lap.spins ? thread.repeat.since == lap.from : iteration != nullptr) return State::Out;
    const bool mayTimeOut = sleepsWithDeadline(thread) || execution_.program().remainingWait(thread) != 0;
    if (!execution_.canRun(thread)) return mayTimeOut || waitsForSpinner(thread) ? State::Paused : State::Out;
    if (iteration == nullptr || iteration->from <= std::max(turnBegan, lap.from)) return State::Running;
    // It spins somewhere else. That is part of its lap if another thread's lap may end the wait.
    const bool othersRest = std::ranges::all_of(execution_.threads(), [&](const ThreadView* other) {
      return other == &thread || other->epoch == laps_[other->id].from;
    });
    return othersRest && !iteration->chooses ? State::Out : State::Paused;
  }

  [[nodiscard]] bool waitsForSpinner(const ThreadView& thread) const {
    if (!thread.pending->accessesMemory()) return false;
    const Graph& graph = execution_.graph();
    const EventId write = graph.writes(execution_.pending(thread).location).back().event;
    const ThreadView& holder = execution_.thread(graph[write].thread());
    return write != 0 && &holder != &thread &&
           (laps_[holder.id].spins || holder.epoch != laps_[holder.id].from);
  }

  Execution& execution_;
  EventId start_ = execution_.size();
  std::unordered_set<std::uint64_t> seen_;
  std::vector<Lap> laps_;  ///< By thread.
  std::uint32_t events_ = 0;
};

}  // namespace

bool canLeaveLoops(Execution& execution) {
  const EventId size = execution.size();
  execution.checkpoint();
  const std::uint32_t retries = std::exchange(execution.stutters().allowedRetries, 0);
  const bool exists = FairCycleCheck(execution).exists();
  execution.stutters().allowedRetries = retries;
  execution.returnTo(size);
  return exists;
}

}  // namespace heddle
