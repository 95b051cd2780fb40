#include "reductions/graph/dpor.hpp"

#include <algorithm>

namespace heddle {
namespace {

constexpr std::uint32_t kNoStamp = ~std::uint32_t{0};

bool isDeletable(const Event& event) {
  return (event.decision.flags & Decision::kPinned) == 0 && event.decision.variant == 0;
}

}  // namespace

std::uint32_t Dpor::oldestVisible(const Pending& pending) const {
  return std::max(pending.oldestSource, semantics_.model.oldestVisible(graph_, pending));
}

void Dpor::extend(const Pending& pending, Decision& decision, std::optional<EventId> preferred) {
  if (!pending.operation->accessesMemory()) {
    if (pending.operation->kind == OpKind::Choose) branch(pending, decision, 0, 0, std::nullopt);
    return;
  }
  std::uint32_t oldest = oldestVisible(pending);
  if (const EventId last = graph_.last(pending.thread); graph_[last].defers())
    oldest = std::max(oldest, graph_[last - 1].rank);
  branch(pending, decision, oldest, graph_.newest(pending.location), preferred);
}

bool Dpor::resume(const Pending& pending, Decision& decision) {
  decision.flags = 0;
  const std::uint32_t source = decision.source;
  if (source != graph_.newest(pending.location) && source < oldestVisible(pending)) {
    return false;
  }
  if (pending.isBlind && graph_.isAlike(pending.location, source, pending.operation->expected)) return false;
  return branch(pending, decision, source, source, std::nullopt);
}

void Dpor::overtake(const Pending& pending, const Decision& decision) {
  const std::uint32_t newest = graph_.newest(pending.location);
  if (newest == 0) return;
  Decision unused = decision;
  branch(pending, unused, oldestVisible(pending), newest - 1, std::nullopt);
}

bool Dpor::isConsistent(const Pending& pending, const Decision& decision) {
  const Outcome outcome =
      pending.operation->outcome(valueAt(graph_, pending, decision.source), decision.variant);
  return decision.source >= oldestVisible(pending) &&
         fits(graph_, semantics_.model, pending, decision.source, outcome);
}

bool Dpor::branch(const Pending& pending, Decision& decision, std::uint32_t oldest, std::uint32_t newest,
                  std::optional<EventId> preferred) {
  const OpKind kind = pending.operation->kind;
  bool decided = false;
  // Whether the updates that have taken the current source include one that no revisit may delete.
  bool takenForGood = false;
  for (std::uint32_t source = newest + 1; source-- > oldest;) {
    if (kind == OpKind::Update) {
      takenForGood =
          isTaken(graph_, pending.location, source) &&
          (takenForGood || !isDeletable(graph_[graph_.writes(pending.location)[source + 1].event]));
    }
    const bool failsBlindly =
        pending.isBlind && valueAt(graph_, pending, source) != pending.operation->expected;
    if (failsBlindly && source > oldest &&
        graph_.isAlike(pending.location, source, pending.operation->expected)) {
      ++skippedFailures;
      continue;
    }
    forEachVariant(graph_, semantics_, pending, source, [&](std::uint32_t variant, const Outcome& outcome) {
      Decision move;
      move.assign(decision);
      move.source = source;
      move.variant = variant;
      if (pending.isBlind) move.flags = failsBlindly ? Decision::kFailsBlindly : 0;
      if (kind == OpKind::Update && outcome.effect == Effect::Writes && !takenForGood &&
          readFits(pending, source)) {
        offerRevisits(pending, move, source, outcome.written);
      }
      if (!fits(graph_, semantics_.model, pending, source, outcome)) return;
      if (decided &&
          !(preferred && variant == 0 && graph_.writes(pending.location)[source].event == *preferred)) {
        workList_.offer(graph_, move);
        return;
      }
      if (decided) workList_.offer(graph_, decision);
      decision.assign(move);
      decided = true;
    });
  }
  if (kind == OpKind::Store) offerRevisits(pending, decision, 0, pending.operation->operand);
  return decided;
}

bool Dpor::readFits(const Pending& pending, std::uint32_t source) {
  if (source == graph_.newest(pending.location)) return true;
  const Operation readPart{.kind = OpKind::Load, .order = pending.operation->order};
  return semantics_.model.allows(graph_, {pending.thread, pending.location, &readPart}, source, {});
}

// An update goes right after its source. A store may go after any kept write from `oldest` on.
void Dpor::offerRevisits(const Pending& pending, Decision write, std::uint32_t oldest, Value written) {
  const bool updates = pending.operation->kind == OpKind::Update;
  const auto writes = graph_.writes(pending.location);
  Clock prefix = graph_.porf(graph_.last(pending.thread));
  if (updates && !graph_.contains(prefix, writes[oldest].event)) {
    prefix_.resize(graph_.width());
    graph_.copyClock(prefix_.data(), prefix);
    graph_.joinClock(prefix_.data(), graph_.porf(writes[oldest].event));
    prefix = Clock(prefix_.data());
  }
  // A revisit has to delete the update that has taken the source.
  const std::uint32_t highestStamp = updates && isTaken(graph_, pending.location, oldest)
                                         ? graph_[writes[oldest + 1].event].decision.stamp
                                         : kNoStamp;
  if (!findRevisitableReads(pending.location, prefix, highestStamp)) return;
  if (!updates) {
    const Clock before = graph_.happensBefore(graph_.last(pending.thread));
    for (oldest = graph_.newest(pending.location); !graph_.contains(before, writes[oldest].event);) --oldest;
  }

  for (const EventId read : reads_) {
    if (updates && graph_[read].failsBlindly() && written != graph_.expected(read) &&
        writes[oldest].value != graph_.expected(read)) {
      ++skippedFailures;
      continue;
    }
    const std::uint32_t stamp = graph_[read].decision.stamp;
    const auto deleted = [&](EventId id) {
      return graph_[id].decision.stamp >= stamp && !graph_.contains(prefix, id);
    };
    WorkList::Revisit revisit{.read = read, .firstDeleted = read, .kept = prefix};
    for (EventId id = read - 1; graph_[id].highestStamp >= stamp; --id) {
      if (deleted(id) && graph_[id].kind != OpKind::End) revisit.firstDeleted = id;
    }
    std::uint32_t newestKept = graph_.newest(pending.location);
    while (deleted(writes[newestKept].event)) --newestKept;

    // Coherence bars the read from any write older than one that happens before it.
    const Clock beforeRead = graph_.happensBefore(graph_[read].previous);
    for (std::uint32_t source = newestKept + 1; source-- > oldest;) {
      revisit.tentative = source != newestKept;
      if ((!updates || source == oldest) &&
          !(revisit.tentative && isTaken(graph_, pending.location, source))) {
        write.source = source;
        workList_.offer(graph_, write, revisit);
      }
      if (graph_.contains(beforeRead, writes[source].event)) break;
    }
  }
}

// A read may be revisited only if it, and all that the revisit deletes, were added maximally. That makes
// each graph reachable in one way.
bool Dpor::findRevisitableReads(LocationId location, Clock prefix, std::uint32_t highestStamp) {
  reads_.clear();
  std::uint32_t lowestStamp = kNoStamp;
  const auto writes = graph_.writes(location);
  if (lowestStampsAfter_.size() < writes.size()) lowestStampsAfter_.resize(2 * writes.size());
  std::uint32_t rank = graph_.newest(location);
  // What `isMaximal` says of an access of this location. The prefix has no write after that of `rank`.
  const auto isMaximalHere = [&](EventId id) {
    const Event& event = graph_[id];
    const std::uint32_t own = graph_.reach(id);
    return isDeletable(event) && own >= rank && lowestStampsAfter_[own] >= event.decision.stamp;
  };
  const auto takeReadersOf = [&](const Write& write) {
    for (EventId reader = write.latestReader; reader != 0; reader = graph_[reader].earlierReader) {
      if (graph_[reader].decision.stamp > highestStamp || graph_.contains(prefix, reader) ||
          !isMaximalHere(reader))
        continue;
      reads_.push_back(reader);
      lowestStamp = std::min(lowestStamp, graph_[reader].decision.stamp);
    }
  };
  for (std::uint32_t lowestAfter = kNoStamp;; --rank) {
    lowestStampsAfter_[rank] = lowestAfter;
    takeReadersOf(writes[rank]);
    if (graph_.contains(prefix, writes[rank].event)) break;
    lowestAfter = std::min(lowestAfter, graph_[writes[rank].event].decision.stamp);
  }
  for (std::uint32_t older = rank; graph_.hasBlindFailures() && graph_[writes[older].event].reads;)
    takeReadersOf(writes[--older]);
  if (reads_.empty()) return false;

  std::uint32_t barrier = lowestStamp;
  for (EventId id = graph_.size(); graph_[id].highestStamp > barrier; --id) {
    const Event& event = graph_[id];
    if (event.decision.stamp <= barrier || graph_.contains(prefix, id)) continue;
    const bool isHere = event.location == location && (event.reads || event.writes);
    if (!(isHere ? isMaximalHere(id) : isMaximal(id, prefix))) barrier = event.decision.stamp;
  }
  std::erase_if(reads_, [&](EventId read) { return graph_[read].decision.stamp < barrier; });
  return !reads_.empty();
}

// A read whose source was added later is not tested here: that source is pinned, so it must be kept.
bool Dpor::isMaximal(EventId id, Clock prefix) const {
  const Event& event = graph_[id];
  if (!isDeletable(event)) return false;
  if (!event.reads && !event.writes) return true;
  const auto later = graph_.writes(event.location).subspan(graph_.reach(id) + 1);
  return std::none_of(later.begin(), later.end(), [&](const Write& write) {
    return graph_[write.event].decision.stamp < event.decision.stamp || graph_.contains(prefix, write.event);
  });
}

}  // namespace heddle
