#pragma once

#include <cstdint>

namespace heddle {

/// For a call that reads `TZ`. glibc keeps the zone where no checkpoint restores it, so a new one is refused.
void noteLoadOfTimeZone(std::uintptr_t pc);

}  // namespace heddle
