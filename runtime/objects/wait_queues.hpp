// Wait queues, for condition variables, futexes and barriers.
//
// A queue is the value of one location, so the search orders all that touches it. Each thread sleeps on a
// word of its own, which whoever takes it from the queue then sets.
#pragma once

#include <span>

#include "runtime/objects/deadlines.hpp"

namespace heddle {

/// The lowest bit of a queue's value: someone is testing whether to wait, and others must hold off.
inline constexpr Value kQueueLocked = 1;

/// Ordered by spawn path. The value 0 is the empty queue.
std::span<Thread* const> waitersIn(Value queue);
Value withWaiter(Value queue, Thread& thread);

enum class Waking : std::uint8_t { Notified, TimedOut, Spuriously };

/// How a sleep ended. `No`: the host let the deadline pass after all, and the thread has left the queue.
enum class Woken : std::uint8_t { No, WithAll, InsteadOfOthers };

/// A switch point at which the search decides how the wait that follows will end.
Waking chooseWaking(bool timed, bool maySpuriouslyWake);

/// Each of these continues the running step. `enqueue` also unlocks the queue, and tells whether others wait.
bool chooseTimeOut();
bool enqueue(std::uintptr_t queue);
void unlockQueue(std::uintptr_t queue);
void wake(Thread& sleeper, std::uintptr_t queue, Order order = Order::Relaxed, Woken how = Woken::WithAll);

void lockQueue(std::uintptr_t queue, bool continuesStep);
Woken sleepUntilWoken(std::uintptr_t queue, bool timed, Order order = Order::Relaxed);
Woken sleepUntilWoken(std::uintptr_t queue, const Patience& patience);
/// Wakes any one waiter, or all. Returns how many.
std::size_t notify(std::uintptr_t queue, bool all, bool continuesStep = false);

}  // namespace heddle
