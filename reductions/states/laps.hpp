// Finds the state on the present path that a new one is taken for: the start of a lap that has only advanced
// views or time. exploration.hpp and known_times.hpp say why that loses nothing.
#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "reductions/fingerprint_map.hpp"
#include "reductions/states/state_graph.hpp"

namespace heddle::states {

class Laps {
 public:
  struct Stop {
    StateId state = 0;
    Fingerprint program;         ///< The state without its views and time. Set only if there are views.
    bool followsMessage = true;  ///< The transition to it has done more to the views than advance them.
  };

  explicit Laps(const StateGraph& graph) : graph_(graph) {}

  /// Makes the path the one by which the state was first reached.
  void startAt(StateId state, bool followsTime) {
    path_.clear();
    if (!followsTime) return;
    std::vector<StateId> earlier;
    while (state != StateGraph::kRoot) earlier.push_back(state = graph_[state].parent.target);
    std::for_each(earlier.rbegin(), earlier.rend(), [&](StateId each) { push({each}); });
  }
  void push(const Stop& stop) {
    if (graph_[stop.state].time != 0) depths_.put(graph_.timelessKeyOf(stop.state), path_.size());
    path_.push_back(stop);
  }
  void pop() { path_.pop_back(); }

  [[nodiscard]] std::optional<StateId> startOfViews(const Fingerprint& program, bool followsMessage) const {
    const std::size_t oldest = path_.size() - std::min(path_.size(), kLongestLap);
    for (std::size_t index = path_.size(); !followsMessage && index-- > oldest;) {
      if (path_[index].program == program) return path_[index].state;
      followsMessage = path_[index].followsMessage;
    }
    return std::nullopt;
  }

  [[nodiscard]] std::optional<StateId> startOfTime(const Fingerprint& timeless) const {
    const std::uint64_t* depth = depths_.find(timeless);
    if (depth == nullptr || *depth >= path_.size()) return std::nullopt;
    const StateId start = path_[*depth].state;
    return graph_.timelessKeyOf(start) == timeless ? std::optional(start) : std::nullopt;
  }

 private:
  /// In transitions. A longer lap costs its states once for each view.
  static constexpr std::size_t kLongestLap = 64;
  static constexpr std::size_t kDepthSlots = 1 << 18;

  const StateGraph& graph_;
  std::vector<Stop> path_;
  FingerprintMap depths_{
      kDepthSlots};  ///< Where on the path each last was. One that is forgotten costs a lap.
};

}  // namespace heddle::states
