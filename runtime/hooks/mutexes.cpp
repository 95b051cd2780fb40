// Mutexes, spin locks and read-write locks. Each one's state is its first four bytes: the owner's token,
// and above that the depth of recursion or the number of readers.
#include <cerrno>

#include "runtime/machine/extras.hpp"
#include "runtime/hooks/hook.hpp"
#include "runtime/hooks/locks.hpp"
#include "runtime/hooks/ranges.hpp"

namespace heddle {
namespace {

constexpr Value kOneLevel = 1 << 16;
constexpr Value kRecursive = Value{1} << 32;

constexpr Value ownerOf(Value state) { return state % kOneLevel; }
Value stateOf(const volatile void* object) { return *static_cast<const volatile std::uint32_t*>(object); }
bool ownedByCaller(const volatile void* lock) { return ownerOf(stateOf(lock)) == running->token; }
int typeOf(const pthread_mutex_t* mutex) { return mutex->__data.__kind & 3; }

Outcome takeExclusive(const Operation& operation, Value read, std::uint32_t /*variant*/) {
  if (read == 0) return becomes(ownerOf(operation.operand));
  const bool again = (operation.operand & kRecursive) != 0 && ownerOf(read) == ownerOf(operation.operand);
  return again ? becomes(read + kOneLevel) : kBlocks;
}

Outcome takeShared(const Operation& /*operation*/, Value read, std::uint32_t /*variant*/) {
  return ownerOf(read) == 0 ? becomes(read + kOneLevel) : kBlocks;
}

Outcome giveBack(const Operation& operation, Value read, std::uint32_t /*variant*/) {
  if (ownerOf(read) != operation.operand || read == 0) return {};
  return becomes(read >= kOneLevel ? read - kOneLevel : 0);
}

bool releaseLock(const volatile void* lock, bool continuesStep, Value owner) {
  return updateState(addressOf(lock), Action::Unlock, Order::Release, continuesStep, owner, giveBack).wrote();
}

[[noreturn]] void failUnheld(const volatile void* lock) {
  fail(ViolationKind::Misuse, "unlocks {variable}, which this thread does not hold", lock);
}

int lockExclusive(const volatile void* lock, Patience patience) {
  return acquire<takeExclusive>(lock, Action::Lock, Order::Acquire, patience, running->token);
}

// Readers synchronise with the last writer through a word of their own, and so not with each other.
std::uintptr_t writersWord(const pthread_rwlock_t* lock) { return addressOf(lock) | kVirtualBit; }

int lockForReading(pthread_rwlock_t* lock, Patience patience) {
  if (const int error = acquire<takeShared>(lock, Action::LockShared, Order::Relaxed, patience)) return error;
  perform({.kind = OpKind::Load,
           .order = Order::Acquire,
           .fresh = true,
           .continuesStep = true,
           .action = Action::Internal,
           .size = 4,
           .address = writersWord(lock)});
  ++extras().sharedLocks;
  return 0;
}

}  // namespace

Nanoseconds toNanoseconds(const timespec& time) {
  constexpr Nanoseconds kSecond = 1'000'000'000;
  return std::clamp<Nanoseconds>(time.tv_sec, 0, INT64_MAX / kSecond - 1) * kSecond + time.tv_nsec;
}

Patience Patience::until(const timespec* deadline) { return {Until, toNanoseconds(*deadline)}; }

void noteConstruction(const volatile void* object) { noteRange(object, 4, true, hookCaller()); }

void noteDestruction(const volatile void* object, const char* busy) {
  noteConstruction(object);
  if (busy != nullptr && stateOf(object) != 0) fail(ViolationKind::Misuse, busy, object);
}

int lockMutex(pthread_mutex_t* mutex, Patience patience, Action action) {
  const int type = typeOf(mutex);
  if (type == PTHREAD_MUTEX_ERRORCHECK && patience.kind != Patience::Never && ownedByCaller(mutex))
    return EDEADLK;
  const Value operand = running->token | (type == PTHREAD_MUTEX_RECURSIVE ? kRecursive : 0);
  return acquire<takeExclusive>(mutex, action, Order::Acquire, patience, operand);
}

int unlockMutex(pthread_mutex_t* mutex, bool continuesStep) {
  const int type = typeOf(mutex);
  if (releaseLock(mutex, continuesStep, running->token)) return 0;
  if (type != PTHREAD_MUTEX_ERRORCHECK) failUnheld(mutex);
  return EPERM;
}

HEDDLE_HOOK(int, pthread_mutex_init, (pthread_mutex_t * mutex, const pthread_mutexattr_t* attributes)) {
  noteConstruction(mutex);
  const int error = heddle_real_pthread_mutex_init(mutex, attributes);
  int robustness = PTHREAD_MUTEX_STALLED;
  if (attributes != nullptr) pthread_mutexattr_getrobust(attributes, &robustness);
  if (robustness != PTHREAD_MUTEX_STALLED) refuse("robust mutexes are not modelled");
  return error;
}
HEDDLE_HOOK(int, pthread_mutex_destroy, (pthread_mutex_t * mutex)) {
  noteDestruction(mutex, "destroys {variable} while it is locked");
  return 0;
}
HEDDLE_HOOK(int, pthread_mutex_lock, (pthread_mutex_t * mutex)) { return lockMutex(mutex, {}); }
HEDDLE_HOOK(int, pthread_mutex_trylock, (pthread_mutex_t * mutex)) {
  return lockMutex(mutex, {Patience::Never});
}
HEDDLE_HOOK(int, pthread_mutex_timedlock, (pthread_mutex_t * mutex, const timespec* deadline)) {
  return lockMutex(mutex, Patience::until(deadline));
}
HEDDLE_HOOK(int, pthread_mutex_clocklock, (pthread_mutex_t * mutex, clockid_t, const timespec* deadline)) {
  return lockMutex(mutex, Patience::until(deadline));
}
HEDDLE_HOOK(int, pthread_mutex_unlock, (pthread_mutex_t * mutex)) { return unlockMutex(mutex); }

HEDDLE_HOOK(int, pthread_spin_init, (pthread_spinlock_t * lock, int /*shared*/)) {
  noteConstruction(lock);
  *lock = 0;
  return 0;
}
HEDDLE_HOOK(int, pthread_spin_destroy, (pthread_spinlock_t * lock)) {
  noteDestruction(lock, "destroys {variable} while it is locked");
  return 0;
}
HEDDLE_HOOK(int, pthread_spin_lock, (pthread_spinlock_t * lock)) { return lockExclusive(lock, {}); }
HEDDLE_HOOK(int, pthread_spin_trylock, (pthread_spinlock_t * lock)) {
  return lockExclusive(lock, {Patience::Never});
}
HEDDLE_HOOK(int, pthread_spin_unlock, (pthread_spinlock_t * lock)) {
  if (!releaseLock(lock, false, running->token)) failUnheld(lock);
  return 0;
}

HEDDLE_HOOK(int, pthread_rwlock_init, (pthread_rwlock_t * lock, const pthread_rwlockattr_t* attributes)) {
  noteConstruction(lock);
  return heddle_real_pthread_rwlock_init(lock, attributes);
}
HEDDLE_HOOK(int, pthread_rwlock_destroy, (pthread_rwlock_t * lock)) {
  noteDestruction(lock, "destroys {variable} while it is locked");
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
              (pthread_rwlock_t * lock, clockid_t, const timespec* deadline)) {                       \
    return take(lock, Patience::until(deadline));                                                     \
  }

HEDDLE_RWLOCK(rdlock, lockForReading)
HEDDLE_RWLOCK(wrlock, lockExclusive)

HEDDLE_HOOK(int, pthread_rwlock_unlock, (pthread_rwlock_t * lock)) {
  if (ownedByCaller(lock)) {
    updateState(writersWord(lock), Action::Internal, Order::Release, false, 0,
                [](const Operation&, Value, std::uint32_t) { return becomes(0); });
    releaseLock(lock, true, running->token);
  } else if (extras().sharedLocks-- == 0 || !releaseLock(lock, false, 0)) {
    failUnheld(lock);
  }
  return 0;
}

}  // namespace heddle
