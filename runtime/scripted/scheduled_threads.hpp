// Threads that follow a hand-written schedule, and their side of the hand-over.
//
// A scheduler and each of its threads share one word, and learn of each other only through operations on
// it, so the search explores what the schedule leaves open. A thread that can't go on says so there. If it
// is to resume by itself, it then polls the word and retries; it confirms that it is still stuck when asked.
#pragma once

#include "runtime/host/schedulers.hpp"
#include "runtime/machine/fiber.hpp"
#include "runtime/memory/locations.hpp"

namespace heddle {

/// An update of the member's word. With `blocking`, the transition may block.
Operation onHandOver(const Member& member, Order order, bool blocking, Value operand, Transition transition);
Operation lookAtHandOver(const Member& member);
inline Outcome handsOver(HandOver word) { return {.written = fromHandOver(word), .effect = Effect::Writes}; }

/// The body of a scheduler's thread.
void* runMember(void* member);

/// What `perform` does when `machine.cooperative` is set.
Performed performCooperatively(const Operation& operation, LoopPoint loopPoint);
/// Before a plain access, where some of them are switch points.
void countScheduledAccess();

}  // namespace heddle
