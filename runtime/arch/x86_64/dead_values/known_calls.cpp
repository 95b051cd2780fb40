#include "runtime/arch/x86_64/dead_values/known_calls.hpp"

#include <dlfcn.h>

namespace heddle::dead_values {

KnownCalls::KnownCalls() {
  for (const int size : {1, 2, 4, 8, 16}) {
    for (const char* access : {"read", "write", "unaligned_read", "unaligned_write"}) {
      add(std::string("__tsan_") + access + std::to_string(size), {.arguments = "a", .onlyDelays = true});
    }
    // A 16-byte value takes two registers.
    const std::string atomic = "__tsan_atomic" + std::to_string(8 * size) + "_";
    add(atomic + "load", {.arguments = "vv", .trial = Trial::Load});
    for (const char* update : {"store", "exchange", "fetch_add", "fetch_sub", "fetch_and", "fetch_or",
                               "fetch_xor", "fetch_nand"}) {
      add(atomic + update, {size < 16 ? "vvv" : "vvvv"});
    }
    for (const char* strength : {"strong", "weak"}) {
      add(atomic + "compare_exchange_" + strength,
          {.arguments = size < 16 ? "vrvvv" : "vrvvvv", .size = size, .trial = Trial::TrueOnSuccess});
    }
    if (size < 16)
      add(atomic + "compare_exchange_val", {.arguments = "vvvvv", .trial = Trial::EqualOnSuccess});
  }
  for (const char* name : {"__tsan_read_range", "__tsan_write_range", "heddle_end_scope"})
    add(name, {.arguments = "av", .onlyDelays = true});
  for (const char* name : {"__tsan_vptr_read", "heddle_forget_reads"}) add(name, {"a"});
  add("__tsan_vptr_update", {"rv", 8});

  add("__atomic_load", {"nvwv"});
  add("__atomic_store", {"nvrv"});
  add("__atomic_exchange", {"nvrwv"});
  add("__atomic_compare_exchange", {"nvrrvv"});
  for (const char* prefix : {"", "__tsan_"}) {
    add(std::string(prefix) + "memcpy", {.arguments = "wrn", .returnsFirstArgument = true});
    add(std::string(prefix) + "memmove", {.arguments = "wrn", .returnsFirstArgument = true});
    add(std::string(prefix) + "memset", {.arguments = "wvn", .returnsFirstArgument = true});
  }
  add("memcmp", {"rrn"});
  add("nanosleep", {.arguments = "rr", .size = 16, .onlyDelays = true, .isRetried = true});
  for (const char* name : {"sleep", "usleep", "__tsan_atomic_signal_fence"})
    add(name, {.arguments = "v", .onlyDelays = true});
  for (const char* name : {"sched_yield", "thrd_yield"}) add(name, {.onlyDelays = true});
  add("clock_gettime", {"vw", 16});
  add("timespec_get", {"wv", 16});
  add("gettimeofday", {"wv", 16});
  for (const char* name : {"sem_timedwait", "pthread_mutex_timedlock"}) add(name, {"vr", 16});
  for (const char* name :
       {"pthread_cond_timedwait", "cnd_timedwait", "pthread_mutex_clocklock", "sem_clockwait"})
    add(name, {"vvr", 16});
  add("pthread_cond_clockwait", {"vvvr", 16});
  add("__errno_location", {.onlyDelays = true, .returnsErrnoAddress = true});

  for (const char* name : {"heddle_weak_exchange_follows", "heddle_exchange_failed_spuriously",
                           "heddle_switch_context", "heddle_end_awaits", "pthread_self"}) {
    add(name, {""});
  }
  for (const char* name : {"__tsan_atomic_thread_fence", "heddle_wait_begin", "heddle_assume",
                           "heddle_choose", "pthread_mutex_lock", "pthread_mutex_unlock"}) {
    add(name, {"v"});
  }
  for (const char* name : {"pthread_mutex_trylock", "pthread_spin_trylock", "sem_trywait"})
    add(name, {.arguments = "v", .trial = Trial::ZeroOnSuccess});
  add("heddle_wait_end", {"vvv"});
  add("heddle_await", {"vvvv"});

  for (const char* name : {"abort", "_ZSt9terminatev", "__stack_chk_fail", "__cxa_rethrow"}) {
    add(name, {.arguments = "", .neverReturns = true});
  }
  for (const char* name : {"exit", "pthread_exit", "_Unwind_Resume", "_ZSt20__throw_system_errori"}) {
    add(name, {.arguments = "v", .neverReturns = true});
  }
  add("__cxa_throw", {.arguments = "vvv", .neverReturns = true});
  add("__assert_fail", {.arguments = "vvvv", .neverReturns = true});

  for (const char* name : {"setjmp", "_setjmp", "__sigsetjmp", "getcontext", "swapcontext", "vfork"}) {
    add(name, {.returnsTwice = true});
  }
}

// Two names with one address have one body, so either description is true of it.
void KnownCalls::add(const std::string& name, const KnownCall& call) {
  if (const void* address = dlsym(RTLD_DEFAULT, name.c_str())) {
    calls_.emplace(reinterpret_cast<Address>(address), call);
  } else {
    dlerror();  // The test must not find this error pending.
  }
}

const KnownCall* KnownCalls::find(Address target) const {
  const auto found = calls_.find(target);
  return found != calls_.end() ? &found->second : nullptr;
}

}  // namespace heddle::dead_values
