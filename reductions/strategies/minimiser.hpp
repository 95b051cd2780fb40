// Finds the schedule with the fewest turns, and then the fewest stale reads, that ends in a given violation.
#pragma once

#include "reductions/results.hpp"

namespace heddle {

struct Minimised {
  Plan plan;
  bool minimal = false;
  bool isWeak = false;  ///< Has a stale read or a store that is placed before another.
};

Minimised minimise(Execution& execution, const Finding& finding, const Deadline& deadline);

}  // namespace heddle
