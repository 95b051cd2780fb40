// The state search's partial-order reduction: a step runs eagerly, with no other thread tried before it,
// unless its site is known to be contended.
//
// Lemma (eager-steps): suppose that on no path of the finished graph a thread comes to an operation that
// `contends` with an eager one of which it does not know through porf. Then each eager step is a persistent
// set (Godefroid, 1996): take the shortest run of other threads that leads from such a step's state to a
// conflict. The graph has that run too, after the step and up to commuting, or else a shorter one would
// exist. This makes unlocks, wake-ups, and all that a lock guards or that no other thread can reach yet, part
// of their neighbours' transitions (Lipton, 1975), with no rule for any of them.
//
// Lemma (commuting-updates): two additions whose results are dead leave one state in either order. Their
// order does decide who learns what, so the analysis takes it that such an addition learns nothing, which
// holds in every order. If that leaves a race in doubt, the search starts again without this.
//
// The search assumes the premise, checks it at the end with `eagernessHazards`, and redoes the transitions of
// the sites that broke it. This class only notices most of those sooner, on the path at hand.
#pragma once

#include <boost/container/flat_set.hpp>

#include "reductions/execution.hpp"
#include "reductions/states/state_graph.hpp"

namespace heddle::states {

class Contention {
 public:
  [[nodiscard]] bool contains(Site site) const { return sites_.contains(site); }
  void add(Site site);
  [[nodiscard]] std::size_t size() const { return sites_.size(); }

  /// While it is shared, `catchUp` adds what other processes have found.
  void share(bool shares);
  void catchUp() {
    if (news_ && newsRead_ != news_->size()) readNews();
  }

  /// Call after each event, with the operation that it did and its step's site if that was eager.
  void noteEvent(const Execution& execution, const Operation& operation, Site eagerSite, bool commutes);

 private:
  struct Ran {
    Site eagerSite;
    bool commutes;
  };

  void readNews();

  boost::container::flat_set<Site> sites_;
  Sharing sharing_{.isPossible = true};
  std::optional<SharedArray<Site>> news_;
  std::uint32_t newsRead_ = 0;
  std::vector<Ran> events_;
};

}  // namespace heddle::states
