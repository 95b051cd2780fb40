// How two assumptions about a loop end, by which `explorer` knows them.
#pragma once

namespace heddle {

inline constexpr const char* kFewRetries = " in a row were explored.";
inline constexpr const char* kSkippedYear =
    " keeps renewing a deadline, so a year was let pass at once. The clock is also read elsewhere, and a "
    "branch on a shorter time since then was not explored.";

}  // namespace heddle
