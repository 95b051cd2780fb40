// Cancelling threads, and joining them without waiting for ever.
#include "runtime/hooks/threading/locks.hpp"
#include "runtime/hooks/threading/threads.hpp"
#include "runtime/kernel/call.hpp"
#include "runtime/memory/reuse.hpp"

namespace heddle::kernel {
namespace {

Outcome passIfEnded(const Operation& /*operation*/, Value read, std::uint32_t /*variant*/) {
  return read == 0 ? kBlocks : becomes(read);
}

int joinWithin(pthread_t handle, void** result, Patience patience) {
  if (!imports().timesJoins)
    refuse("a timed join is not modelled if it is looked up at run time: call it by name");
  if (patience.kind == Patience::Forever) return heddle_hook_pthread_join(handle, result);
  if (patience.kind != Patience::Never) testCancel();
  if (handle == handleOf(*running)) return patience.kind == Patience::Never ? EBUSY : EDEADLK;
  machine.identityWasRead = true;
  const void* word = pointerTo(lookingForEnd(threadNamed(handle, "joins")).address);
  const int error = acquire<passIfEnded>(word, Action::Kernel, Order::Relaxed, patience);
  return error != 0 ? error : joinThread(handle, result);
}

}  // namespace

HEDDLE_HOOK(int, pthread_tryjoin_np, (pthread_t handle, void** result)) {
  return joinWithin(handle, result, {Patience::Never});
}
HEDDLE_HOOK(int, pthread_clockjoin_np,
            (pthread_t handle, void** result, clockid_t clock, const timespec* deadline)) {
  return joinWithin(handle, result, deadline != nullptr ? Patience::until(deadline, clock) : Patience{});
}
HEDDLE_HOOK(int, pthread_timedjoin_np, (pthread_t handle, void** result, const timespec* deadline)) {
  return heddle_hook_pthread_clockjoin_np(handle, result, CLOCK_REALTIME, deadline);
}

HEDDLE_HOOK(int, pthread_cancel, (pthread_t handle)) {
  requestCancel(threadNamed(handle, "cancels"));
  return 0;
}

HEDDLE_HOOK(void, pthread_testcancel, ()) {
  if (!imports().cancels) return;
  // A loop may have no other switch point.
  perform({.kind = OpKind::Pause, .action = Action::Kernel}, LoopPoint::Yes);
  testCancel();
}

HEDDLE_HOOK(int, pthread_setcancelstate, (int state, int* previous)) {
  if (state != PTHREAD_CANCEL_ENABLE && state != PTHREAD_CANCEL_DISABLE) return EINVAL;
  const bool disables = state == PTHREAD_CANCEL_DISABLE;
  const bool wasDisabled = std::exchange(kernelThread().cancelIsDisabled, disables);
  running->heapDrift += static_cast<std::uint32_t>(disables - wasDisabled);
  if (previous != nullptr)
    copyOut<int>(previous, wasDisabled ? PTHREAD_CANCEL_DISABLE : PTHREAD_CANCEL_ENABLE);
  return 0;
}

HEDDLE_HOOK(int, pthread_setcanceltype, (int type, int* previous)) {
  if (type != PTHREAD_CANCEL_DEFERRED && type != PTHREAD_CANCEL_ASYNCHRONOUS) return EINVAL;
  if (type == PTHREAD_CANCEL_ASYNCHRONOUS && imports().cancels) {
    refuse("asynchronous cancellation is not modelled: keep it deferred, and call pthread_testcancel");
  }
  if (previous != nullptr) copyOut<int>(previous, PTHREAD_CANCEL_DEFERRED);
  return 0;
}

}  // namespace heddle::kernel
