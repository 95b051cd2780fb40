/* The runtime's entry points for <DeterministicConcurrency>. */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

void* heddle_scheduler_create(unsigned long threads);
void heddle_scheduler_set_body(void* scheduler, long long index, void (*body)(void*), void* argument);
void heddle_scheduler_destroy(void* scheduler);
/* Whether the body was called. For use after the destruction, when that can no longer change. */
int heddle_scheduler_has_run(void* scheduler, long long index);

enum heddle_turn_flags { HEDDLE_TURN_COUNTED = 1, HEDDLE_TURN_OF_ACCESSES = 2, HEDDLE_TURN_UNORDERED = 4 };
void heddle_scheduler_turn(void* scheduler, long long index, long long count, int flags);
void heddle_scheduler_proceed(void* scheduler, long long index);
void heddle_scheduler_wait(void* scheduler, long long index);

/* A status is a value of thread_status_t. */
int heddle_scheduler_status(void* scheduler, long long index);
void heddle_scheduler_await(void* scheduler, long long index, int status);
long long heddle_scheduler_await_one(void* scheduler, const long long* indices, unsigned long count,
                                     int status);

/* For a lock of the C library. */
void heddle_scheduler_await_locked(void* scheduler, const void* lock);
/* Brackets a wait that the header itself makes, with 1 and then 0. */
void heddle_scheduler_set_waiting(void* scheduler, int waiting);

void heddle_scheduler_join(void* scheduler, long long index);
void heddle_scheduler_join_all(void* scheduler);

/* A script's statement about the next turn. A negative step or value means that it has none. */
void heddle_scheduler_decide(void* scheduler, const char* verb, long long step, long long value);
void heddle_scheduler_wake(void* scheduler, long long index);

#ifdef __cplusplus
}
#endif
