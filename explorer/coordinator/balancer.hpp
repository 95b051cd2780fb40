// Keeps every worker busy until the work runs out.
#pragma once

#include <set>

#include "explorer/coordinator/estimator.hpp"
#include "explorer/coordinator/pool.hpp"
#include "explorer/coordinator/search_state.hpp"

namespace heddle {

/// A worker answers with all that it has not explored, and that is dealt out among the idle ones. Work that
/// is out stays in `state.pending` until it is answered for, so the state can be saved at any moment.
class Balancer {
 public:
  /// Uses the pool's first `seats` seats.
  Balancer(Pool& pool, SearchState& state, unsigned seats);

  /// Hands out work and takes at most one answer. The search must be begun and not over.
  void advance();
  /// Takes back what is out, and samples what is left.
  void windDown();
  /// Kills the workers that owe an answer. Their work stays pending.
  void abandon();

  [[nodiscard]] std::optional<double> estimatedExecutions() const;
  [[nodiscard]] std::vector<BranchPoint> branchPoints() const { return estimator_.branchPoints(); }
  [[nodiscard]] unsigned seatsUsed() const { return static_cast<unsigned>(seatsUsed_.size()); }

 private:
  enum class Task : std::uint8_t { kNone, kExploring, kSampling };
  struct Seat {
    Task task = Task::kNone;
    double disturbed = 0;  ///< When it was given work, or last asked to hand it back.
  };
  /// Goes with the element of `state.pending` that has the same index.
  struct Custody {
    std::optional<unsigned> seat;
    bool killedAWorker = false;
  };

  void handOut();
  void sample(unsigned seat, bool last);
  void reclaimFor(std::size_t idleSeats, double minimumAge);
  void take(Answer answer);
  void takeProgress(std::size_t parcel, unsigned seat, const reply::Progress& progress);
  void collectUntil(double deadline);
  [[nodiscard]] std::size_t count(Task task) const;

  Pool& pool_;
  SearchState& state_;
  std::vector<Seat> seats_;
  std::vector<Custody> custody_;
  std::set<unsigned> seatsUsed_;
  Estimator estimator_;
  double started_ = now();
  bool alone_ = true;  ///< Until the first answer.
};

}  // namespace heddle
