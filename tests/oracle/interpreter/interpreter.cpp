// A test that runs the program given as its arguments, so that no generated program has to be compiled.
// Each loop of the language is a real loop here, which touches nothing of the interpreter's own state.
#include <heddle/abi.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <cstring>
#include <ctime>

#include "tests/oracle/program/instruction.hpp"

namespace oracle {
namespace {

struct Code {
  Instruction instructions[kMaxInstructions];
  std::size_t size = 0;
};

constexpr const char* kFile = "program";

constinit Code bodies[kMaxBodies];
int outcomesFile = -1;
/// Otherwise every thread returns null, which leaves threads that run the same body interchangeable.
bool resultsAreTaken = false;

int atomics[kAtomics] asm("atomics");  // Facts name it.
int plain[kPlainVariables];
pthread_mutex_t mutexes[kSharedMutex] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};
pthread_rwlock_t sharedMutex = PTHREAD_RWLOCK_INITIALIZER;
pthread_cond_t conditions[kConditions] = {PTHREAD_COND_INITIALIZER, PTHREAD_COND_INITIALIZER};
sem_t semaphores[kSemaphores];

struct Thread {
  Registers registers;
  pthread_t children[kChildren] = {};
  bool spawned[kChildren] = {};
  bool joinable[kChildren] = {};
  bool holds[kLocks] = {};
  std::uint64_t rules[kRules] = {};
  bool ruleInForce[kRules] = {};
};

int nibble(char digit) { return digit <= '9' ? digit - '0' : digit - 'a' + 10; }

// Before main, so that it is no part of any execution.
[[gnu::constructor]] void loadProgram(int argc, char** argv) {
  if (argc - 1 > kMaxBodies) std::abort();
  for (int index = 1; index < argc; ++index) {
    Code& body = bodies[index - 1];
    const char* digits = argv[index] + 1;
    const std::size_t bytes = std::strlen(digits) / 2;
    if (bytes > sizeof body.instructions) std::abort();
    body.size = bytes / sizeof(Instruction);
    for (std::size_t at = 0; at < bytes; ++at) {
      reinterpret_cast<unsigned char*>(body.instructions)[at] =
          nibble(digits[2 * at]) * 16 + nibble(digits[2 * at + 1]);
    }
    for (const Instruction& one : body.instructions) resultsAreTaken |= one.style == Style::TakesResult;
  }
  // A write to a descriptor that was inherited makes no event.
  if (const char* number = std::getenv(kOutcomesVariable)) outcomesFile = std::atoi(number);
}

timespec soon() {
  timespec deadline{};
  clock_gettime(CLOCK_REALTIME, &deadline);
  ++deadline.tv_sec;
  return deadline;
}

// It stops at the first difference, so what it reads depends on the state.
int ruleHolds(void* rule) {
  const std::uint64_t pattern = *static_cast<const std::uint64_t*>(rule);
  for (int index = 0; index < kAtomics + kPlainVariables; ++index) {
    if (digitAt(pattern, index) == 0) continue;
    const int value =
        index < kAtomics ? __atomic_load_n(&atomics[index], __ATOMIC_RELAXED) : plain[index - kAtomics];
    if (digitOf(value) != digitAt(pattern, index)) return 1;
  }
  return 0;
}

[[gnu::noinline]] void addTo(int* atomic, int operand, int order) {
  __atomic_fetch_add(atomic, operand, order);
}

[[gnu::noinline]] void mark(int* atomic, int value, int order) { __atomic_store_n(atomic, value, order); }

void backOff(Style style) {
  if (style == Style::Yields) sched_yield();
  if (style == Style::Sleeps) usleep(10);
}

bool replace(int* atomic, int old, int desired, int order, Style style) {
  return style == Style::Weak
             ? __atomic_compare_exchange_n(atomic, &old, desired, true, order, __ATOMIC_RELAXED)
             : __atomic_compare_exchange_n(atomic, &old, desired, false, order, __ATOMIC_RELAXED);
}

// The instruction is read first: the search gives up no failed iteration that has touched new plain memory.
[[gnu::noinline]] void loop(Registers& registers, const Instruction& instruction) {
  int* const atomic = &atomics[instruction.object];
  const int order = static_cast<int>(instruction.order);
  const int failureOrder = static_cast<int>(instruction.failureOrder);
  int* const next = &atomics[instruction.object ^ 1];
  const int value = instruction.value;
  const int expected = instruction.expected;
  const Style style = instruction.style;
  switch (instruction.op) {
    case Op::Await:
      while (__atomic_load_n(atomic, order) != value) backOff(style);
      break;
    case Op::AwaitBoth:
      while (__atomic_load_n(atomic, order) != value || __atomic_load_n(next, order) != expected) {
        backOff(style);
      }
      break;
    case Op::AwaitAndSet:
      while (!replace(atomic, expected, value, order, style)) backOff(style);
      break;
    case Op::TestAndSet:
      while (__atomic_exchange_n(atomic, 1, order) == 1) backOff(style);
      break;
    case Op::TestThenSet:
      while (__atomic_load_n(atomic, failureOrder) != 0 || !replace(atomic, 0, 1, order, style))
        backOff(style);
      break;
    case Op::PeekLoop:
      for (;; backOff(style)) {
        const int old = __atomic_load_n(atomic, failureOrder);
        if (__atomic_load_n(next, __ATOMIC_RELAXED) == expected) return registers.note(old + kGaveUp);
        if (replace(atomic, old, scramble(old, value), order, style)) return registers.note(old);
      }
    case Op::ReloadLoop:
      for (;; backOff(style)) {
        const int old = __atomic_load_n(atomic, failureOrder);
        if (replace(atomic, old, scramble(old, value), order, style)) return registers.note(old);
      }
    default: {
      int old = __atomic_load_n(atomic, __ATOMIC_RELAXED);
      if (style == Style::Weak) {
        while (!__atomic_compare_exchange_n(atomic, &old, scramble(old, value), true, order, failureOrder)) {
        }
      } else {
        while (!__atomic_compare_exchange_n(atomic, &old, scramble(old, value), false, order, failureOrder)) {
          backOff(style);
        }
      }
      registers.note(old);
    }
  }
}

[[gnu::noinline]] void access(Registers& registers, const Instruction& instruction) {
  int* const atomic = &atomics[instruction.object];
  const int order = static_cast<int>(instruction.order);
  const int failureOrder = static_cast<int>(instruction.failureOrder);
  const int operand = registers.operand(instruction);
  int seen = instruction.expected;
  switch (instruction.op) {
    case Op::Load: return registers.note(__atomic_load_n(atomic, order));
    case Op::Store:
      if (instruction.style == Style::Discards) return mark(atomic, operand, order);
      return __atomic_store_n(atomic, operand, order);
    case Op::FetchAdd:
      if (instruction.style == Style::Discards) return addTo(atomic, operand, order);
      return registers.note(__atomic_fetch_add(atomic, operand, order));
    case Op::Exchange: return registers.note(__atomic_exchange_n(atomic, operand, order));
    case Op::CompareExchange:
      __atomic_compare_exchange_n(atomic, &seen, operand, false, order, failureOrder);
      return registers.note(seen);
    case Op::WeakCompareExchange:
      return registers.note(__atomic_compare_exchange_n(atomic, &seen, operand, true, order, failureOrder));
    case Op::Fence: return __atomic_thread_fence(order);
    case Op::PlainRead: return registers.note(plain[instruction.object]);
    default: plain[instruction.object] = operand;
  }
}

bool tryLock(const Instruction& instruction) {
  const bool shared = instruction.op == Op::TryLockShared;
  if (instruction.style != Style::Timed) {
    if (instruction.object != kSharedMutex) return pthread_mutex_trylock(&mutexes[instruction.object]) == 0;
    return (shared ? pthread_rwlock_tryrdlock(&sharedMutex) : pthread_rwlock_trywrlock(&sharedMutex)) == 0;
  }
  const timespec deadline = soon();
  if (instruction.object != kSharedMutex) {
    return pthread_mutex_timedlock(&mutexes[instruction.object], &deadline) == 0;
  }
  return (shared ? pthread_rwlock_timedrdlock(&sharedMutex, &deadline)
                 : pthread_rwlock_timedwrlock(&sharedMutex, &deadline)) == 0;
}

[[gnu::noinline]] void useLock(Thread& thread, const Instruction& instruction) {
  bool& holds = thread.holds[instruction.object];
  if (holds != (instruction.op == Op::Unlock)) return;
  const bool isMutex = instruction.object != kSharedMutex;
  holds = !holds;
  switch (instruction.op) {
    case Op::Lock:
      isMutex ? pthread_mutex_lock(&mutexes[instruction.object]) : pthread_rwlock_wrlock(&sharedMutex);
      break;
    case Op::LockShared: pthread_rwlock_rdlock(&sharedMutex); break;
    case Op::Unlock:
      isMutex ? pthread_mutex_unlock(&mutexes[instruction.object]) : pthread_rwlock_unlock(&sharedMutex);
      break;
    default: holds = tryLock(instruction); thread.registers.note(holds);
  }
}

[[gnu::noinline]] void useAtomicWait(const Instruction& instruction) {
  const std::atomic_ref<int> atomic(atomics[0]);
  if (instruction.op == Op::AtomicWait)
    atomic.wait(instruction.value, static_cast<std::memory_order>(instruction.order));
  if (instruction.op == Op::NotifyOne) atomic.notify_one();
  if (instruction.op == Op::NotifyAll) atomic.notify_all();
}

[[gnu::noinline]] void useCondition(Thread& thread, const Instruction& instruction) {
  if (instruction.object == kAtomicWaiters) return useAtomicWait(instruction);
  pthread_cond_t* const condition = &conditions[instruction.object];
  if (instruction.op == Op::NotifyOne) pthread_cond_signal(condition);
  if (instruction.op == Op::NotifyAll) pthread_cond_broadcast(condition);
  if (!thread.holds[0]) return;
  if (instruction.op == Op::Wait) pthread_cond_wait(condition, &mutexes[0]);
  if (instruction.op == Op::TimedWait) {
    const timespec deadline = soon();
    thread.registers.note(pthread_cond_timedwait(condition, &mutexes[0], &deadline) != 0);
  }
  if (instruction.op != Op::WaitUntil) return;
  while (__atomic_load_n(&atomics[instruction.expected], __ATOMIC_RELAXED) != instruction.value) {
    pthread_cond_wait(condition, &mutexes[0]);
  }
}

[[gnu::noinline]] void useSemaphore(Registers& registers, const Instruction& instruction) {
  sem_t* const semaphore = &semaphores[instruction.object];
  if (instruction.op == Op::Acquire) {
    sem_wait(semaphore);
  } else if (instruction.op == Op::Release) {
    sem_post(semaphore);
  } else if (instruction.style == Style::Timed) {
    const timespec deadline = soon();
    registers.note(sem_timedwait(semaphore, &deadline) == 0);
  } else {
    registers.note(sem_trywait(semaphore) == 0);
  }
}

void* run(void* body);

[[gnu::noinline]] void useChild(Thread& thread, const Instruction& instruction) {
  const int child = instruction.object;
  if (instruction.op == Op::Spawn) {
    if (thread.spawned[child]) return;
    thread.spawned[child] = thread.joinable[child] = true;
    pthread_create(&thread.children[child], nullptr, run, &bodies[instruction.value]);
  } else if (thread.joinable[child]) {
    thread.joinable[child] = false;
    void* history = nullptr;
    pthread_join(thread.children[child], instruction.style == Style::TakesResult ? &history : nullptr);
    thread.registers.append(reinterpret_cast<std::uintptr_t>(history));
  }
}

[[gnu::noinline]] void useHeddle(Thread& thread, const Instruction& instruction) {
  Registers& registers = thread.registers;
  const int line = static_cast<int>(instruction.line);
  switch (instruction.op) {
    case Op::Choose: return registers.note(static_cast<int>(heddle_choose(instruction.value)));
    case Op::Assume: return heddle_assume(registers.last != instruction.value);
    case Op::Assert:
      if (registers.last == instruction.value) heddle_fail("last value", kFile, line);
      return;
    case Op::AssertHistory:
      if (registers.history == instruction.pattern) heddle_fail("history", kFile, line);
      return;
    case Op::BeginRule:
      if (thread.ruleInForce[instruction.object]) return;
      thread.ruleInForce[instruction.object] = true;
      thread.rules[instruction.object] = instruction.pattern;
      return heddle_begin_rule(&thread.rules[instruction.object], ruleHolds, "pattern", kFile, line);
    case Op::EndRule:
      if (!thread.ruleInForce[instruction.object]) return;
      thread.ruleInForce[instruction.object] = false;
      return heddle_end_rule(&thread.rules[instruction.object]);
    default: heddle_switch_context();
  }
}

void execute(Thread& thread, const Instruction& instruction) {
  if (instruction.op <= Op::PlainWrite) return access(thread.registers, instruction);
  if (instruction.op <= Op::SwitchContext) return useHeddle(thread, instruction);
  if (instruction.op <= Op::Join) return useChild(thread, instruction);
  if (instruction.op <= Op::Unlock) return useLock(thread, instruction);
  if (instruction.op <= Op::NotifyAll) return useCondition(thread, instruction);
  if (instruction.op <= Op::Release) return useSemaphore(thread.registers, instruction);
  loop(thread.registers, instruction);
}

std::uint64_t historyOf(const Code& code) {
  Thread thread;
  for (std::size_t index = 0; index < code.size; ++index) {
    if (thread.registers.passes(code.instructions[index])) execute(thread, code.instructions[index]);
  }
  return thread.registers.history;
}

void* run(void* body) {
  const std::uint64_t history = historyOf(*static_cast<const Code*>(body));
  return resultsAreTaken ? reinterpret_cast<void*>(history) : nullptr;
}

}  // namespace
}  // namespace oracle

int main() {
  using namespace oracle;
  for (int index = 0; index < kSemaphores; ++index) sem_init(&semaphores[index], 0, index);
  const std::uint64_t history = historyOf(bodies[0]);
  return outcomesFile >= 0 && write(outcomesFile, &history, sizeof history) != sizeof history;
}
