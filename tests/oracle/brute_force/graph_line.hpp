// Execution graphs as the lines that `--graphs` writes: tokens `THREAD/N:KIND:VALUE:SOURCE:RANK`.
#pragma once

#include <span>
#include <string>

#include "tests/oracle/brute_force/thread.hpp"

namespace oracle {

std::string graphLine(const Execution& execution, std::span<const Thread> threads);

/// Sorts the tokens, and drops the values of updates: they follow from the sources, and what a lock holds
/// is the runtime's own affair.
std::string canonicalGraph(const std::string& line);

}  // namespace oracle
