// All that is known about one test's search. Workers hold nothing that is not here.
#pragma once

#include <vector>

#include "explorer/protocol/protocol.hpp"

namespace heddle {

/// One of `count` equal parts of a search, counted from 1.
struct Shard {
  std::uint32_t index = 1;
  std::uint32_t count = 1;

  bool operator==(const Shard&) const = default;
};

/// A finding, with the facts under which its plan runs.
struct Suspect {
  Finding finding;
  Facts facts;
};

/// What makes two findings or violations one and the same.
template <typename One, typename Other>
bool sameFault(const One& one, const Other& other) {
  return one.kind == other.kind && one.where.line == other.where.line && one.where.file == other.where.file;
}

struct SearchState {
  Settings settings;
  Facts facts;
  std::vector<Suspect> suspects;
  double seconds = 0;

  /// Once this is set, `tally` and `pending` together cover the search exactly once.
  bool begun = false;
  Tally tally;
  std::vector<Work> pending;
  std::uint64_t division = 0;  ///< A checksum of the work before it was dealt to the shards.

  /// Adds all but the rest of the work. False if new facts have voided the search, which is then not begun.
  bool absorb(const reply::Progress& progress);
  [[nodiscard]] request::Explore explore(Work work, double seconds, std::uint64_t executions) const;

  [[nodiscard]] bool sampled() const { return settings.strategy != StrategyKind::Exhaustive; }
  [[nodiscard]] bool endedByFinding() const { return !suspects.empty() && !settings.keepGoing; }
  [[nodiscard]] bool over() const { return endedByFinding() || (begun && pending.empty()); }
};

/// Splits work into `hands` parts, some of which may be empty. Seeds stay in order.
std::vector<Work> deal(const Work& work, std::size_t hands);

}  // namespace heddle
