#include "reductions/states/old_values.hpp"

#include <algorithm>

namespace heddle::states {
namespace {

/// At a lock or a semaphore. Its thread learns only whether it has failed.
bool isAttempt(const Operation& operation) {
  return !operation.fresh && (operation.action == Action::Lock || operation.action == Action::LockShared ||
                              operation.action == Action::Acquire);
}

Value operandOfAttempt(const Operation& operation) { return isAttempt(operation) ? operation.operand : 0; }

Value appearance(const Operation& operation, Value value) {
  return isAttempt(operation) ? Value{operation.outcome(value, 0).effect == Effect::Reads} : value;
}

struct OldValue {
  Value appearance;
  std::uint32_t rank;
};

/// Each with its newest write, which is the likeliest to be visible.
const std::vector<OldValue>& oldValuesAt(const Graph& graph, LocationId location,
                                         const Operation& operation) {
  static std::vector<OldValue> values;
  values.clear();
  for (std::uint32_t rank = graph.newest(location); rank-- > 0;) {
    const Value seen = appearance(operation, graph.writes(location)[rank].value);
    const bool isOfUse = seen != 0 || !isAttempt(operation);
    if (isOfUse && std::ranges::find(values, seen, &OldValue::appearance) == values.end())
      values.push_back({seen, rank});
  }
  return values;
}

}  // namespace

bool OldValues::addReader(const Label& read) {
  const Reader reader{read.thread, read.site, operandOfAttempt(read.operation)};
  return readers_[read.location].try_emplace(reader, read.operation).second;
}

void OldValues::addMoves(Execution& execution, const ThreadView& thread, Site site,
                         std::vector<Decision>& moves) const {
  const Pending pending = execution.pending(thread);
  const Operation& operation = *pending.operation;
  if (!operation.accessesMemory() || operation.blocking) return;
  const auto readers = readers_.find(pending.location);
  if (readers == readers_.end() || !readers->second.contains({thread.id, site, operandOfAttempt(operation)}))
    return;
  Decision decision = execution.newest(pending);
  for (const OldValue& old : oldValuesAt(execution.graph(), pending.location, operation)) {
    decision.source = old.rank;
    forEachVariant(execution.graph(), execution.semantics(), pending, old.rank,
                   [&](std::uint32_t variant, const Outcome& outcome) {
                     decision.variant = variant;
                     if (outcome.effect == Effect::Reads) moves.push_back(decision);
                   });
  }
}

void OldValues::addTo(const Execution& execution, Fingerprint& print) const {
  const Graph& graph = execution.trail().graph;
  for (const auto& [location, readers] : readers_) {
    if (location >= graph.locations() || execution.program().isFreed(location)) continue;
    std::uint64_t list = 0;
    bool hasValues = false;
    for (const auto& [reader, operation] : readers) {
      if (!isAttempt(operation) && std::exchange(hasValues, true)) continue;
      const Fingerprint owner = Fingerprint().add(location).add(++list);
      for (const OldValue& old : oldValuesAt(graph, location, operation))
        print.include(Fingerprint(owner).add(old.appearance));
    }
  }
}

std::optional<std::uint32_t> OldValues::sourceOf(const Graph& graph, const Label& read) {
  const std::vector<OldValue>& values = oldValuesAt(graph, read.location, read.operation);
  const auto same = std::ranges::find(values, appearance(read.operation, read.found), &OldValue::appearance);
  return same == values.end() ? std::nullopt : std::optional(same->rank);
}

}  // namespace heddle::states
