// Shortens a loop that tries something up to a count. Once three attempts in a row have failed, the rest fail
// in the same way, with no switch point.
//
// Lemma (bounded-spins): if the count decides nothing but when the loop gives up, a success after many
// failures has the effect of one after few, and the search has that one. How soon the shortening
// begins does not matter, so the attempts before it are no part of a state.
#pragma once

#include <optional>

#include "runtime/machine/machine.hpp"

namespace heddle {

/// Call after an operation that the thread has come back to without a net write.
void noteSpinAttempt(const Operation& operation, const Performed& result);

/// Call before each operation while `running->repeatsSpinAttempt`. Empty if it has to be performed.
std::optional<Performed> repeatSpinAttempt(const Operation& operation);

/// The running thread's next operations, if they are sure to be such repetitions.
extern struct KnownSpinAttempts {
  std::uint32_t count = 0;
  Performed result;
} knownSpinAttempts;

/// What the attempts read, while `thread.repeatsSpinAttempt`.
std::uint64_t repeatedValueOf(const Thread& thread);

}  // namespace heddle
