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

/// The repetitions that followed from the same locals before. They hold only within one step, so no
/// checkpoint has them.
extern struct KnownSpinAttempts {
  std::uint32_t count = 0;
  Performed result;
  std::uint64_t step = 0;
  std::uint64_t work = 0;
} knownSpinAttempts;

/// Call before each operation while there are any. False if this is not the next of them, which ends them.
bool takeKnownSpinAttempt(const Operation& operation);

/// What the attempts read, while `thread.repeatsSpinAttempt`.
std::uint64_t repeatedValueOf(const Thread& thread);

}  // namespace heddle
