// All that is known about one test's searches. Workers hold nothing that is not here.
#pragma once

#include <array>
#include <vector>

#include "explorer/protocol/protocol.hpp"

namespace heddle {

/// One of `count` equal parts of a search, counted from 1.
struct Shard {
  std::uint32_t index = 1;
  std::uint32_t count = 1;

  bool operator==(const Shard&) const = default;
};

/// A finding, with the settings and facts under which its plan runs.
struct Witness {
  Finding finding;
  Settings settings;
  Facts facts;
  bool byStates = false;
};

struct SearchState {
  Settings settings;
  Facts facts;

  /// Once this is set, `tally` and `pending` together cover the search exactly once.
  bool begun = false;
  Tally tally;
  std::vector<Work> pending;
  std::uint64_t division = 0;  ///< A checksum of the work before it was split among the shards.
  std::string error;           ///< What has ended an auxiliary search.

  /// Adds the counts. False if new facts have voided the search, which is then not begun.
  bool absorb(const reply::Progress& progress);
  [[nodiscard]] Work whole() const;

  [[nodiscard]] bool sampled() const { return settings.strategy != StrategyKind::Exhaustive; }
  [[nodiscard]] bool finished() const { return begun && pending.empty(); }
};

struct TestState {
  SearchState main;  ///< The search that was asked for.
  /// The auxiliary searches of portfolio.hpp, which are not begun until they get a share of the time.
  SearchState sampler;
  SearchState bounded;
  SearchState unbounded;
  SearchState states;  ///< Its progress is in its worker, and is lost with that.
  /// The highest bound on preemptions under which `bounded` has finished, and what that rests on.
  std::optional<std::uint32_t> coveredPreemptions;
  Tally covered;

  std::vector<Witness> witnesses;
  double seconds = 0;
  std::size_t probedSteps = 0;  ///< Of the default schedule, up to a limit.

  /// Adds the counts to `search`, which is one of this test's, and keeps the findings. False as above, or if
  /// that ends it.
  bool absorb(SearchState& search, const reply::Progress& progress);
  [[nodiscard]] request::Explore explore(const SearchState& search, Work work, double seconds,
                                         std::uint64_t executions) const;

  [[nodiscard]] std::array<SearchState*, 5> searches() {
    return {&main, &sampler, &bounded, &unbounded, &states};
  }
  [[nodiscard]] bool endedByFinding() const { return !witnesses.empty() && !main.settings.keepGoing; }
  [[nodiscard]] bool over() const { return endedByFinding() || main.finished(); }
};

/// Some of the parts may be empty. Seeds stay in order.
std::vector<Work> split(const Work& work, std::size_t parts);

}  // namespace heddle
