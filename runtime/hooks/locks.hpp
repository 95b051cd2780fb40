// What the hooks for the several kinds of lock share.
#pragma once

#include <pthread.h>

#include <ctime>

#include "runtime/objects/clock.hpp"
#include "runtime/machine/fiber.hpp"

namespace heddle {

/// How long a thread will wait for something.
struct Patience {
  enum Kind : std::uint8_t { Forever, Never, Until } kind = Forever;
  Nanoseconds deadline = 0;

  static Patience until(const timespec* deadline);
};

Nanoseconds toNanoseconds(const timespec& time);

/// Takes something whose state is the four bytes at `address`. `take` blocks while it can't be had.
/// Returns 0, EBUSY or ETIMEDOUT. A timed attempt never waits: waiting is the same as trying later.
template <Transition take>
int acquire(const volatile void* address, Action action, Order order, Patience patience, Value operand = 0) {
  const auto attempt = [](const Operation& operation, Value read, std::uint32_t variant) {
    const Outcome outcome = take(operation, read, variant);
    if (outcome.effect != Effect::Blocks) return outcome;
    return Outcome{.cause = operation.expected == Patience::Until ? Cause::TimeOut : Cause::Ordinary};
  };
  const Operation operation{.kind = OpKind::Update,
                            .order = order,
                            .blocking = patience.kind == Patience::Forever,
                            .fresh = true,
                            .action = action,
                            .size = 4,
                            .address = addressOf(address),
                            .operand = operand,
                            .expected = patience.kind,
                            .transition = patience.kind == Patience::Forever ? take : +attempt};
  if (perform(operation, action == Action::Relock ? LoopPoint::No : LoopPoint::Yes).wrote()) return 0;
  if (patience.kind == Patience::Never) return EBUSY;
  reachDeadline(patience.deadline);
  return ETIMEDOUT;
}

/// An update of the four bytes at `address` that never blocks.
inline Performed updateState(std::uintptr_t address, Action action, Order order, bool continuesStep,
                             Value operand, Transition transition) {
  return perform({.kind = OpKind::Update,
                  .order = order,
                  .fresh = true,
                  .continuesStep = continuesStep,
                  .action = action,
                  .size = 4,
                  .address = address,
                  .operand = operand,
                  .transition = transition});
}

constexpr Outcome becomes(Value value) { return {.written = value, .effect = Effect::Writes}; }
inline constexpr Outcome kBlocks{.effect = Effect::Blocks};

int lockMutex(pthread_mutex_t* mutex, Patience patience, Action action = Action::Lock);
int unlockMutex(pthread_mutex_t* mutex, bool continuesStep = false);
int waitOnCondition(pthread_cond_t* condition, pthread_mutex_t* mutex, Patience patience);
int runOnce(int* control, void (*routine)());

/// Counts as a plain write of the object's state, which fails with `busy` unless that state is 0.
void noteDestruction(const volatile void* object, const char* busy);
void noteConstruction(const volatile void* object);

}  // namespace heddle
