// What ends work early: a signal, the time limit, or the end of the time that was allotted to that work.
#pragma once

#include <limits>
#include <optional>
#include <string>

#include "reductions/deadline.hpp"

namespace heddle {

/// Seconds on the monotonic clock.
double now();

/// From here on SIGINT, SIGTERM and SIGHUP ask for a stop. One that comes a second later is fatal.
void catchStopSignals();

class Stop {
 public:
  /// Comes on a signal, or `timeLimit` seconds from now.
  explicit Stop(std::optional<double> timeLimit = std::nullopt);

  /// This stop, or `seconds` from now if that is sooner.
  [[nodiscard]] Stop within(double seconds) const;
  /// Comes `seconds` after this one, to leave time for winding up.
  [[nodiscard]] Stop delayedBy(double seconds) const;

  /// Infinite if only a signal can bring it.
  [[nodiscard]] double secondsLeft() const;
  [[nodiscard]] bool due() const { return secondsLeft() <= 0; }
  /// A sentence for `Tally::limits`.
  [[nodiscard]] std::string reason() const;

 private:
  std::optional<double> timeLimit_;
  Deadline end_;
  double delayAfterSignal_ = 0;
};

}  // namespace heddle
