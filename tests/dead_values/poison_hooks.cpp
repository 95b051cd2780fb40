// Stands in for libheddle.so: runs a test natively, and at each hook overwrites every register and stack
// byte that DeadValues calls dead. A value that was wrongly called dead changes what the test does.
#include <pthread.h>

#include <cstdio>
#include <cstring>
#include <mutex>

#include "runtime/arch/x86_64/dead_values/dead_values.hpp"

namespace {

constexpr std::uintptr_t kPoison = 0xa5a5a5a5a5a5a5a5;

struct Poisoner {
  std::mutex mutex;
  heddle::DeadValues liveness;
  long registers = 0;
  long bytes = 0;
};

Poisoner& poisoner() {
  static auto* const only = new Poisoner;
  return *only;
}

std::uintptr_t findStackTop() {
  pthread_attr_t attributes;
  void* bottom = nullptr;
  std::size_t size = 0;
  pthread_getattr_np(pthread_self(), &attributes);
  pthread_attr_getstack(&attributes, &bottom, &size);
  pthread_attr_destroy(&attributes);
  return reinterpret_cast<std::uintptr_t>(bottom) + size;
}

__attribute__((destructor)) void printTotals() {
  std::fprintf(stderr, "poisoned %ld registers and %ld bytes\n", poisoner().registers, poisoner().bytes);
}

}  // namespace

extern "C" __attribute__((used)) void poisonDeadValues(heddle::CallState* call) {
  thread_local const std::uintptr_t stackTop = findStackTop();
  Poisoner& self = poisoner();
  const std::lock_guard lock(self.mutex);
  const heddle::CallState before = *call;
  for (std::size_t number = 0; number < before.registers.size(); ++number) {
    if (!self.liveness.isDead(before, stackTop, static_cast<heddle::SavedRegister>(number))) continue;
    call->registers[number] = kPoison;
    ++self.registers;
  }
  const std::uintptr_t end = std::min(stackTop, before.stackPointer + 2048);
  for (std::uintptr_t word = before.stackPointer + 8; word < end; word += 8) {
    const std::uint8_t dead = self.liveness.deadBytes(before, stackTop, word);
    for (int byte = 0; byte < 8; ++byte) {
      if ((dead >> byte & 1) == 0) continue;
      reinterpret_cast<std::uint8_t*>(word)[byte] = kPoison & 0xff;
      ++self.bytes;
    }
  }
}

// Each hook builds a CallState, takes its registers back from it, and goes on to the function `do_NAME`.
asm(R"(
  .macro poisoning_hook name
  .text
  .globl __tsan_\name
  .type __tsan_\name, @function
__tsan_\name:
  mov %rsp, %rax
  .irp register, rdi, rsi, rdx, rcx, r8, r9, rax, r15, r14, r13, r12, rbp, rbx
  push %\register
  .endr
  mov %rsp, %rdi
  call poisonDeadValues
  .irp register, rbx, rbp, r12, r13, r14, r15, rax, r9, r8, rcx, rdx, rsi, rdi
  pop %\register
  .endr
  jmp do_\name
  .endm
)");

#define HOOK(name, result, parameters) \
  asm("poisoning_hook " #name);        \
  extern "C" __attribute__((used)) result do_##name parameters

#define PLAIN_HOOKS(size)                      \
  HOOK(read##size, void, (void*)) {}           \
  HOOK(write##size, void, (void*)) {}          \
  HOOK(unaligned_read##size, void, (void*)) {} \
  HOOK(unaligned_write##size, void, (void*)) {}

#define UPDATE_HOOK(bits, T, name, builtin) \
  HOOK(atomic##bits##_##name, T, (T * object, T value)) { return builtin(object, value, __ATOMIC_SEQ_CST); }

#define EXCHANGE_HOOK(bits, T, strength)                                                                    \
  HOOK(atomic##bits##_compare_exchange_##strength, int, (T * object, T * expected, T value)) {              \
    return __atomic_compare_exchange_n(object, expected, value, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST); \
  }

#define ATOMIC_HOOKS(bits, T)                                                                      \
  HOOK(atomic##bits##_load, T, (T * object)) { return __atomic_load_n(object, __ATOMIC_SEQ_CST); } \
  HOOK(atomic##bits##_compare_exchange_val, T, (T * object, T expected, T value)) {                \
    return __sync_val_compare_and_swap(object, expected, value);                                   \
  }                                                                                                \
  EXCHANGE_HOOK(bits, T, strong)                                                                   \
  EXCHANGE_HOOK(bits, T, weak)                                                                     \
  UPDATE_HOOK(bits, T, store, __atomic_exchange_n)                                                 \
  UPDATE_HOOK(bits, T, exchange, __atomic_exchange_n)                                              \
  UPDATE_HOOK(bits, T, fetch_add, __atomic_fetch_add)                                              \
  UPDATE_HOOK(bits, T, fetch_sub, __atomic_fetch_sub)                                              \
  UPDATE_HOOK(bits, T, fetch_and, __atomic_fetch_and)                                              \
  UPDATE_HOOK(bits, T, fetch_or, __atomic_fetch_or)

PLAIN_HOOKS(1)
PLAIN_HOOKS(2)
PLAIN_HOOKS(4)
PLAIN_HOOKS(8)
PLAIN_HOOKS(16)
ATOMIC_HOOKS(8, std::uint8_t)
ATOMIC_HOOKS(16, std::uint16_t)
ATOMIC_HOOKS(32, std::uint32_t)
ATOMIC_HOOKS(64, std::uint64_t)
HOOK(read_range, void, ()) {}
HOOK(write_range, void, ()) {}
HOOK(vptr_read, void, ()) {}
HOOK(vptr_update, void, ()) {}
HOOK(atomic_thread_fence, void, ()) { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
HOOK(atomic_signal_fence, void, ()) {}

#pragma GCC visibility push(default)
extern "C" void __tsan_init() {}
extern "C" void heddle_begin_scope() {}
extern "C" void heddle_end_scope() {}
extern "C" void heddle_weak_exchange_follows() {}
extern "C" int heddle_exchange_failed_spuriously() { return 0; }
extern "C" void* __tsan_memcpy(void* to, void* from, std::size_t size) { return std::memcpy(to, from, size); }
extern "C" void* __tsan_memset(void* to, int byte, std::size_t size) { return std::memset(to, byte, size); }
#pragma GCC visibility pop
