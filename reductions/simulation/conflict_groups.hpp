// Sets of nodes that have nothing to do with each other, as far as the search has seen.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "runtime/vocabulary/simulation.hpp"

namespace heddle::simulation {

/// Two nodes are in one group if one sends to the other, or if each is read by rules or writes the history.
/// The search starts with every node apart, and starts again whenever it sees otherwise. It can't miss that:
/// the first step that joins two groups is reached by steps that respect them.
class ConflictGroups {
 public:
  explicit ConflictGroups(const Facts& facts = {}) : facts_(facts), isWhole_(facts.contains(kWhole)) {
    for (const std::string& fact : facts) {
      const std::size_t plus = fact.find('+');
      if (plus != std::string::npos) merge(std::stoi(fact), std::stoi(fact.substr(plus + 1)));
    }
  }

  [[nodiscard]] const Facts& facts() const { return facts_; }
  [[nodiscard]] int of(int node) const {
    const int member = node - kHistory;
    return isWhole_ ? 0 : member < std::ssize(groups_) ? groups_[member] : member;
  }

  void join(int one, int other) {
    if (of(one) == of(other)) return;
    facts_.insert(std::to_string(one) + '+' + std::to_string(other));
    merge(one, other);
  }

  /// For a step that ends the run, and so disables the steps of every node.
  void joinAll() {
    facts_.insert(kWhole);
    isWhole_ = true;
  }

 private:
  static constexpr const char* kWhole = "whole";

  void merge(int one, int other) {
    one -= kHistory;
    other -= kHistory;
    while (std::ssize(groups_) <= std::max(one, other)) groups_.push_back(static_cast<int>(groups_.size()));
    const int absorbed = groups_[other];
    const int kept = groups_[one];
    for (int& group : groups_) group = group == absorbed ? kept : group;
  }

  Facts facts_;
  bool isWhole_;
  std::vector<int> groups_;  ///< From `kHistory` on.
};

}  // namespace heddle::simulation
