// What the hooks for the several kinds of lock share.
#pragma once

#include <pthread.h>

#include <cerrno>

#include "runtime/objects/deadlines.hpp"

namespace heddle {

/// Takes something whose state is the four bytes at `address`. `take` blocks while it can't be had.
/// Returns 0, EBUSY, ETIMEDOUT or EINVAL. Only a `Long` timed attempt waits: for the others, that is the same
/// as trying later. An attempt that fails is a relaxed load, and so may see any state that coherence allows.
template <Transition take>
HEDDLE_SPANS_SWITCH int acquire(const volatile void* address, Action action, Order order, Patience patience,
                                Value operand = 0) {
  if (patience.kind == Patience::Invalid) return EINVAL;
  Operation operation{.kind = OpKind::Update,
                      .order = order,
                      .blocking = true,
                      .fresh = true,
                      .action = action,
                      .size = 4,
                      .address = addressOf(address),
                      .operand = operand,
                      .transition = take};
  const LoopPoint loopPoint = action == Action::Relock ? LoopPoint::No : LoopPoint::Yes;
  if (patience.kind == Patience::Forever) return perform(operation, loopPoint), 0;
  Operation attempt = operation;
  attempt.blocking = attempt.fresh = false;
  attempt.expected = patience.kind;
  attempt.transition = [](const Operation& self, Value read, std::uint32_t variant) {
    const Outcome outcome = take(self, read, variant);
    if (outcome.effect != Effect::Blocks) return outcome;
    return Outcome{.cause = self.expected == Patience::Until ? Cause::TimeOut : Cause::Ordinary,
                   .instruction = outcome.instruction};
  };
  if (perform(attempt, loopPoint).wrote()) return 0;
  // The first attempt has come in every order, which a wait that expires would not.
  if (patience.kind == Patience::Long &&
      (performPatiently(operation, patience).wrote() || perform(attempt).wrote()))
    return 0;
  return patience.kind == Patience::Never ? EBUSY : timeOut(patience);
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

constexpr Outcome becomes(Value value, Instruction instruction = Instruction::Locked) {
  return {.written = value, .effect = Effect::Writes, .instruction = instruction};
}
inline constexpr Outcome kBlocks{.effect = Effect::Blocks};
inline constexpr Outcome kBlocksOnLoad{.effect = Effect::Blocks, .instruction = Instruction::Load};

/// A lock's state is its owner's token, and above that the depth of recursion or the number of readers.
inline constexpr Value kOneLevel = 1 << 16;
/// In the state of each spin lock. glibc takes one of zeros for locked.
inline constexpr int kInitialisedSpinLock = kOneLevel;
constexpr Value ownerOf(Value state) { return state % kOneLevel; }
inline Value stateOf(const volatile void* object) {
  return *static_cast<const volatile std::uint32_t*>(object);
}
inline bool ownedByCaller(const volatile void* lock) { return ownerOf(stateOf(lock)) == running->token; }

HEDDLE_SPANS_SWITCH int lockMutex(pthread_mutex_t* mutex, Patience patience, Action action = Action::Lock);
HEDDLE_SPANS_SWITCH int unlockMutex(pthread_mutex_t* mutex, bool continuesStep = false);
/// Unless the caller holds it, returns EPERM where POSIX defines that, and otherwise fails with `unheld`.
int checkOwnership(const pthread_mutex_t* mutex, const char* unheld);
int waitOnCondition(pthread_cond_t* condition, pthread_mutex_t* mutex, Patience patience);
int runOnce(int* control, void (*routine)());

/// Counts as a plain write of the object's state, which fails with `busy` unless that state is 0.
void noteDestruction(const volatile void* object, const char* busy);
void noteConstruction(const volatile void* object);

/// Left in a spare word of an object that has been destroyed.
inline constexpr std::uint32_t kDestroyedMark = 0xdead'0b1e;
/// For the use of an object that has been destroyed, or else never initialised.
[[noreturn]] void failLifeless(const volatile void* object, bool destroyed);
inline constexpr const char* kUnlocksUnheld = "unlocks {variable}, which this thread does not hold";

}  // namespace heddle
