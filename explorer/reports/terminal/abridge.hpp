#pragma once

#include <vector>

#include "explorer/protocol/result.hpp"

namespace heddle {

struct StoryLimits {
  std::size_t steps;                   ///< In all. Each gap adds one.
  std::size_t stepsOfTurn = SIZE_MAX;  ///< A longer turn keeps a third of this many at each end.
};

/// A story that is too long keeps its beginning, more of its end, and the stale, decisive and failing steps
/// between. Each gap becomes a step that has no place and says what is left out, and links into a gap are
/// dropped.
std::vector<StoryTurn> abridged(const std::vector<StoryTurn>& story, const StoryLimits& limits);

}  // namespace heddle
