// A few runs before an optimal search, from which it guesses its `WriteBounds`. Nothing in them is random
// or timed, so every shard guesses the same.
#pragma once

#include "reductions/results.hpp"

namespace heddle {

/// The guess was wrong, and nothing is assumed.
inline constexpr const char* kAnyWritesFact = "writes:any";

bool isWritesFact(const std::string& fact);
WriteBounds writeBoundsIn(const Facts& facts, Symbols& symbols);

/// Returns the facts to start again with, if any, or a crash, after which this process is not to be trusted.
/// Other violations are left for the search to find and count.
reply::Progress runPilot(Execution& execution, const request::Explore& request);

}  // namespace heddle
