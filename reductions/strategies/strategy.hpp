// A way to explore a piece of work. runtime/vocabulary/strategies.def has a row for each.
#pragma once

#include "reductions/results.hpp"

namespace heddle {

class Strategy {
 public:
  virtual ~Strategy() = default;

  /// Explores until `results` wants an answer, and returns what is left. The facts must have been applied.
  virtual Work explore(const Work& work, Results& results) = 0;
  /// Forecasts the work without exploring it.
  virtual reply::Forecast estimate(const request::Estimate& request) = 0;
};

#define HEDDLE_STRATEGY(enumerator, name, factory) std::unique_ptr<Strategy> factory(Execution& execution);
#include "runtime/vocabulary/strategies.def"

/// The one that the execution's settings name.
inline std::unique_ptr<Strategy> makeStrategy(Execution& execution) {
  static constexpr std::array kFactories = {
#define HEDDLE_STRATEGY(enumerator, name, factory) factory,
#include "runtime/vocabulary/strategies.def"
  };
  return kFactories.at(static_cast<std::size_t>(execution.settings().strategy))(execution);
}

}  // namespace heddle
