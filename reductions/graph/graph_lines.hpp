// The line that `--graphs` writes for each execution.
#pragma once

#include <string>

#include "reductions/graph/trail.hpp"

namespace heddle {

/// A token `THREAD/N:KIND:VALUE:SOURCE:RANK` for each access and choice; docs/testing.md has the details.
void appendGraphLine(const Trail& trail, const std::string& path);

}  // namespace heddle
