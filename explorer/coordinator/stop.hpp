// What ends a search early: a signal or the time limit.
#pragma once

#include <optional>
#include <string>

namespace heddle {

/// Seconds on the monotonic clock.
double now();

/// From here on SIGINT, SIGTERM and SIGHUP ask for a stop. One that comes a second later is fatal.
void catchStopSignals();

class Stop {
 public:
  /// Comes on a signal, or `seconds` from now.
  explicit Stop(std::optional<double> seconds = std::nullopt) : seconds_(seconds) {}

  [[nodiscard]] bool due() const;
  /// A sentence for `Tally::limits`.
  [[nodiscard]] std::string reason() const;

 private:
  double start_ = now();
  std::optional<double> seconds_;
};

}  // namespace heddle
