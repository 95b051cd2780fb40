// One-time initialisation: pthread_once, and the guards of local statics.
#include "runtime/hooks/hook.hpp"
#include "runtime/hooks/threading/locks.hpp"
#include "runtime/machine/modules.hpp"
#include "runtime/machine/native.hpp"
#include "runtime/memory/locations.hpp"
#include "runtime/objects/initialisers.hpp"

namespace heddle {

HEDDLE_REAL(int, __cxa_guard_acquire, (char*));
HEDDLE_REAL(void, __cxa_guard_release, (char*));
HEDDLE_REAL(void, __cxa_guard_abort, (char*));

namespace {

// The values that glibc uses, so that a control word may pass between it and Heddle.
constexpr Value kIdle = 0;
constexpr Value kRunning = 1;
constexpr Value kDone = 2;

/// True if the caller is to initialise.
bool enterOnce(std::uintptr_t state) {
  const auto enter = [](const Operation&, Value read, std::uint32_t) {
    return read == kRunning ? kBlocks : becomes(read == kIdle ? kRunning : kDone);
  };
  const Performed entered = perform({.kind = OpKind::Update,
                                     .order = Order::Acquire,
                                     .blocking = true,
                                     .fresh = true,
                                     .action = Action::Once,
                                     .size = 4,
                                     .address = state,
                                     .transition = enter});
  if (entered.read != kIdle) return false;
  initialisers.note(state);
  return true;
}

void leaveOnce(std::uintptr_t state, Value next, bool continuesStep) {
  updateState(state, Action::Internal, Order::Release, continuesStep, next,
              [](const Operation& operation, Value, std::uint32_t) { return becomes(operation.operand); });
}

/// Libraries initialise their own data on first use, and guard it in ways that have no hook.
bool isLibraryCall() { return running->outside || modules.isLibrary(hookCaller()); }

void setQuiet(int change) {
  if (!running->outside) running->quiet += change;
}

}  // namespace

int runOnce(int* control, void (*routine)()) {
  const Operation look{.kind = OpKind::Load,
                       .order = Order::Acquire,
                       .fresh = true,
                       .action = Action::Internal,
                       .size = 4,
                       .address = addressOf(control)};
  if (perform(look).read == kDone || !enterOnce(addressOf(control))) return 0;
  struct Attempt {
    int* control;
    Value result = kIdle;
    HookState entry = *running;
    ~Attempt() {
      running->call = entry.call, running->hook = entry.hook;
      forgetResults(result);
      leaveOnce(addressOf(control), result, false);
    }
  } attempt{control};
  routine();
  attempt.result = kDone;
  return 0;
}

HEDDLE_HOOK(int, pthread_once, (int* control, void (*routine)())) {
  if (!isLibraryCall()) return runOnce(control, routine);
  setQuiet(1);
  heddle_real_pthread_once(control, routine);
  setQuiet(-1);
  return 0;
}

// The compiler has already loaded the guard's first byte.
HEDDLE_ENTRY(int, __cxa_guard_acquire, (char* guard)) {
  if (runsNatively) return heddle_real___cxa_guard_acquire(guard);
  if (!isLibraryCall()) return enterOnce(addressOf(guard) | kVirtualBit);
  if (*guard != 0) return 0;
  setQuiet(1);
  return 1;
}

HEDDLE_ENTRY(void, __cxa_guard_release, (char* guard)) {
  if (runsNatively) return heddle_real___cxa_guard_release(guard);
  if (isLibraryCall()) {
    *guard = 1;
    return setQuiet(-1);
  }
  perform({.kind = OpKind::Store,
           .order = Order::Release,
           .action = Action::Internal,
           .size = 1,
           .address = addressOf(guard),
           .operand = 1});
  leaveOnce(addressOf(guard) | kVirtualBit, kDone, true);
}

HEDDLE_ENTRY(void, __cxa_guard_abort, (char* guard)) {
  if (runsNatively) return heddle_real___cxa_guard_abort(guard);
  if (isLibraryCall()) return setQuiet(-1);
  leaveOnce(addressOf(guard) | kVirtualBit, kIdle, false);
}

}  // namespace heddle
