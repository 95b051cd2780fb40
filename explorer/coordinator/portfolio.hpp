// Shares the time between the exhaustive search and two auxiliary ones.
//
// Depth-first search changes only the end of a schedule, so in a large test it never reaches a shallow bug.
// No one other strategy wins either (Thomson, Donaldson and Betts, TOPC 2016). So a sampler mixes them all,
// and, under a budget, a second search raises a bound on preemptions step by step (Musuvathi and Qadeer, PLDI
// 2007), to have something true to say when the time is up. Neither adds to the exhaustive search's counts.
#pragma once

#include "explorer/coordinator/search_state.hpp"

namespace heddle {

struct PortfolioOptions {
  bool enabled = true;
  std::optional<double> budget;  ///< In seconds, for this test.
  Facts facts;                   ///< Those that each search starts with.
  Shard shard;
};

class Portfolio {
 public:
  /// An auxiliary search's turn on a slot.
  struct Turn {
    SearchState* search;
    double seconds;
  };

  Portfolio(TestState& test, PortfolioOptions options, unsigned slots);

  /// Call when a slot has worked for `seconds` on any search. The exhaustive one is expected to need
  /// `secondsNeeded` more, and the budget has `secondsLeft`.
  void accrue(double seconds, std::optional<double> secondsNeeded, double secondsLeft);
  /// The auxiliary searches that are owed a turn on this slot, most owed first. Each is begun.
  std::vector<Turn> due(unsigned slot);
  /// Takes time from an auxiliary search's credit, or gives it back.
  void charge(const SearchState& search, double seconds);
  /// How many slots the auxiliary searches may use at once.
  [[nodiscard]] unsigned slots() const;

  /// Call when the bounded search has finished. The next one has a higher bound.
  void raiseBound();

 private:
  struct Account {
    double share = 0;
    double credit = 0;  ///< In seconds of one slot.
  };

  void setShares(std::optional<double> secondsNeeded, double secondsLeft);
  [[nodiscard]] bool mayBound() const;
  void begin(SearchState& search);

  TestState& test_;
  PortfolioOptions options_;
  unsigned slots_;
  Account sampler_;
  Account bounded_;
};

}  // namespace heddle
