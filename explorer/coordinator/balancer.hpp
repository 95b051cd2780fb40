// Keeps every worker busy until the work runs out.
#pragma once

#include <map>
#include <set>

#include "explorer/coordinator/estimator.hpp"
#include "explorer/coordinator/portfolio.hpp"
#include "explorer/coordinator/workers/pool.hpp"

namespace heddle {

/// A worker replies with all that it has not explored, and that is split among the idle ones. Work that is
/// leased to a slot stays pending until its reply has come, so the state can be saved at any moment.
class Balancer {
 public:
  /// Uses the pool's first `slots` slots.
  Balancer(Pool& pool, TestState& test, const PortfolioOptions& portfolio, unsigned slots);

  /// Hands out work and takes at most one response. The main search must be begun, and the test not over.
  void advance(const Stop& stop);
  /// Takes back the work that is out, until `stop`.
  void drain(const Stop& stop);
  /// Estimates the work that is left, if there is time.
  void estimateRest(const Stop& stop);
  /// Kills the workers that owe a response. Their work stays pending.
  void abandon();
  /// From now on one worker runs at a time, and never after another has started. No work may be out.
  void keepToOneWorker();
  /// Voids all that has been found.
  void startAgain();

  [[nodiscard]] std::optional<double> estimatedExecutions() const;
  [[nodiscard]] std::vector<BranchPoint> branchPoints() const { return estimator_.branchPoints(); }
  [[nodiscard]] Savings savings() const { return estimator_.savings(); }
  [[nodiscard]] unsigned slots() const { return static_cast<unsigned>(slots_.size()); }
  [[nodiscard]] unsigned slotsUsed() const { return static_cast<unsigned>(slotsUsed_.size()); }

 private:
  enum class Task : std::uint8_t { kNone, kMain, kAuxiliary, kEstimate };
  struct Slot {
    Task task = Task::kNone;
    SearchState* search = nullptr;
    double started = 0;
    double allowed = 0;      ///< The seconds that the request may take.
    double interrupted = 0;  ///< When it was given work, or last asked to hand it back.
    unsigned cores = 1;      ///< With its worker's helpers. While there are any, no other slot gets work.
    bool isEarly = false;
  };
  /// Goes with the element of a search's `pending` that has the same index.
  struct Lease {
    std::optional<unsigned> slot;
    bool killedAWorker = false;
  };

  void reviseStateSearch();
  void settleEarlyTurn();
  void dropEarlyTurn();
  void handOut();
  [[nodiscard]] bool hasHelpers() const;
  [[nodiscard]] bool wantsEstimate() const;
  bool lease(unsigned slot, const Portfolio::Turn& turn, std::uint64_t executions);
  void requestEstimate(unsigned slot, bool last);
  void reclaim(Task task, std::size_t count);
  void endOverdueTurns();
  /// Frees the slot, and returns the index of the work that it held, if any.
  std::optional<std::size_t> release(unsigned slot);
  void cancel(const SearchState& search);
  void take(Response response);
  void takeProgress(SearchState& search, std::size_t index, const reply::Progress& progress);
  /// By the main search, at its present share of the time.
  [[nodiscard]] std::optional<double> secondsNeeded() const {
    return secondsNeededAfter(test_.seconds - countedFrom_);
  }
  /// If it had every slot.
  [[nodiscard]] std::optional<double> secondsNeededAlone() const {
    return secondsNeededAfter(slotSecondsOnMain_ / slots());
  }
  [[nodiscard]] std::optional<double> secondsNeededAfter(double secondsSpent) const;
  [[nodiscard]] std::size_t count(Task task) const;

  Pool& pool_;
  TestState& test_;
  Portfolio portfolio_;
  std::vector<Slot> slots_;
  std::map<const SearchState*, std::vector<Lease>> leases_;
  std::set<unsigned> slotsUsed_;
  Estimator estimator_;
  double begunAt_ = test_.seconds;  ///< On the test's clock, when the main search last started or resumed.
  double countedFrom_ = 0;          ///< Likewise, when its count of executions was last 0.
  double slotSecondsOnMain_ = test_.seconds * slots();  ///< Since then. Those before a resumption all count.
  double secondsLeft_ = 0;
  bool alone_ = true;  ///< Until the leading search's first reply.
};

}  // namespace heddle
