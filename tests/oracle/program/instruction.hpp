// The language of the generated programs. The interpreter and the brute force share this file alone.
#pragma once

#include <bit>
#include <cstdint>

namespace oracle {

inline constexpr int kAtomics = 4;
inline constexpr int kPlainVariables = 4;
inline constexpr int kLocks = 3;
inline constexpr int kSharedMutex = 2;              ///< The other locks are mutexes.
inline constexpr int kConditions = 2;               ///< Each waits on lock 0.
inline constexpr int kAtomicWaiters = kConditions;  ///< To notify this is to notify atomic 0.
inline constexpr int kSemaphores = 2;               ///< Semaphore i starts with i permits.
inline constexpr int kChildren = 4;                 ///< Of one thread.
inline constexpr int kRules = 2;                    ///< Of one thread.
inline constexpr int kMaxBodies = 128;
inline constexpr int kMaxInstructions = 32;  ///< In one body.

/// Holds the descriptor to which the interpreter appends the root's history, as eight bytes, when the root
/// ends.
inline constexpr const char* kOutcomesVariable = "HEDDLE_ORACLE_OUTCOMES";

/// An instruction that makes no sense where it stands, such as `Unlock` of a lock not held, does nothing.
/// So every list of instructions is a program, and any may be removed.
enum class Op : std::uint8_t {
  Load,
  Store,
  FetchAdd,
  Exchange,
  CompareExchange,
  WeakCompareExchange,
  Fence,
  PlainRead,
  PlainWrite,
  Choose,         ///< Among `value` alternatives.
  Assume,         ///< That the last value is not `value`.
  Assert,         ///< The same. It fails at line `line`.
  AssertHistory,  ///< That the history is not `pattern`.
  BeginRule,      ///< That memory does not match `pattern`.
  EndRule,
  SwitchContext,
  Spawn,  ///< Runs body `value` as child `object`.
  Join,
  Lock,
  TryLock,
  LockShared,
  TryLockShared,
  Unlock,
  Wait,
  TimedWait,
  WaitUntil,   ///< Waits on the condition variable while atomic `expected` is not `value`.
  AtomicWait,  ///< Until atomic 0 is not `value`.
  NotifyOne,
  NotifyAll,
  Acquire,
  TryAcquire,
  Release,
  Await,        ///< Spins until the atomic holds `value`.
  AwaitBoth,    ///< Spins until one round reads `value` from the atomic and then `expected` from the next.
  AwaitAndSet,  ///< Repeats a compare-exchange from `expected` to `value` until it succeeds.
  TestAndSet,   ///< Exchanges in 1 until it gets something else.
  TestThenSet,  ///< Loads until it gets 0, and starts again unless a compare-exchange then makes that 1.
  PeekLoop,     ///< Like the next, but gives up if after its load the next atomic holds `expected`.
  ReloadLoop,   ///< Like the next, but loads afresh after each failure.
  RetryLoop,    ///< Applies `scramble` with a compare-exchange loop.
};

/// With the values of the compilers' `__ATOMIC_*` constants.
enum class Order : std::uint8_t { Relaxed, Consume, Acquire, Release, AcqRel, SeqCst, Plain };

enum class Guard : std::uint8_t { Always, IfEqual, IfDifferent };

/// Selects among forms of an instruction.
enum class Style : std::uint8_t {
  Ordinary,
  AddsLast,     ///< A write adds the last value to its operand.
  Timed,        ///< An attempt on a lock or semaphore has a deadline.
  Yields,       ///< In each round of a loop.
  Sleeps,       ///< Likewise.
  Weak,         ///< A retry loop's compare-exchange.
  Abandoned,    ///< A spawned thread need not be joined.
  TakesResult,  ///< A join adds the child's history to the parent's.
  Discards,     ///< An addition's result is not used. A store has code of its own, as an addition then has.
};

struct Instruction {
  Op op = Op::Load;
  std::uint8_t object = 0;
  std::uint8_t value = 0;
  std::uint8_t expected = 0;
  Order order = Order::Relaxed;
  Order failureOrder = Order::Relaxed;
  Style style = Style::Ordinary;
  Guard guard = Guard::Always;  ///< Compares the last value with `guardValue`.
  std::uint32_t guardValue = 0;
  std::uint32_t line = 0;
  /// For a rule, a hexadecimal digit for each atomic and then each plain variable; 0 matches any value.
  std::uint64_t pattern = 0;

  bool operator==(const Instruction&) const = default;
};

/// Never 0, so that a list of digits shows its length.
constexpr std::uint64_t digitOf(int value) { return static_cast<std::uint64_t>(value % 15) + 1; }
constexpr std::uint64_t digitAt(std::uint64_t pattern, int index) { return pattern >> (4 * index) & 15; }
/// What a `PeekLoop` adds to the value that it has loaded, if it leaves that in place.
inline constexpr int kGaveUp = 7;
constexpr int scramble(int old, int value) { return (2 * old + value) % 5; }

/// All that a thread remembers.
struct Registers {
  int last = 0;               ///< The last value that it read, chose or was told.
  std::uint64_t history = 0;  ///< A digit for each such value.

  constexpr void note(int value) {
    last = value;
    append(digitOf(value));
  }
  constexpr void append(std::uint64_t digits) {
    history = std::rotl(history, (67 - std::countl_zero(digits)) / 4 * 4) ^ digits;
  }
  [[nodiscard]] constexpr bool passes(const Instruction& instruction) const {
    return instruction.guard == Guard::Always ||
           (last == static_cast<int>(instruction.guardValue)) == (instruction.guard == Guard::IfEqual);
  }
  [[nodiscard]] constexpr int operand(const Instruction& instruction) const {
    return instruction.value + (instruction.style == Style::AddsLast ? last % 4 : 0);
  }
};

}  // namespace oracle
