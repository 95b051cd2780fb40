// Read-write locks. One that prefers writers also counts those that wait, in the top bits of its state.
#include "runtime/hooks/hook.hpp"
#include "runtime/hooks/ranges.hpp"
#include "runtime/hooks/threading/locks.hpp"
#include "runtime/machine/extras.hpp"
#include "runtime/machine/native.hpp"

namespace heddle {

namespace {

constexpr Value kOneWaitingWriter = 1 << 26;

// glibc treats PTHREAD_RWLOCK_PREFER_WRITER_NP as its default, under which readers may pass a waiting writer.
bool prefersWriters(const pthread_rwlock_t* lock) {
  const unsigned kind = lock->__data.__flags;
  if (kind > PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP) failLifeless(lock, kind == kDestroyedMark);
  return kind == PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP && !replaysFormatOne();
}

/// With an operand, it gives way to waiting writers.
Outcome takeShared(const Operation& operation, Value read, std::uint32_t /*variant*/) {
  const bool givesWay = operation.operand != 0 && read >= kOneWaitingWriter;
  return ownerOf(read) == 0 && !givesWay ? becomes(read + kOneLevel) : kBlocksOnLoad;
}

Outcome takeUnheld(const Operation& operation, Value read, std::uint32_t /*variant*/) {
  return read == 0 ? becomes(operation.operand) : kBlocksOnLoad;
}

Outcome takeAsWaitingWriter(const Operation& operation, Value read, std::uint32_t /*variant*/) {
  return read % kOneWaitingWriter == 0 ? becomes(read - kOneWaitingWriter + operation.operand) : kBlocks;
}

void addToState(pthread_rwlock_t* lock, Action action, bool continuesStep, Value amount) {
  const bool unlocks = action == Action::Unlock;
  perform({.kind = OpKind::Update,
           .order = unlocks ? Order::Release : Order::Relaxed,
           .fresh = true,
           .continuesStep = continuesStep,
           .endsRelease = unlocks && continuesStep,
           .action = action,
           .size = 4,
           .address = addressOf(lock),
           .operand = amount,
           .transition = [](const Operation& operation, Value read, std::uint32_t) {
             return becomes(read + operation.operand);
           }});
}

// Readers synchronise with the last writer through a word of their own, and so not with each other.
std::uintptr_t writersWord(const pthread_rwlock_t* lock) { return addressOf(lock) | kVirtualBit; }

SharedHold* findHold(const pthread_rwlock_t* lock) {
  SharedHold* hold = running->extras == nullptr ? nullptr : running->extras->sharedHolds;
  while (hold != nullptr && hold->lock != lock) hold = hold->next;
  return hold;
}

/// POSIX defines what a second attempt does, and C++ does not.
void refuseSecondHold(const pthread_rwlock_t* lock) {
  if (!replaysFormatOne() && isInLibraryHeader(hookCaller()))
    fail(ViolationKind::Misuse, "locks {variable}, which this thread already holds", lock);
}

/// Returns the error, if any, that an attempt ends with before it begins.
int checkAttempt(const pthread_rwlock_t* lock, const Patience& patience) {
  if (patience.kind == Patience::Invalid) return EINVAL;
  const bool isOwner = !replaysFormatOne() && ownedByCaller(lock);
  if (isOwner || (patience.kind != Patience::Forever && findHold(lock) != nullptr)) refuseSecondHold(lock);
  return isOwner && patience.kind != Patience::Never ? EDEADLK : 0;
}

int lockForReading(pthread_rwlock_t* lock, Patience patience) {
  const bool givesWay = prefersWriters(lock);
  if (const int error = checkAttempt(lock, patience)) return error;
  if (findHold(lock) != nullptr) refuseSecondHold(lock);
  if (const int error = acquire<takeShared>(lock, Action::LockShared, Order::Relaxed, patience, givesWay))
    return error;
  perform({.kind = OpKind::Load,
           .order = Order::Acquire,
           .fresh = true,
           .continuesStep = true,
           .action = Action::Internal,
           .size = 4,
           .address = writersWord(lock)});
  SharedHold* hold = findHold(nullptr);
  if (hold == nullptr) hold = extras().sharedHolds = makeInternal(SharedHold{nullptr, extras().sharedHolds});
  hold->lock = lock;
  return 0;
}

int lockForWriting(pthread_rwlock_t* lock, Patience patience) {
  const bool bars = prefersWriters(lock) && patience.kind != Patience::Never;
  if (const int error = checkAttempt(lock, patience)) return error;
  if (!bars) return acquire<takeUnheld>(lock, Action::Lock, Order::Acquire, patience, running->token);
  if (machine.program.threads >= (Value{1} << 32) / kOneWaitingWriter)
    refuse("a read-write lock that prefers writers is modelled for at most 63 threads");
  addToState(lock, Action::Wait, false, kOneWaitingWriter);
  const int error =
      acquire<takeAsWaitingWriter>(lock, Action::Relock, Order::Acquire, patience, running->token);
  if (error != 0) addToState(lock, Action::Internal, true, -kOneWaitingWriter);
  return error;
}

}  // namespace

HEDDLE_HOOK(int, pthread_rwlock_init, (pthread_rwlock_t * lock, const pthread_rwlockattr_t* attributes)) {
  noteConstruction(lock);
  return heddle_real_pthread_rwlock_init(lock, attributes);
}

HEDDLE_HOOK(int, pthread_rwlock_destroy, (pthread_rwlock_t * lock)) {
  prefersWriters(lock);
  noteDestruction(lock, "destroys {variable} while it is locked");
  lock->__data.__flags = kDestroyedMark;
  return 0;
}

#define HEDDLE_RWLOCK(side, take)                                                                     \
  HEDDLE_HOOK(int, pthread_rwlock_##side, (pthread_rwlock_t * lock)) { return take(lock, {}); }       \
  HEDDLE_HOOK(int, pthread_rwlock_try##side, (pthread_rwlock_t * lock)) {                             \
    return take(lock, {Patience::Never});                                                             \
  }                                                                                                   \
  HEDDLE_HOOK(int, pthread_rwlock_timed##side, (pthread_rwlock_t * lock, const timespec* deadline)) { \
    return take(lock, Patience::until(deadline));                                                     \
  }                                                                                                   \
  HEDDLE_HOOK(int, pthread_rwlock_clock##side,                                                        \
              (pthread_rwlock_t * lock, clockid_t clock, const timespec* deadline)) {                 \
    return take(lock, Patience::until(deadline, clock));                                              \
  }

HEDDLE_RWLOCK(rdlock, lockForReading)
HEDDLE_RWLOCK(wrlock, lockForWriting)

HEDDLE_ENTRY(void, heddle_check_unlock, (const pthread_rwlock_t* lock, int shared)) {
  if (runsNatively || replaysFormatOne() || (findHold(lock) != nullptr) == (shared != 0)) return;
  fail(ViolationKind::Misuse,
       shared != 0 ? "calls unlock_shared on {variable}, which this thread does not hold shared"
                   : "calls unlock on {variable}, which this thread holds shared",
       lock);
}

HEDDLE_HOOK(int, pthread_rwlock_unlock, (pthread_rwlock_t * lock)) {
  prefersWriters(lock);
  if (SharedHold* hold = findHold(lock)) {
    hold->lock = nullptr;
    addToState(lock, Action::Unlock, false, -kOneLevel);
    return 0;
  }
  if (!ownedByCaller(lock)) fail(ViolationKind::Misuse, kUnlocksUnheld, lock);
  // A reader that follows may free the lock, so the last access to it comes before the release to readers.
  noteRange(&lock->__data.__flags, 1, false, hookCaller());
  updateState(writersWord(lock), Action::Internal, Order::Release, false, 0,
              [](const Operation&, Value, std::uint32_t) { return becomes(0); });
  addToState(lock, Action::Unlock, true, -Value{running->token});
  return 0;
}

}  // namespace heddle
