/* The runtime's entry points for Heddle's own headers. Tests use <heddle/heddle.hpp> instead. */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

/* Waiting on an address. Between begin and end no notification on it can pass, and the caller tests its
   condition with atomic loads of that address. End sleeps if asked to, and returns 0 after a time-out.
   A negative time-out means none. */
void heddle_wait_begin(const volatile void* address);
int heddle_wait_end(const volatile void* address, int sleep, long long timeout_nanoseconds);
void heddle_notify(const volatile void* address, int all);

/* The steady and the system clock, as the standard library's headers see them. */
long long heddle_library_time(int steady);

/* Waits until the four bytes at `word` equal `value`, or differ from it, and acquires them. Every write to
   them must be a read-modify-write that is followed by heddle_end_awaits. The result and the time-out are
   a semaphore's. */
int heddle_await(const volatile void* word, unsigned value, int equal, long long timeout_nanoseconds);
void heddle_end_awaits(void);

/* Call before arriving at a barrier and waiting, with its count of awaited threads and what that is reset to.
   If the result is not 0, this has done both. */
int heddle_meet(const unsigned long* awaited, const unsigned* expected);

/* Returns 0 if no permit came. A time-out of 0 only tries, and a negative one means none. */
int heddle_semaphore_acquire(int* permits, long long timeout_nanoseconds);
/* Returns how many there were before. */
int heddle_semaphore_release(int* permits, int count);

/* One update, which acquires and releases. Returns 0 if it found 0, and then only reads, as a relaxed load.
 */
int heddle_increment_unless_zero(int* count);
/* Whether the steps have to be those of release 0.1.0. */
int heddle_replays_format_one(void);

/* The calling thread's reads of this word so far race with no later write. */
void heddle_forget_reads(const void* word);

/* The calling thread's next compare-exchange is a weak one. */
void heddle_weak_exchange_follows(void);
/* Whether it failed spuriously. Under clang its `expected` has then been overwritten, and must be restored.
 */
int heddle_exchange_failed_spuriously(void);

/* Ends the check with the verdict `error`, naming `what` and the caller's line. */
void heddle_refuse(const char* what);

/* Reports a broken precondition. In `message`, {variable} stands for `object`. */
void heddle_misuse(const char* message, const volatile void* object);

/* Reports a read-write lock that the calling thread holds in another mode than the one that it gives up. */
void heddle_check_unlock(const void* lock, int shared);

/* Fails the calling thread as a false `assert` does. */
__attribute__((__noreturn__)) void heddle_fail(const char* message, const char* file, int line);

int heddle_run_tests(int argc, char** argv);
void heddle_register_test(const char* name, void (*body)(void));
void heddle_begin_rule(void* rule, int (*holds)(void* rule), const char* name, const char* file, int line);
void heddle_end_rule(void* rule);
/* `goal` points at constant text: the file, the line and the expression, each ended by a NUL. */
void heddle_declare_goal(const char* goal);
/* Before main. `test` is the one in whose body the goal is written, or null. */
void heddle_place_goal(const char* goal, void (*test)(void));
void heddle_meet_goal(const char* goal);
unsigned heddle_choose(long long count);
void heddle_assume(int condition);
void heddle_switch_context(void);
/* The threads that the caller starts between a call with 1 and one with 0 are interchangeable. */
void heddle_declare_symmetry(int begins);

/* A call of heddle::explore. The two functions fill `result`. */
struct heddle_call {
  void (*body)(void* argument);
  void* argument;
  const char* const* options;
  unsigned long option_count;
  void* result;
  void (*add_violation)(void* result, const char* kind, const char* message, const char* file, int line,
                        const char* script);
  void (*set_verdict)(void* result, const char* verdict, unsigned long long executions, const char* report);
};
void heddle_explore(const struct heddle_call* call);

#ifdef __cplusplus
}
#endif
