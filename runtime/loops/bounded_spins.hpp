// Shortens a loop that tries something a counted number of times. Once three trials in a row have failed, the
// rest fail in the same way, with no switch point. A later success would have the effect of an earlier one.
#pragma once

#include <optional>

#include "runtime/machine/machine.hpp"

namespace heddle {

/// Call after an operation that the thread has come back to without a net write.
void noteSpinAttempt(const Operation& operation, const Performed& result);

/// Call before each operation while `running->repeatsSpinAttempt`. Empty if it has to be performed.
std::optional<Performed> repeatSpinAttempt(const Operation& operation);

}  // namespace heddle
