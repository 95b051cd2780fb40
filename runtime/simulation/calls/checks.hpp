// Refuses values that no simulation can mean.
#pragma once

#include "runtime/simulation/contexts.hpp"

namespace heddle::simulation {

inline void checkSpan(Span span, const char* what) {
  if (span.least < Duration::zero()) misuse(std::string(what) + " is negative");
  if (span.most < span.least) misuse(std::string(what) + " has its upper bound below its lower one");
}

inline void checkProbability(double probability, const char* what) {
  if (!(probability >= 0 && probability <= 1)) misuse(std::string(what) + " must be between 0 and 1");
}

inline void checkNetwork(const sim::Network& network) {
  checkSpan(network.latency, "the latency");
  checkProbability(network.loss, "the loss");
  checkProbability(network.duplication, "the duplication");
}

}  // namespace heddle::simulation
