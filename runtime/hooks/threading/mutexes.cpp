// Mutexes and spin locks. Each one's state is its first four bytes.
#include "runtime/hooks/hook.hpp"
#include "runtime/hooks/ranges.hpp"
#include "runtime/hooks/threading/locks.hpp"

namespace heddle {
namespace {

/// Beside the owner's token in an operand.
constexpr Value kRecursive = Value{1} << 32;
/// glibc's bits for a mutex's type, robustness, protocol, sharing and elision, and its mark of destruction.
constexpr int kKindBits = 0x3f3;
constexpr int kDestroyedKind = -1;

int typeOf(const pthread_mutex_t* mutex) {
  const int kind = mutex->__data.__kind;
  if ((kind & ~kKindBits) != 0) failLifeless(mutex, kind == kDestroyedKind);
  return kind & 3;
}

/// Whether the call that returns to `pc` is made by one of C++'s mutexes.
bool isInThreadHeader(std::uintptr_t pc) { return modules.cppLibrary.contains(pc) || isInLibraryHeader(pc); }

bool knowsOwner(int type) { return type == PTHREAD_MUTEX_ERRORCHECK || type == PTHREAD_MUTEX_RECURSIVE; }

Outcome takeExclusive(const Operation& operation, Value read, std::uint32_t /*variant*/) {
  if (read == 0) return becomes(ownerOf(operation.operand));
  const bool again = (operation.operand & kRecursive) != 0 && ownerOf(read) == ownerOf(operation.operand);
  return again ? becomes(read + kOneLevel, Instruction::Load) : kBlocks;
}

Outcome giveBack(const Operation& operation, Value read, std::uint32_t /*variant*/) {
  if (ownerOf(read) != operation.operand) return {.instruction = Instruction::Load};
  return read >= kOneLevel ? becomes(read - kOneLevel, Instruction::Load) : becomes(0);
}

bool releaseLock(const volatile void* lock, bool continuesStep, Transition transition = giveBack) {
  return updateState(addressOf(lock), Action::Unlock, Order::Release, continuesStep, running->token,
                     transition)
      .wrote();
}

Outcome takeSpinLock(const Operation& operation, Value read, std::uint32_t /*variant*/) {
  return ownerOf(read) == 0 ? becomes(read + operation.operand) : kBlocks;
}

Outcome giveBackSpinLock(const Operation& operation, Value read, std::uint32_t /*variant*/) {
  if (ownerOf(read) != operation.operand) return {.instruction = Instruction::Load};
  return becomes(read - operation.operand, Instruction::Store);
}

int lockSpinLock(const pthread_spinlock_t* lock, Patience patience) {
  if ((stateOf(lock) & kInitialisedSpinLock) == 0 && !replaysFormatOne()) failLifeless(lock, false);
  return acquire<takeSpinLock>(lock, Action::Lock, Order::Acquire, patience, running->token);
}

}  // namespace

void noteConstruction(const volatile void* object) { noteRange(object, 4, true, hookCaller()); }

void noteDestruction(const volatile void* object, const char* busy) {
  noteConstruction(object);
  if (busy != nullptr && stateOf(object) != 0) fail(ViolationKind::Misuse, busy, object);
}

// If its memory has been freed too, that says more.
void failLifeless(const volatile void* object, bool destroyed) {
  if (running->quiet == 0 && shadowPage(addressOf(object)).isFreed(addressOf(object)))
    notePlainAccess({addressOf(object), 4, false, hookCaller()});
  fail(ViolationKind::Misuse,
       destroyed ? "uses {variable} after it was destroyed"
                 : "uses {variable}, which has not been initialised",
       object);
}

// glibc looks at the time only if it has to wait.
int lockMutex(pthread_mutex_t* mutex, Patience patience, Action action) {
  const int type = typeOf(mutex);
  if (type == PTHREAD_MUTEX_ERRORCHECK && patience.kind != Patience::Never && ownedByCaller(mutex))
    return EDEADLK;
  if (patience.kind == Patience::Invalid) return lockMutex(mutex, {Patience::Never}) == 0 ? 0 : EINVAL;
  const Value operand = running->token | (type == PTHREAD_MUTEX_RECURSIVE ? kRecursive : 0);
  return acquire<takeExclusive>(mutex, action, Order::Acquire, patience, operand);
}

int unlockMutex(pthread_mutex_t* mutex, bool continuesStep) {
  typeOf(mutex);
  return releaseLock(mutex, continuesStep) ? 0 : checkOwnership(mutex, kUnlocksUnheld);
}

int checkOwnership(const pthread_mutex_t* mutex, const char* unheld) {
  const int type = typeOf(mutex);
  if (ownedByCaller(mutex)) return 0;
  // C++ defines no such error for its recursive mutexes.
  if (!knowsOwner(type) || isInThreadHeader(hookCaller())) fail(ViolationKind::Misuse, unheld, mutex);
  return EPERM;
}

HEDDLE_HOOK(int, pthread_mutex_init, (pthread_mutex_t * mutex, const pthread_mutexattr_t* attributes)) {
  noteConstruction(mutex);
  const int error = heddle_real_pthread_mutex_init(mutex, attributes);
  int robustness = PTHREAD_MUTEX_STALLED;
  if (attributes != nullptr) pthread_mutexattr_getrobust(attributes, &robustness);
  if (robustness != PTHREAD_MUTEX_STALLED)
    refuse("robust mutexes are not modelled: leave the attribute out of the test");
  mutex->__data.__lock = 0;  // A priority ceiling, which changes no order that is possible.
  return error;
}
HEDDLE_HOOK(int, pthread_mutex_destroy, (pthread_mutex_t * mutex)) {
  typeOf(mutex);
  noteDestruction(mutex, "destroys {variable} while it is locked");
  mutex->__data.__kind = kDestroyedKind;
  return 0;
}
HEDDLE_STEP_HOOK(int, pthread_mutex_lock, (pthread_mutex_t * mutex)) { return lockMutex(mutex, {}); }
HEDDLE_HOOK(int, pthread_mutex_trylock, (pthread_mutex_t * mutex)) {
  return lockMutex(mutex, {Patience::Never});
}
HEDDLE_HOOK(int, pthread_mutex_timedlock, (pthread_mutex_t * mutex, const timespec* deadline)) {
  return lockMutex(mutex, Patience::until(deadline));
}
HEDDLE_HOOK(int, pthread_mutex_clocklock,
            (pthread_mutex_t * mutex, clockid_t clock, const timespec* deadline)) {
  return canTimeWaits(clock) ? lockMutex(mutex, Patience::until(deadline, clock)) : EINVAL;
}
HEDDLE_STEP_HOOK(int, pthread_mutex_unlock, (pthread_mutex_t * mutex)) { return unlockMutex(mutex); }

HEDDLE_HOOK(int, pthread_spin_init, (pthread_spinlock_t * lock, int /*shared*/)) {
  noteConstruction(lock);
  *lock = kInitialisedSpinLock;
  return 0;
}
HEDDLE_HOOK(int, pthread_spin_destroy, (pthread_spinlock_t * lock)) {
  noteDestruction(lock, ownerOf(stateOf(lock)) != 0 ? "destroys {variable} while it is locked" : nullptr);
  return 0;
}
HEDDLE_HOOK(int, pthread_spin_lock, (pthread_spinlock_t * lock)) { return lockSpinLock(lock, {}); }
HEDDLE_HOOK(int, pthread_spin_trylock, (pthread_spinlock_t * lock)) {
  return lockSpinLock(lock, {Patience::Never});
}
HEDDLE_HOOK(int, pthread_spin_unlock, (pthread_spinlock_t * lock)) {
  if (!releaseLock(lock, false, giveBackSpinLock)) fail(ViolationKind::Misuse, kUnlocksUnheld, lock);
  return 0;
}

}  // namespace heddle
