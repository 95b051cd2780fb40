#pragma once

#include "reductions/graph/graph.hpp"

namespace heddle {

/// Whether some interleaving gives the graph.
bool isSequentiallyConsistent(const Graph& graph);

}  // namespace heddle
