// A started test, as a worker's requests see it.
#pragma once

#include "explorer/protocol/protocol.hpp"
#include "runtime/vocabulary/fault.hpp"

namespace heddle {

/// Each member may throw `Uncheckable`. The worker adds the goals and the test's output to the replies.
class StartedTest {
 public:
  virtual ~StartedTest() = default;

  virtual reply::Fingerprint probe() = 0;
  /// Throws at the first step of the probe that differs from these.
  virtual void compareSteps(const std::vector<std::uint32_t>& /*steps*/) {}
  virtual reply::Progress explore(const request::Explore& request) = 0;
  virtual reply::Forecast estimate(const request::Estimate& request) = 0;
  virtual reply::Shrunk minimise(const request::Minimise& request) = 0;
  virtual reply::Replayed replay(const request::Replay& request) = 0;
  /// For a binary that is run without `explorer`. No checkpoint may be taken.
  virtual reply::Replayed runOnce() = 0;
};

/// Whether `explorer` has asked for the current `Explore` to be answered.
bool handBackWanted();

}  // namespace heddle
