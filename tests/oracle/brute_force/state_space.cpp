#include "tests/oracle/brute_force/state_space.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <unordered_map>

#include "tests/oracle/brute_force/graph_line.hpp"
#include "tests/oracle/brute_force/relation.hpp"
#include "tests/oracle/brute_force/thread.hpp"

namespace oracle {
namespace {

constexpr std::size_t kMaxStates = 6000;
constexpr std::uint32_t kInconsistent = ~std::uint32_t{0};

struct State {
  Execution execution;
  std::array<Thread, kMaxThreads> threads;
  int spurious = 0;
  int running = kNone;  ///< Under `Switching::Explicit`, the thread that keeps its turn.

  /// The write at `rank` in the location's modification order; none for the initial value or past the end.
  [[nodiscard]] int writeAt(int location, int rank) const {
    const auto found = std::find_if(execution.begin(), execution.end(), [&](const Event& event) {
      return event.location == location && event.writes() && event.rank == rank;
    });
    return found == execution.end() ? kNone : static_cast<int>(found - execution.begin());
  }
  [[nodiscard]] int newestRank(int location) const {
    return static_cast<int>(std::count_if(execution.begin(), execution.end(), [&](const Event& event) {
      return event.location == location && event.writes();
    }));
  }
  [[nodiscard]] int valueAt(int location, int rank) const {
    return rank == 0 ? initialValue(location) : execution[writeAt(location, rank)].value;
  }
  [[nodiscard]] int newestValue(int location) const { return valueAt(location, newestRank(location)); }

  [[nodiscard]] std::uint64_t memory() const {
    std::uint64_t digits = 0;
    for (int location = 0; location < kFirstLock; ++location)
      digits |= digitOf(newestValue(location)) << 4 * location;
    return digits;
  }

  /// The same for all orders in which the events could have been added.
  [[nodiscard]] std::string key() const {
    std::array<std::size_t, kMaxThreads> first{};
    for (int id = 1; id < kMaxThreads; ++id) first[id] = first[id - 1] + threads[id - 1].events;
    const auto place = [&](const Event& event) { return first[event.thread] + event.index; };
    std::string bytes(execution.size() * sizeof(Event), '\0');
    for (Event event : execution) {
      if (event.source != kNone) event.source = static_cast<std::int8_t>(place(execution[event.source]));
      std::memcpy(&bytes[place(event) * sizeof event], &event, sizeof event);
    }
    for (const Thread& thread : threads) bytes += static_cast<char>(thread.timedOut);
    return bytes + static_cast<char>(spurious) + static_cast<char>(running);
  }

  /// Whether the thread is in a wait that it could leave, and so is not running.
  [[nodiscard]] bool isInWait(const Thread& thread) const {
    if (thread.location() == kNone) return false;
    const std::vector<Reaction> reactions = react(thread, newestValue(thread.location()));
    return !reactions.empty() && reactions.front().endsWait;
  }

  /// Whether the thread would wait for ever if no other did anything. A spurious event does not count.
  [[nodiscard]] bool isBlocked(const Thread& thread) const {
    if (thread.isAt(Op::Join))
      return threads[thread.children[thread.instruction()->object]].status != Status::Ended;
    if (thread.location() == kNone) return false;
    // In mid-round it is not known to spin: the state in which it has not begun the round decides.
    const bool hasRounds = thread.isAt(Op::AwaitBoth) || thread.isAt(Op::TestThenSet) ||
                           thread.isAt(Op::PeekLoop) || thread.isAt(Op::ReloadLoop);
    if (hasRounds && thread.phase != 0) return false;
    const std::vector<Reaction> reactions = react(thread, newestValue(thread.location()));
    if (thread.isAt(Op::AwaitBoth) && !reactions.empty()) {
      const Thread& midRound = reactions.front().after;
      return react(midRound, newestValue(midRound.location())).empty();
    }
    return std::all_of(reactions.begin(), reactions.end(), [](const Reaction& one) { return one.spurious; });
  }

  /// Whether `other` has to go on before `thread` can: to end, or to give up a lock that it may share.
  [[nodiscard]] bool awaits(const Thread& thread, const Thread& other) const {
    if (!thread.isAlive() || !isBlocked(thread)) return false;
    if (thread.isAt(Op::Join)) return &other == &threads[thread.children[thread.instruction()->object]];
    const int lock = thread.location() - kFirstLock;
    return lock >= 0 && lock < kLocks && other.owns(lock);
  }

  [[nodiscard]] bool waitsThrough(const Thread& thread, std::size_t hops) const {
    return hops == 0 || std::any_of(threads.begin(), threads.end(), [&](const Thread& other) {
             return awaits(thread, other) && waitsThrough(other, hops - 1);
           });
  }

  [[nodiscard]] bool hasLockCycle() const {
    return std::any_of(threads.begin(), threads.end(),
                       [&](const Thread& start) { return waitsThrough(start, threads.size()); });
  }
};

/// Goes through the executions by their number of events.
class Enumerator {
 public:
  Enumerator(const Program& program, const Rules& rules) : program_(program), rules_(rules) {}

  StateSpace run() && {
    State empty;
    empty.threads[0] = {.body = program_.data(), .status = Status::Spawned};
    next_.push_back(empty);
    space_.nodes.emplace_back();
    while (!next_.empty()) {
      const std::vector<State> layer = std::move(next_);
      next_.clear();
      seen_.clear();
      for (const State& state : layer) {
        visit(state);
        ++current_;
      }
    }
    // Such a deadlock shows at the root's exit, which waits for the others and may take one more turn.
    for (const std::uint32_t before : exitsInCycles_) {
      space_.nodes[before].edges.push_back({.target = static_cast<std::uint32_t>(space_.nodes.size())});
      space_.nodes.push_back({.faults = {{"deadlock"}}});
    }
    space_.behaviour = behaviourOf(space_.nodes);
    return std::move(space_);
  }

 private:
  Node& node() { return space_.nodes[current_]; }

  void visit(const State& state) {
    const bool racesCount = rules_.switching <= Switching::AtSwitchPoints;
    if (racesCount && endsInPlainAccess(state) && hasRace(state.execution)) {
      return node().faults.push_back({"data-race"});
    }
    const auto isDropped = [](const Thread& thread) { return thread.status == Status::Dropped; };
    if (std::any_of(state.threads.begin(), state.threads.end(), isDropped)) return;
    if (state.threads[0].status == Status::Ended) {
      space_.graphs.insert(canonicalGraph(graphLine(state.execution, state.threads)));
      return;
    }
    for (const Thread& thread : state.threads) {
      if (thread.isAlive() && !state.isBlocked(thread)) node().runnable |= 1 << thread.id;
      if (thread.isAlive() && state.isInWait(thread)) node().waiting |= 1 << thread.id;
    }
    const Thread* midStep = inMidStep(state);
    judge(state, midStep);
    for (const Thread& thread : state.threads) {
      if (thread.isAlive() && (midStep == nullptr || midStep == &thread)) move(state, thread);
    }
  }

  static bool endsInPlainAccess(const State& state) {
    return std::any_of(state.threads.begin(), state.threads.end(), [&](const Thread& thread) {
      return thread.events > 0 && state.execution[thread.lastEvent].location != kNone &&
             state.execution[thread.lastEvent].order == Order::Plain;
    });
  }

  /// The thread that must move next, if there is one.
  const Thread* inMidStep(const State& state) {
    for (const Thread& thread : state.threads) {
      if (thread.isAlive() && (node().runnable >> thread.id & 1) != 0 && !switchesBefore(state, thread))
        return &thread;
    }
    return nullptr;
  }

  [[nodiscard]] bool switchesBefore(const State& state, const Thread& thread) const {
    if (rules_.switching == Switching::Explicit)
      return state.running != thread.id || thread.isAt(Op::SwitchContext);
    if (thread.isAt(Op::PlainRead) || thread.isAt(Op::PlainWrite))
      return rules_.switching == Switching::AtPlainToo;
    if (thread.isAt(Op::Choose)) return false;
    const bool endsProgram = thread.id == 0 && thread.isAtEnd();
    return rules_.switching == Switching::AtSwitchPoints || thread.location() != kNone || endsProgram;
  }

  void judge(const State& state, const Thread* midStep) {
    bool stopped = false;
    bool spins = false;
    for (const Thread& thread : state.threads) {
      stopped = stopped || thread.status > Status::Ended;
      spins = spins || (thread.instruction() != nullptr && thread.instruction()->op >= Op::Await);
      if (thread.status == Status::Failed)
        node().faults.push_back({"assertion", (*thread.body)[thread.pc].line});
      if (thread.isAtEnd()) space_.histories[thread.body - program_.data()].insert(thread.registers.history);
    }
    if (!stopped && node().runnable == 0) {
      node().faults.push_back({spins && !state.hasLockCycle() ? "livelock" : "deadlock"});
    } else if (!stopped && node().runnable == 1 && state.threads[0].isAtEnd() && state.hasLockCycle()) {
      exitsInCycles_.push_back(current_);
    }
    if (state.threads[0].isAtEnd() && !stopped) node().outcome = state.threads[0].registers.history;
    if (midStep != nullptr) return;
    const std::uint64_t memory = state.memory();
    ++space_.memories[memory];
    for (const Thread& thread : state.threads) {
      for (const Instruction* rule : thread.rules) {
        if (rule != nullptr && matches(memory, rule->pattern))
          node().faults.push_back({"invariant", rule->line});
      }
    }
  }

  void move(const State& state, Thread thread) {
    if (thread.status == Status::Spawned) {
      thread.status = Status::Running;
      thread.settle();
      add(state, thread, {.kind = Kind::Start, .source = thread.lastEvent});
    } else if (thread.isAtEnd()) {
      thread.status = Status::Ended;
      add(state, thread, {.kind = Kind::End});
    } else if (thread.location() != kNone) {
      access(state, thread);
    } else {
      moveWithoutAccess(state, thread);
    }
  }

  void moveWithoutAccess(State state, Thread thread) {
    const Instruction& instruction = *thread.instruction();
    Event event;
    switch (instruction.op) {
      case Op::Choose:
        for (std::int16_t choice = 0; choice < instruction.value; ++choice) {
          Thread after = thread;
          after.registers.note(choice);
          after.finishInstruction();
          add(state, after, {.kind = Kind::Choice, .value = choice});
        }
        return;
      case Op::Fence: event = {.kind = Kind::Fence, .order = instruction.order}; break;
      case Op::BeginRule: thread.rules[instruction.object] = &instruction; break;
      case Op::EndRule: thread.rules[instruction.object] = nullptr; break;
      case Op::Spawn:
        event.kind = Kind::Spawn;
        spawn(state, thread);
        break;
      case Op::Join: {
        if (state.isBlocked(thread)) return;
        const Thread& child = state.threads[thread.children[instruction.object]];
        event = {.kind = Kind::Join, .source = child.lastEvent};
        thread.joined[instruction.object] = true;
        if (instruction.style == Style::TakesResult) thread.registers.append(child.registers.history);
        break;
      }
      default: break;
    }
    thread.finishInstruction();
    add(state, thread, event);
    // A rule must hold when it is declared, even if the rest of that step makes it true.
    if (instruction.op == Op::BeginRule && matches(state.memory(), instruction.pattern)) {
      space_.nodes[node().edges.back().target].faults.push_back({"invariant", instruction.line});
    }
  }

  void spawn(State& state, Thread& parent) {
    const Instruction& instruction = *parent.instruction();
    const std::size_t id = ids_.try_emplace({parent.id, parent.pc}, ids_.size() + 1).first->second;
    if (id >= kMaxThreads) throw Unsuitable();
    parent.children[instruction.object] = static_cast<std::int8_t>(id);
    state.threads[id] = {.body = &program_[instruction.value],
                         .status = Status::Spawned,
                         .id = static_cast<std::uint8_t>(id),
                         .lastEvent = static_cast<std::int8_t>(state.execution.size()),
                         .parent = static_cast<std::int8_t>(parent.id),
                         .birth = parent.spawns++};
  }

  void access(const State& state, const Thread& thread) {
    const int location = thread.location();
    const int newest = state.newestRank(location);
    for (int rank = rules_.switching == Switching::Explicit ? newest : 0; rank <= newest; ++rank) {
      for (Reaction& reaction : react(thread, state.valueAt(location, rank))) {
        if (reaction.spurious && state.spurious == rules_.spurious) continue;
        Event& event = reaction.event;
        event.location = static_cast<std::int8_t>(location);
        if (event.reads()) event.source = static_cast<std::int8_t>(state.writeAt(location, rank));
        if (event.writes()) event.rank = static_cast<std::int8_t>(rank + 1);
        const Edge edge{.stale = rank < newest && event.reads(),
                        .behind = rank < newest && !event.reads(),
                        .spurious = reaction.spurious,
                        .timesOut = reaction.timesOut};
        add(state, reaction.after, event, edge);
      }
    }
  }

  void add(State state, Thread after, Event event, Edge edge = {}) {
    if (state.execution.size() == kMaxEvents || space_.nodes.size() == kMaxStates) throw Unsuitable();
    for (Event& other : state.execution) {
      if (event.writes() && other.location == event.location && other.rank >= event.rank) ++other.rank;
    }
    event.thread = static_cast<std::int8_t>(after.id);
    event.index = after.events++;
    after.lastEvent = static_cast<std::int8_t>(state.execution.size());
    state.execution.push_back(event);
    state.threads[after.id] = after;
    state.spurious += edge.spurious ? 1 : 0;
    if (rules_.switching == Switching::Explicit) {
      state.running =
          after.isAlive() && !state.isBlocked(after) && !after.isAt(Op::SwitchContext) ? after.id : kNone;
    }

    const auto [entry, isNew] = seen_.try_emplace(state.key(), kInconsistent);
    // No edge leaves an event that accesses nothing, so it lies on no cycle.
    if (isNew && (event.location == kNone || isConsistent(state.execution, rules_.memory))) {
      entry->second = static_cast<std::uint32_t>(space_.nodes.size());
      space_.nodes.emplace_back();
      next_.push_back(std::move(state));
    }
    edge.target = entry->second;
    edge.thread = after.id;
    if (edge.target != kInconsistent) node().edges.push_back(edge);
  }

  const Program& program_;
  Rules rules_;
  StateSpace space_;
  std::size_t current_ = 0;
  std::vector<std::uint32_t> exitsInCycles_;
  std::vector<State> next_;
  std::unordered_map<std::string, std::uint32_t> seen_;
  std::map<std::pair<int, int>, std::size_t> ids_;  ///< By the parent and its instruction.
};

}  // namespace

bool matches(std::uint64_t memory, std::uint64_t pattern) {
  for (int index = 0; index < kFirstLock; ++index) {
    if (digitAt(pattern, index) != 0 && digitAt(pattern, index) != digitAt(memory, index)) return false;
  }
  return true;
}

Behaviour behaviourOf(const std::vector<Node>& nodes) {
  Behaviour behaviour;
  for (const Node& node : nodes) {
    behaviour.faults.insert(node.faults.begin(), node.faults.end());
    if (node.outcome) behaviour.outcomes.insert(*node.outcome);
  }
  behaviour.aftermath = behaviour.faults;
  for (const Node& node : nodes) {
    for (const Fault& fault : node.faults) {
      const auto comesBefore = [&](const Fault& other) {
        return other.kind == "assertion" && other != fault;
      };
      if (std::none_of(node.faults.begin(), node.faults.end(), comesBefore)) behaviour.aftermath.erase(fault);
    }
  }
  return behaviour;
}

StateSpace enumerate(const Program& program, const Rules& rules) { return Enumerator(program, rules).run(); }

}  // namespace oracle
