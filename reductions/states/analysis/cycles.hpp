// Loops are cycles in the state graph. This finds those from which the program can't end.
//
// Only ordinary transitions count as a way out: nothing promises a spurious event or a stale read.
#pragma once

#include <optional>

#include "reductions/states/analysis/components.hpp"

namespace heddle::states {

struct Cycles {
  /// Sites of eager steps that go round for ever, while other threads are never tried (the ignoring problem;
  /// Valmari, 1990).
  std::vector<Site> ignoring;
  /// The states of cycles with no way out, in which every thread is tried, and that are not yet `isLast`.
  std::vector<StateId> last;
  /// A state from which no end can be reached. It counts only if the others are empty.
  std::optional<StateId> livelock;
};

Cycles findCycles(const StateGraph& graph, const Components& all);

}  // namespace heddle::states
