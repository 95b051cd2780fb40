#include "reductions/states/contention.hpp"

#include "reductions/states/analysis/hazards.hpp"

namespace heddle::states {
namespace {

/// Of the earlier accesses to the location.
constexpr int kMostLookedAt = 12;

}  // namespace

// One that there is no room to tell of is found again by the analysis.
void Contention::add(Site site) {
  if (site == 0 || !sites_.insert(site).second || !news_) return;
  try {
    std::atomic_ref((*news_)[news_->extend(1)]).store(site, std::memory_order_relaxed);
  } catch (const OutOfRoom&) {
  }
}

void Contention::readNews() {
  for (; newsRead_ < news_->size(); ++newsRead_) {
    const Site site = std::atomic_ref((*news_)[newsRead_]).load(std::memory_order_relaxed);
    if (site == 0) return;
    sites_.insert(site);
  }
}

void Contention::share(bool shares) {
  catchUp();
  news_.reset();
  newsRead_ = 0;
  if (shares) news_.emplace(sharing_).makeRoom();
  sharing_.isActive = shares;
}

void Contention::noteEvent(const Execution& execution, const Operation& operation, Site eagerSite,
                           bool commutes) {
  const Trail& trail = execution.trail();
  const Graph& graph = trail.graph;
  const Event& event = graph[graph.size()];
  if (graph.size() >= events_.size()) events_.resize(2 * graph.size());
  events_[graph.size()] = {eagerSite, commutes};
  if (!operation.accessesMemory()) return;

  const Clock known = graph.porf(event.previous);
  int budget = kMostLookedAt;
  const auto check = [&](EventId earlier) {
    --budget;
    const Ran& ran = events_[earlier];
    if (ran.eagerSite != 0 && earlier != graph.size() && !graph.contains(known, earlier) &&
        contends({graph[earlier].writes, ran.commutes, trail.details[earlier].read}, operation,
                 {event.writes, commutes}))
      add(ran.eagerSite);
  };
  for (const Write* write = &graph.writes(event.location)[event.decision.source]; budget > 0; --write) {
    for (EventId reader = write->latestReader; event.writes && reader != 0 && budget > 0;
         reader = graph[reader].earlierReader)
      check(reader);
    if (graph.contains(known, write->event)) return;
    check(write->event);
  }
}

}  // namespace heddle::states
