#pragma once

#include "runtime/vocabulary/settings.hpp"

namespace heddle::states {

/// What the settings give, or else a quarter of the least of the machine's memory, the control group's, and
/// the limit on address space.
std::uint64_t memoryShare(const Settings& settings);

}  // namespace heddle::states
