// A frozen clock leaves no trace in a state, so the trials of other clocks would see only the first way to
// each. The search therefore goes on apart from each set of places at which the threads have read the clock.
//
// That can multiply the states many times over, and the trials of a large search skip most runs anyway. So a
// large search with many such pasts gives it up.
#pragma once

#include <algorithm>
#include <vector>

#include "runtime/vocabulary/fingerprint.hpp"

namespace heddle::states {

class TimePasts {
 public:
  /// For a state that is found when the graph has that many.
  void addTo(Fingerprint& print, std::uint64_t past, std::size_t states) {
    if (past == 0 || areMerged_) return;
    if (seen_.size() <= kFewPasts && std::ranges::find(seen_, past) == seen_.end()) seen_.push_back(past);
    areMerged_ = seen_.size() > kFewPasts && states > kFewStates;
    print.add(past);
  }

 private:
  static constexpr std::size_t kFewPasts = 16;
  static constexpr std::size_t kFewStates = 20'000;

  std::vector<std::uint64_t> seen_;
  bool areMerged_ = false;
};

}  // namespace heddle::states
