// Shares the time between the search that was asked for and auxiliary ones.
//
// Depth-first search changes only the end of a schedule, so in a large test it never reaches a shallow bug.
// No one other strategy wins either (Thomson, Donaldson and Betts, TOPC 2016). So a sampler mixes them all,
// and, under a budget, a second search raises a bound on preemptions step by step (Musuvathi and Qadeer, PLDI
// 2007), to have something true to say when the time is up. Neither adds to the exhaustive search's counts.
//
// A bound on preemptions allows only a weaker reduction, so it can cost far more than no bound. Such a search
// therefore shares its time with the full ones, whose end without a violation covers it too.
//
// The state search finishes what has few states, and the graph search what has few traces. Neither can be
// told beforehand, so under `auto` both run, and the first to finish gives the verdict. The state search
// may spend a part of the time that the other is expected to need. Its turns take all of one machine's slots.
// Until the first estimate it has an early turn on a spare one, which counts only if it is then chosen. So
// the verdict and the counts of a short search do not depend on which is quicker.
//
// The state search may offer a fallback that is only `bounded`. That takes its place once both searches have
// had some seconds and the graph search is far from its end. If the fallback hands over, the exact search has
// its place back.
#pragma once

#include "explorer/coordinator/search_state.hpp"

namespace heddle {

struct PortfolioOptions {
  bool enabled = true;
  std::optional<double> budget;  ///< In seconds, for this test.
  Facts facts;                   ///< Those that each search starts with.
  Shard shard;
  bool remembersStates = true;
  bool statesFirst = false;  ///< Nothing else runs until the state search has handed over.
  bool acceptsFallback = false;
};

class Portfolio {
 public:
  /// An auxiliary search's turn on a slot.
  struct Turn {
    SearchState* search;
    double seconds;
    unsigned cores = 1;
    bool isEarly = false;
  };

  Portfolio(TestState& test, PortfolioOptions options, unsigned slots, bool isLocal = false);
  Portfolio(const Portfolio&) = delete;
  Portfolio& operator=(const Portfolio&) = delete;

  /// Call when a slot has worked for `seconds` on any search. The exhaustive one is expected to need
  /// `secondsNeeded` more, and the budget has `secondsLeft`.
  void accrue(double seconds, std::optional<double> secondsNeeded, double secondsLeft);
  /// The auxiliary searches that are owed a turn on this slot, most owed first. Each is begun.
  std::vector<Turn> due(unsigned slot);
  /// Takes time from an auxiliary search's credit, or gives it back.
  void charge(const SearchState& search, double seconds);
  /// How many slots the auxiliary searches may use at once.
  [[nodiscard]] unsigned slots() const;

  /// From now on no auxiliary search runs beside another.
  void keepToOneWorker();

  [[nodiscard]] bool mayRememberStates() const;
  /// Whether the state search now has most of the time.
  [[nodiscard]] bool favoursStates() const;
  /// Whether it ever has. The first estimates come and go, and its head start outlasts them.
  [[nodiscard]] bool hasChosenStates() const { return hasGivenHeadStart_; }
  [[nodiscard]] bool isOwedToStates() const;
  /// The longest that the search may have.
  [[nodiscard]] Turn turnOf(SearchState& search) const;
  /// The state search, begun, if it is to run alone.
  SearchState* exclusive();
  /// How long it is until the state search may have its early turn; infinite if it is to have none.
  [[nodiscard]] double secondsToEarlyTurn() const;
  /// It begins the state search.
  Turn earlyTurn();
  /// Call once the main search has an estimate, or an early turn has come to nothing.
  void endEarlyTurns() { allowsEarlyTurn_ = false; }
  /// The search that runs the first slice alone. It is begun.
  SearchState& leader();
  void noteFallback(const Facts& facts) { fallback_.insert(facts.begin(), facts.end()); }
  /// Call while the state search has no turn. True if it has been replaced, and needs a new worker.
  bool reviseStateSearch(std::optional<double> secondsNeeded);
  /// Call when an auxiliary search has finished.
  void conclude(SearchState& search);
  /// Whether an auxiliary search that has finished makes the main one needless.
  [[nodiscard]] bool covers(const SearchState& search) const;

 private:
  struct Account {
    SearchState& search;
    double share = 0;
    double credit = 0;  ///< In seconds of one slot.
  };

  void setShares(std::optional<double> secondsNeeded, double secondsLeft);
  [[nodiscard]] bool needsFirstSample() const;
  [[nodiscard]] bool mayBound() const;
  [[nodiscard]] bool mayDropBound() const;
  [[nodiscard]] double shareOfStates(std::optional<double> secondsNeeded, double secondsLeft) const;
  void begin(SearchState& search);

  TestState& test_;
  PortfolioOptions options_;
  unsigned slots_;
  unsigned coresForStates_;
  Account sampler_{test_.sampler};
  Account bounded_{test_.bounded};
  Account unbounded_{test_.unbounded};
  Account states_{test_.states};
  std::array<Account*, 4> accounts_{&sampler_, &bounded_, &unbounded_, &states_};
  Facts fallback_;
  std::optional<SearchState> displaced_;  ///< The exact state search, while the fallback has its place.
  double secondsOnStates_ = 0;
  bool hasOneWorker_ = false;
  bool hasGivenHeadStart_ = false;
  bool allowsEarlyTurn_ = true;
};

}  // namespace heddle
