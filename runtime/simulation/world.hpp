// The state of a simulation that lies outside the test's memory. It is built afresh for each run.
#pragma once

#include <map>
#include <set>

#include "runtime/simulation/event_queue.hpp"
#include "runtime/simulation/ownership.hpp"

namespace heddle::simulation {

struct NodeState {
  std::string name;
  const sim::detail::NodeClass* nodeClass = nullptr;
  sim::detail::Witness witness = nullptr;
  Object factory;
  Range object;  ///< The same for all of its lives.
  std::uint32_t addedAt = 0;
  NodeStatus status = NodeStatus::Starting;
  bool readByRule = false;
  int side = 0;
  std::uint32_t timersSet = 0;
  Duration clock{};  ///< In an exhaustive run, the latest deadline of the timers that it has fired.
  std::map<std::string, Object, std::less<>> disk;
  std::vector<std::pair<int, const Type*>> doomed;  ///< The receiver and type of each message to drop.
  std::vector<Duration> lastArrival;                ///< By receiver, for timed FIFO links.

  [[nodiscard]] bool isUp() const { return status <= NodeStatus::Running; }
  [[nodiscard]] const sim::detail::Handler* handlerOf(const Type* message) const;
};

/// Whose code is running.
struct Context {
  Owner self = kTest;
  Owner allocatesFor = kTest;
  Range stack;          ///< Its own frames.
  Range object;         ///< Its node.
  Owner seesAs = self;  ///< An update of the history may read what its caller may.
};

struct TraceObserver {
  Object callback;
  std::uint32_t declaredAt = 0;
};

struct HistoryVariable {
  std::uintptr_t variable = 0;
  std::uintptr_t value = 0;
  sim::detail::Witness witness = nullptr;
  BlockIndex firstBlock = 0;  ///< Of its initial value.
  BlockIndex endBlock = 0;
};

struct World {
  // Set by the host.
  Chooser* chooser = nullptr;
  Listener* listener = nullptr;
  std::optional<Mode> forcedMode;
  Task current;

  /// Sentences on what an exhaustive search has had to leave out. Never reset.
  std::set<std::string_view> assumptions;
  std::vector<HistoryVariable> historiesBeforeCluster;  ///< Each run starts with them.

  sim::Options options;
  bool exists = false;
  bool inRun = false;
  Duration now{};
  Duration until{};            ///< Where the present `run` ends.
  std::uintptr_t bodyTop = 0;  ///< The stack above it is the body's, which waits in `run`. 0 before that.
  std::uint64_t steps = 0;
  std::uint64_t scheduled = 0;
  std::uint32_t choicesInStep = 0;
  std::uint32_t cutOff = 0;  ///< A bit for each node on the far side of the search's partition.
  std::uint32_t nodesDown = 0;
  std::vector<NodeState> nodes;
  EventQueue queue;
  Ownership ownership;
  Context context;
  std::vector<HistoryVariable> histories;
  bool stepWroteHistory = false;
  std::vector<TraceObserver> observers;
  std::uint32_t observerAt = 0;  ///< Where the running one was declared.
  std::vector<TraceEvent> unobserved;

  [[nodiscard]] bool isTimed() const { return options.mode == Mode::Timed; }
  [[nodiscard]] bool isWatched() const { return listener != nullptr || !observers.empty(); }
  [[nodiscard]] Duration clockOf(int node) const { return isTimed() || node < 0 ? now : nodes[node].clock; }
  [[nodiscard]] std::string_view nameOf(int node) const {
    return node < 0 ? std::string_view("test") : nodes[node].name;
  }
  /// The nodes that can reach each other; empty if all can.
  [[nodiscard]] std::vector<std::vector<int>> sides() const;

  void begin(const sim::Options& declared);
  void schedule(Task task);
  /// Call only if `isWatched`.
  void record(TraceEvent event);
};

World& theWorld();

inline Duration later(Duration moment, Duration delay) {
  return delay > sim::forever - moment ? sim::forever : moment + delay;
}

}  // namespace heddle::simulation
