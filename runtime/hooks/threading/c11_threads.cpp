// C11's <threads.h>. glibc implements it with internal calls that no other hook sees.
#include <threads.h>

#include <cerrno>

#include "runtime/hooks/hook.hpp"
#include "runtime/hooks/ranges.hpp"
#include "runtime/hooks/threading/locks.hpp"
#include "runtime/hooks/threading/threads.hpp"
#include "runtime/memory/dead_locals.hpp"
#include "runtime/objects/wait_queues.hpp"

namespace heddle {
namespace {

int toStatus(int error) {
  if (error == EBUSY) return thrd_busy;
  if (error == ETIMEDOUT) return thrd_timedout;
  return error == 0 ? thrd_success : thrd_error;
}

}  // namespace

extern "C" {
int heddle_hook_pthread_mutex_destroy(pthread_mutex_t*);
int heddle_hook_pthread_cond_init(pthread_cond_t*, const pthread_condattr_t*);
int heddle_hook_pthread_cond_destroy(pthread_cond_t*);
int heddle_hook_pthread_cond_signal(pthread_cond_t*);
int heddle_hook_pthread_cond_broadcast(pthread_cond_t*);
int heddle_hook_nanosleep(const timespec*, timespec*);
int heddle_hook_sched_yield();
}

// An int comes back in the low half of the register that a pointer would.
HEDDLE_HOOK(int, thrd_create, (pthread_t * handle, void* (*body)(void*), void* argument)) {
  return toStatus(heddle_hook_pthread_create(handle, nullptr, body, argument));
}

HEDDLE_HOOK(int, thrd_join, (pthread_t handle, int* result)) {
  void* value = nullptr;
  noteScopeBegin({addressOf(&value), addressOf(&value + 1)});
  const int error = heddle_hook_pthread_join(handle, &value);
  if (result != nullptr)
    noteRange(result, sizeof(*result), true, hookCaller()), *result = static_cast<int>(addressOf(value));
  return toStatus(error);
}

HEDDLE_HOOK(int, thrd_detach, (pthread_t handle)) { return toStatus(heddle_hook_pthread_detach(handle)); }
HEDDLE_HOOK(void, thrd_exit, (int result)) { heddle_hook_pthread_exit(pointerTo(result)); }
HEDDLE_HOOK(int, thrd_sleep, (const timespec* duration, timespec* rest)) {
  return heddle_hook_nanosleep(duration, rest) == 0 ? 0 : errno == EINTR ? -1 : -2;
}
HEDDLE_HOOK(void, thrd_yield, ()) { heddle_hook_sched_yield(); }

HEDDLE_HOOK(int, mtx_init, (pthread_mutex_t * mutex, int type)) {
  noteConstruction(mutex);
  return heddle_real_mtx_init(mutex, type);
}
HEDDLE_HOOK(void, mtx_destroy, (pthread_mutex_t * mutex)) { heddle_hook_pthread_mutex_destroy(mutex); }
HEDDLE_HOOK(int, mtx_lock, (pthread_mutex_t * mutex)) { return toStatus(lockMutex(mutex, {})); }
HEDDLE_HOOK(int, mtx_trylock, (pthread_mutex_t * mutex)) {
  return toStatus(lockMutex(mutex, {Patience::Never}));
}
HEDDLE_HOOK(int, mtx_timedlock, (pthread_mutex_t * mutex, const timespec* deadline)) {
  return toStatus(lockMutex(mutex, Patience::until(deadline)));
}
HEDDLE_HOOK(int, mtx_unlock, (pthread_mutex_t * mutex)) { return toStatus(unlockMutex(mutex)); }

HEDDLE_HOOK(int, cnd_init, (pthread_cond_t * condition)) {
  return toStatus(heddle_hook_pthread_cond_init(condition, nullptr));
}
HEDDLE_HOOK(void, cnd_destroy, (pthread_cond_t * condition)) { heddle_hook_pthread_cond_destroy(condition); }
HEDDLE_HOOK(int, cnd_wait, (pthread_cond_t * condition, pthread_mutex_t* mutex)) {
  return toStatus(waitOnCondition(condition, mutex, {}));
}
HEDDLE_HOOK(int, cnd_timedwait,
            (pthread_cond_t * condition, pthread_mutex_t* mutex, const timespec* deadline)) {
  return toStatus(waitOnCondition(condition, mutex, Patience::until(deadline)));
}
HEDDLE_HOOK(int, cnd_signal, (pthread_cond_t * condition)) {
  return toStatus(heddle_hook_pthread_cond_signal(condition));
}
HEDDLE_HOOK(int, cnd_broadcast, (pthread_cond_t * condition)) {
  return toStatus(heddle_hook_pthread_cond_broadcast(condition));
}

HEDDLE_HOOK(void, call_once, (int* control, void (*routine)())) { runOnce(control, routine); }

HEDDLE_ENTRY(int, tss_create, (pthread_key_t * key, void (*destructor)(void*))) {
  return toStatus(heddle_hook_pthread_key_create(key, destructor));
}
HEDDLE_ENTRY(void, tss_delete, (pthread_key_t key)) { heddle_hook_pthread_key_delete(key); }
HEDDLE_HOOK(void*, tss_get, (pthread_key_t key)) { return heddle_hook_pthread_getspecific(key); }
HEDDLE_HOOK(int, tss_set, (pthread_key_t key, void* value)) {
  return toStatus(heddle_hook_pthread_setspecific(key, value));
}

}  // namespace heddle
