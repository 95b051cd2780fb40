// Loops that try something a counted number of times and then give up, as in "spin, then sleep".
#pragma once

#include <optional>

#include "runtime/arch/x86_64/dead_values/address_flow.hpp"

namespace heddle::dead_values {

/// Where the counter is during the call that ends `block`, if that call is a trial in a loop where
///  - a failed trial writes nothing that matters but the counter, which moves alike whatever was read,
///  - the counter decides nothing but one way out of the loop, which no trial's result decides, and
///  - that way uses no result that would have ended the loop.
/// Then a success after some failures has the same effect as a success at once.
std::optional<Place> findSpinCounter(const FunctionFlow& function, const std::vector<Range>& exposed,
                                     const KnownCalls& known, std::size_t block);

}  // namespace heddle::dead_values
