// What a thread asks for at a switch point. This is all that the search knows of a program.
#pragma once

#include <cstdint>

#include "runtime/vocabulary/bytes.hpp"

namespace heddle {

/// The contents of a location. Objects wider than eight bytes are interned by the runtime.
using Value = std::uint64_t;

/// Threads of one execution, in order of creation. The root is 0.
using ThreadId = std::uint32_t;
inline constexpr ThreadId kRootThread = 0;
inline constexpr ThreadId kNoThread = ~ThreadId{0};

/// Events of one execution, from 1 in the order in which they ran.
using EventId = std::uint32_t;
/// Dense, and stable within one process.
using LocationId = std::uint32_t;

enum class Order : std::uint8_t { Relaxed, Acquire, Release, AcqRel, SeqCst };

constexpr bool acquires(Order order) { return order == Order::Acquire || order >= Order::AcqRel; }
constexpr bool releases(Order order) { return order >= Order::Release; }

enum class OpKind : std::uint8_t {
  Load,
  Store,
  Update,  ///< Reads, and writes in the same instant if its transition says so.
  Fence,
  Choose,  ///< Has several variants and no location.
  Spawn,
  Start,
  Join,
  End,
  Exit,
  Pause,  ///< A switch point that touches nothing.
};

/// What the test did that led to an operation. Reports and scripts use it; the reduction does not.
enum class Action : std::uint8_t {
  Atomic,
  CompareExchange,
  Lock,
  LockShared,
  Unlock,
  Acquire,  ///< Of a semaphore.
  Release,
  Once,      ///< Enters a one-time initialisation.
  Patience,  ///< Chooses between waiting to be woken, timing out and waking spuriously.
  Wait,      ///< Joins a wait queue.
  Sleep,     ///< Until woken.
  Relock,    ///< After waiting on a condition variable.
  Notify,
  Wake,
  Yield,
  SwitchContext,
  Choice,
  BeginRule,
  EndRule,
  RacyRead,
  RacyWrite,
  Schedule,  ///< Between a hand-written schedule and one of its threads.
  Simulate,  ///< Asks the simulator for a decision.
  Stall,     ///< Chooses how long the thread is held up before it reads the clock.
  ReadClock,
  Kernel,  ///< A part of a system call, or of an OpenMP construct.
  Internal,
};

enum class Effect : std::uint8_t { Reads, Writes, Blocks };

/// Why a variant of an operation turns out as it does. Variant 0 is never `Spurious`.
enum class Cause : std::uint8_t { Ordinary, Spurious, TimeOut, Stall };

/// What the real thing behind an `Update` is on x86. Only a locked instruction drains the store buffer.
enum class Instruction : std::uint8_t { Locked, Load, Store };

struct Outcome {
  Value written = 0;           ///< Or the nanoseconds of a stall.
  std::uint32_t variants = 1;  ///< How many variants there are for the value that was read.
  Effect effect = Effect::Reads;
  Cause cause = Cause::Ordinary;
  Instruction instruction = Instruction::Locked;
};

struct Operation;

/// A pure function from the value read to what an `Update` or a `Choose` does.
using Transition = Outcome (*)(const Operation&, Value read, std::uint32_t variant);

struct Operation {
  OpKind kind = OpKind::Pause;
  Order order = Order::Relaxed;
  Order failureOrder = Order::Relaxed;  ///< Of an `Update` that only reads.
  /// The transition may block. Such an operation writes whenever it succeeds, and every write to its
  /// location is an `Update`; the search relies on both.
  bool blocking = false;
  /// Never reads a value older than one that causally precedes it, even without happens-before.
  bool fresh = false;
  /// Weakens `fresh` under rc11, for the load in `atomic::wait`, whose thread has just locked the wait queue.
  /// It sees what happens before each earlier notification there, which is all that C++ promises.
  bool followsNotifications = false;
  /// No switch point lies before it: in a script and for a rule it is part of the thread's current step.
  bool continuesStep = false;
  bool adds = false;         ///< It is the test's own `fetch_add` or `fetch_sub`, of at most eight bytes.
  bool endsRelease = false;  ///< It completes the release before it, and is no access of its own.
  Action action = Action::Atomic;
  std::uint32_t size = 0;
  std::uintptr_t address = 0;
  Value operand = 0;  ///< The value to store, the transition's argument, or the thread to join.
  Value expected = 0;
  Transition transition = nullptr;

  [[nodiscard]] bool accessesMemory() const { return kind <= OpKind::Update; }
  /// Whether it can race with a plain access, or with the end of a lifetime.
  [[nodiscard]] bool isChecked() const { return accessesMemory() && !isVirtual(address) && !endsRelease; }
  /// A wait whose deadline the host has let pass.
  [[nodiscard]] bool isExpiry() const { return kind == OpKind::Pause && action == Action::Sleep; }
  [[nodiscard]] bool isTimedSleep() const { return action == Action::Sleep && operand == 1; }

  [[nodiscard]] Outcome outcome(Value read, std::uint32_t variant) const {
    if (kind == OpKind::Store) return {.written = operand, .effect = Effect::Writes};
    return transition != nullptr ? transition(*this, read, variant) : Outcome{};
  }
};

}  // namespace heddle
