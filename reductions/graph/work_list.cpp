#include "reductions/graph/work_list.hpp"

#include <algorithm>
#include <utility>

namespace heddle {

void WorkList::start(const Plan& plan) {
  const auto differs = std::mismatch(plan.begin(), plan.end(), plan_.begin(), plan_.end()).first;
  unchanged_ = std::min(unchanged_, static_cast<EventId>(differs - plan.begin()));
  plan_ = plan;
  eras_.clear();
  saved_.clear();
}

EventId WorkList::takeUnchanged() { return std::exchange(unchanged_, ~EventId{0}); }

void WorkList::offer(const Graph& graph, const Decision& decision) {
  const std::uint32_t clockEnd = alternatives_.empty() ? 0 : alternatives_.back().clockEnd;
  Alternative& alternative = alternatives_.emplace_back();
  alternative.decision.assign(decision);
  alternative.at = graph.size();
  alternative.era = static_cast<std::uint32_t>(eras_.size());
  alternative.clockEnd = clockEnd;
}

void WorkList::offer(const Graph& graph, const Decision& write, const Revisit& revisit) {
  offer(graph, write);
  Alternative& alternative = alternatives_.back();
  if (clocks_.size() < alternative.clockEnd + graph.threads())
    clocks_.resize(2 * (alternative.clockEnd + graph.threads()));
  graph.spellClock(&clocks_[alternative.clockEnd], revisit.kept);
  alternative.clockEnd += graph.threads();
  alternative.read = revisit.read;
  alternative.firstDeleted = revisit.firstDeleted;
  alternative.threadsBefore = graph[revisit.firstDeleted - 1].threads;
  alternative.threads = graph.threads();
  alternative.tentative = revisit.tentative;
}

bool WorkList::advance() {
  if (alternatives_.empty()) return false;
  const Alternative alternative = alternatives_.back();
  alternatives_.pop_back();
  returnTo(alternative.era);
  plan_.resize(alternative.at);
  unchanged_ = std::min(unchanged_, alternative.at);
  if (alternative.read == 0) {
    plan_.push_back(alternative.decision);
  } else {
    revisit(alternative);
  }
  return true;
}

void WorkList::returnTo(std::uint32_t era) {
  for (; eras_.size() > era; eras_.pop_back()) {
    const Era& latest = eras_.back();
    plan_.resize(latest.from);
    plan_.insert(plan_.end(), saved_.begin() + latest.saved, saved_.end());
    saved_.resize(latest.saved);
    unchanged_ = std::min(unchanged_, latest.from);
  }
}

// Deleted writes are the newest of their locations, so each kept decision's `source` stays right.
// A thread's end has no choice and touches nothing, so it counts as part of the event before it. Otherwise
// each later run would have to add it again.
void WorkList::revisit(const Alternative& alternative) {
  const EventId from = alternative.firstDeleted - 1;
  const EventId* kept = &clocks_[alternative.clockEnd - alternative.threads];
  Decision read = plan_[alternative.read - 1];
  eras_.push_back({from, static_cast<std::uint32_t>(saved_.size())});
  saved_.insert(saved_.end(), plan_.begin() + from, plan_.end());
  unchanged_ = std::min(unchanged_, from);

  renumbered_.clear();
  isCut_.assign(alternative.threads, 0);
  ThreadId nextThread = alternative.threadsBefore;
  const auto renumber = [&](Decision& decision) {
    if (decision.thread >= alternative.threadsBefore) {
      decision.thread = renumbered_[decision.thread - alternative.threadsBefore];
    }
  };
  EventId size = from;
  for (EventId index = from; index < alternative.at; ++index) {
    Decision decision = plan_[index];
    const bool keep = decision.stamp < read.stamp || index < kept[decision.thread] ||
                      ((decision.flags & Decision::kEnds) != 0 && isCut_[decision.thread] == 0);
    isCut_[decision.thread] = keep ? 0 : 1;
    if ((decision.flags & Decision::kSpawns) != 0) renumbered_.push_back(keep ? nextThread++ : kNoThread);
    if (!keep) continue;
    renumber(decision);
    plan_[size++].assign(decision);
  }
  plan_.resize(size);

  Decision write = alternative.decision;
  write.flags = Decision::kPinned | (alternative.tentative ? Decision::kTentative : 0);
  read.flags = Decision::kRevisited;
  read.source = write.source + 1;
  renumber(write);
  renumber(read);
  plan_.emplace_back().assign(write);
  plan_.emplace_back().assign(read);
}

Frontier WorkList::drain() {
  Frontier frontier;
  EventId unchanged = takeUnchanged();
  while (advance()) {
    unchanged = std::min(unchanged, unchanged_);
    frontier.add(plan_, takeUnchanged());
  }
  unchanged_ = unchanged;
  return frontier;
}

void WorkList::retract(EventId size) {
  while (!alternatives_.empty() && alternatives_.back().era == eras_.size() &&
         alternatives_.back().at >= size) {
    alternatives_.pop_back();
  }
  plan_.resize(size);
}

}  // namespace heddle
