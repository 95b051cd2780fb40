// Starting, ending and joining threads.
#include "runtime/hooks/threading/threads.hpp"

#include <unistd.h>
#include <unwind.h>

#include <cerrno>
#include <csetjmp>
#include <utility>

#include "runtime/hooks/hook.hpp"
#include "runtime/hooks/ranges.hpp"
#include "runtime/kernel/imports.hpp"
#include "runtime/kernel/interruptions.hpp"
#include "runtime/machine/extras.hpp"
#include "runtime/machine/notices.hpp"
#include "runtime/machine/regions.hpp"
#include "runtime/memory/reuse.hpp"

namespace heddle {
namespace {

using Cleanup = __pthread_unwind_buf_t;

void setClaim(Thread& thread, Claim claim) { setJournaled(&thread.claim, static_cast<std::uint64_t>(claim)); }

/// Fails unless the thread may still be joined or detached, and marks it.
Thread& claim(pthread_t handle, Claim mark) {
  Thread* thread = &threadNamed(handle, "joins or detaches");
  if (thread->claim != Claim::None) {
    fail(ViolationKind::Misuse, "joins or detaches a thread that has already been joined or detached");
  }
  setClaim(*thread, mark);
  ++running->progress;
  return *thread;
}

// C's cleanup handlers are reached by longjmp once the frames inside them are gone, and come back through
// __pthread_unwind_next.
_Unwind_Reason_Code visitFrame(int /*version*/, _Unwind_Action actions, _Unwind_Exception_Class /*kind*/,
                               _Unwind_Exception* /*exception*/, _Unwind_Context* frame, void* result) {
  const bool isLast = (actions & _UA_END_OF_STACK) != 0;
  auto* cleanup = static_cast<Cleanup*>(extras().cleanups);
  if (cleanup != nullptr && (isLast || _Unwind_GetCFA(frame) > addressOf(cleanup))) {
    extras().cleanups = cleanup->__pad[0];
    _longjmp(reinterpret_cast<__jmp_buf_tag*>(cleanup->__cancel_jmp_buf), 1);
  }
  if (isLast) finishThread(result);
  return _URC_NO_REASON;
}

void failSwallowed(_Unwind_Reason_Code /*reason*/, _Unwind_Exception* /*exception*/) {
  fail(ViolationKind::Crash,
       "a handler catches the unwinding of a thread that exits or is cancelled, and does not rethrow it");
}

[[noreturn]] void unwindThread() {
  _Unwind_ForcedUnwind(makeInternal(_Unwind_Exception{.exception_cleanup = failSwallowed}), visitFrame,
                       running->argument);
  refuse("pthread_exit can't unwind this thread's stack: compile its code with unwind tables");
}

}  // namespace

Thread& threadNamed(pthread_t handle, const char* deed) {
  Thread* thread = holderOf(handle);
  if (thread == nullptr || thread->id >= machine.program.threads || machine.threads[thread->id] != thread) {
    fail(ViolationKind::Misuse, std::string(deed) + " something that is not a thread");
  }
  return *thread;
}

// The root's is the process's id, which differs between workers. So it is that only in a test that could
// tell.
int taskIdOf(const Thread& thread) {
  if (thread.parent == nullptr && kernel::imports().processId) return getpid();
  return static_cast<int>(thread.pathHash % (1 << 22)) + 1;
}

Thread& startThread(void* (*body)(void*), void* argument) {
  kernel::KernelThread* inherited = kernel::prepareChild();
  Thread& child = spawn(body, argument);
  kernel::adoptChild(child, inherited);
  return child;
}

// One that is cancelled meanwhile leaves the thread to be joined by another.
int joinThread(pthread_t handle, void** result, kernel::InterruptibleCall* call) {
  Thread& thread = claim(handle, Claim::Joined);
  perform({.kind = OpKind::Join, .operand = thread.id});
  if (call != nullptr && call->wasInterrupted) {
    setClaim(thread, Claim::None);
    kernel::testCancel();
  }
  if (result != nullptr) noteRange(result, sizeof(*result), true, hookCaller()), *result = thread.argument;
  offerHandle(thread);
  return 0;
}

void finishThread(void* result) {
  if (running->parent == nullptr)
    noteCaveat(
        "the root thread ends by pthread_exit, so exit handlers were not run and leaks not looked for");
  running->argument = result;
  if (running->extras != nullptr) {
    runThreadDestructors();
    runKeyDestructors();
  }
  running->hasLeftTest = true;
  kernel::announceEnd();
  if (running->quiet == 0) noteThreadEnd();
  perform(kEnd);
  __builtin_unreachable();
}

HEDDLE_HOOK(int, pthread_create,
            (pthread_t * handle, const pthread_attr_t* attributes, void* (*body)(void*), void* argument)) {
  int state = PTHREAD_CREATE_JOINABLE;
  if (attributes != nullptr) {
    noteRange(attributes, sizeof(*attributes), false, hookCaller());
    pthread_attr_getdetachstate(attributes, &state);
    if (sigset_t mask; pthread_attr_getsigmask_np(attributes, &mask) != PTHREAD_ATTR_NO_SIGMASK_NP)
      refuse("a signal mask among a thread's attributes is not modelled: set it around pthread_create");
  }
  // glibc stores the handle before the thread starts, which may therefore read it.
  noteRange(handle, sizeof(*handle), true, hookCaller());
  const std::uintptr_t reused = takeHandle();
  Thread& child = startThread(body, argument);
  giveHandle(child, reused);
  if (state == PTHREAD_CREATE_DETACHED) setClaim(child, Claim::Detached);
  *handle = handleOf(child);
  return 0;
}

HEDDLE_STEP_HOOK(int, pthread_join, (pthread_t handle, void** result)) {
  if (handle == handleOf(*running)) return EDEADLK;
  if (handle == 0) return ESRCH;
  kernel::InterruptibleCall call(kernel::Restart::Always);
  call.defersCancel = true;
  return joinThread(handle, result, &call);
}

HEDDLE_HOOK(int, pthread_detach, (pthread_t handle)) {
  claim(handle, Claim::Detached);
  return 0;
}

HEDDLE_HOOK(void, pthread_exit, (void* result)) {
  running->argument = result;
  unwindThread();
}

HEDDLE_HOOK(void, __pthread_register_cancel, (Cleanup * cleanup)) {
  cleanup->__pad[0] = std::exchange(extras().cleanups, cleanup);
}
HEDDLE_HOOK(void, __pthread_unregister_cancel, (Cleanup * cleanup)) { extras().cleanups = cleanup->__pad[0]; }
HEDDLE_HOOK(void, __pthread_unwind_next, (Cleanup * /*cleanup*/)) { unwindThread(); }

HEDDLE_HOOK(int, gettid, ()) {
  machine.identityWasRead |= running->parent != nullptr;
  return taskIdOf(*running);
}
HEDDLE_HOOK(int, sched_getcpu, ()) { return 0; }

// These would act on the worker, or on a thread that only lends its storage.
HEDDLE_HOOK(int, pthread_setaffinity_np, (pthread_t, std::size_t, const void*)) { return 0; }
HEDDLE_HOOK(int, sched_setaffinity, (pid_t, std::size_t, const void*)) { return 0; }
HEDDLE_HOOK(int, pthread_setschedparam, (pthread_t, int, const void*)) { return 0; }

}  // namespace heddle
