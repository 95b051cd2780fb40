#pragma once

#include <pthread.h>

#include "runtime/machine/thread.hpp"

extern "C" {
int heddle_hook_pthread_create(pthread_t* handle, const pthread_attr_t* attributes, void* (*body)(void*),
                               void* argument);
int heddle_hook_pthread_join(pthread_t handle, void** result);
int heddle_hook_pthread_detach(pthread_t handle);
[[noreturn]] void heddle_hook_pthread_exit(void* result);
int heddle_hook_pthread_key_create(pthread_key_t* key, void (*destructor)(void*));
int heddle_hook_pthread_key_delete(pthread_key_t key);
void* heddle_hook_pthread_getspecific(pthread_key_t key);
int heddle_hook_pthread_setspecific(pthread_key_t key, const void* value);
}

namespace heddle {

namespace kernel {
class InterruptibleCall;
}

/// Fails unless it is a thread of this execution. `deed` begins the message.
Thread& threadNamed(pthread_t handle, const char* deed);
int taskIdOf(const Thread& thread);
Thread& startThread(void* (*body)(void*), void* argument);
/// `call` is given for a cancellation point.
HEDDLE_SPANS_SWITCH int joinThread(pthread_t handle, void** result,
                                   kernel::InterruptibleCall* call = nullptr);

/// Those of the running thread's `thread_local` objects, and then those of its keys.
void runThreadDestructors();
void runKeyDestructors();

}  // namespace heddle
