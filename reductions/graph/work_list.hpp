// The depth-first stack of a search: the current plan, and the alternatives to it that remain.
#pragma once

#include <algorithm>
#include <vector>

#include "reductions/graph/graph.hpp"
#include "reductions/graph/plan.hpp"

namespace heddle {

/// Its size is polynomial in the length of one execution, however many there are.
class WorkList {
 public:
  /// A write that changes the source of an earlier read, and deletes what came after that read.
  struct Revisit {
    EventId read = 0;
    EventId firstDeleted = 0;  ///< The read itself counts as deleted.
    Clock kept;                ///< The write's causal prefix.
    bool tentative = false;
  };

  /// Replaces the plan. No alternative may remain.
  void start(const Plan& plan);
  /// Makes the latest alternative the plan. False if there is none.
  bool advance();
  /// Removes all alternatives, as plans.
  Frontier drain();

  [[nodiscard]] Plan& plan() { return plan_; }
  /// How many leading decisions have stayed the same since the last call.
  EventId takeUnchanged();

  /// Each offers an alternative for the graph's next event.
  void offer(const Graph& graph, const Decision& decision);
  void offer(const Graph& graph, const Decision& write, const Revisit& revisit);

  /// Forgets the decisions from `size` on, and the alternatives to them.
  void retract(EventId size);

  [[nodiscard]] std::size_t alternatives() const { return alternatives_.size(); }
  /// Of the alternatives from `first` on, none of which may be a revisit, forgets those that match.
  template <typename Predicate>
  void dropFrom(std::size_t first, Predicate matches) {
    const auto kept =
        std::remove_if(alternatives_.begin() + static_cast<std::ptrdiff_t>(first), alternatives_.end(),
                       [&](const Alternative& each) { return matches(each.decision); });
    alternatives_.erase(kept, alternatives_.end());
  }
  /// Of the alternatives to the plan's last decision, forgets those that match and are no revisits.
  template <typename Predicate>
  void dropSiblings(Predicate matches) {
    auto first = alternatives_.end();
    while (first != alternatives_.begin() && first[-1].era == eras_.size() &&
           first[-1].at + 1 == plan_.size())
      --first;
    const auto isDropped = [&](const Alternative& each) { return each.read == 0 && matches(each.decision); };
    alternatives_.erase(std::remove_if(first, alternatives_.end(), isDropped), alternatives_.end());
  }
  void clear() { alternatives_.clear(); }

 private:
  struct Alternative {
    Decision decision;
    EventId at;
    std::uint32_t era;       ///< How many revisits led to the plan that it extends.
    std::uint32_t clockEnd;  ///< Its clock, if it has one, ends here in `clocks_`.
    EventId read;            ///< 0 unless it is a revisit.
    EventId firstDeleted;
    ThreadId threadsBefore;  ///< At `firstDeleted`.
    ThreadId threads;
    bool tentative;
  };
  /// The decisions that a revisit replaced.
  struct Era {
    EventId from;
    std::uint32_t saved;
  };

  void returnTo(std::uint32_t era);
  void revisit(const Alternative& alternative);

  Plan plan_;
  EventId unchanged_ = 0;
  std::vector<Alternative> alternatives_;
  std::vector<EventId> clocks_;
  std::vector<Era> eras_;
  Plan saved_;
  std::vector<ThreadId> renumbered_;
  std::vector<std::uint8_t> isCut_;  ///< By thread: whether the revisit deletes an event of it.
};

}  // namespace heddle
