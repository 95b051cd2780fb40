// The strongly connected components of a state graph (Tarjan, 1972).
#pragma once

#include "reductions/states/analysis/large_vector.hpp"
#include "reductions/states/state_graph.hpp"

namespace heddle::states {

/// Of the states that the root reaches. Each edge that is followed leads to the same component or a later
/// one.
class Components {
 public:
  static constexpr std::uint32_t kUnreached = ~std::uint32_t{0};

  explicit Components(const StateGraph& graph);
  /// Of the states in `all`, along the transitions that are not `ignored`.
  Components(const StateGraph& graph, const Components& all, const std::vector<bool>& ignored);

  [[nodiscard]] std::uint32_t size() const { return static_cast<std::uint32_t>(bounds_.size() - 1); }
  [[nodiscard]] std::span<const StateId> operator[](std::uint32_t component) const {
    const std::uint32_t index = size() - 1 - component;
    return {members_.data() + bounds_[index], members_.data() + bounds_[index + 1]};
  }
  [[nodiscard]] std::uint32_t of(StateId state) const { return size() - 1 - finished_[state]; }
  [[nodiscard]] std::span<const StateId> states() const { return members_; }

 private:
  void search(const StateGraph& graph, std::span<const StateId> roots, const std::vector<bool>& ignored);

  // In the order in which the search finishes them, which is the reverse.
  LargeVector<StateId> members_;
  LargeVector<std::uint32_t> bounds_{0};
  LargeVector<std::uint32_t> finished_;
};

/// Calls `visit(state, revisit)` for each state of the component, and again for each of them for which
/// `revisit(state)` has been called since. That ignores the states of other components.
template <typename Visit>
void iterateToFixedPoint(const Components& components, std::uint32_t component, std::vector<bool>& isQueued,
                         Visit visit) {
  std::vector<StateId> again;
  const auto revisit = [&](StateId state) {
    if (components.of(state) != component || isQueued[state]) return;
    isQueued[state] = true;
    again.push_back(state);
  };
  const auto visitAll = [&](std::span<const StateId> states) {
    for (const StateId state : states) {
      isQueued[state] = false;
      visit(state, revisit);
    }
  };
  for (const StateId state : components[component]) isQueued[state] = true;
  visitAll(components[component]);
  while (!again.empty()) visitAll(std::exchange(again, {}));
}

}  // namespace heddle::states
