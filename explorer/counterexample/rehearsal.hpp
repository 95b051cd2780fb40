// The silent runs that come before a script's story, and find what is worth telling.
#pragma once

#include "explorer/counterexample/narrator.hpp"

namespace heddle {

struct Rehearsed {
  Outline outline;
  std::vector<Evidence> evidence;  ///< For the run's first few violations, in order.
};

/// Spends at most `seconds` on experiments. Throws `Uncheckable` if a statement does not fit.
Rehearsed rehearse(Execution& execution, const std::vector<Statement>& statements, double seconds);

}  // namespace heddle
