// What one thread of a program does next, given the value that it reads.
#pragma once

#include <array>
#include <vector>

#include "tests/oracle/brute_force/execution.hpp"
#include "tests/oracle/program/program.hpp"

namespace oracle {

/// Locks, queues of waiters and semaphores are locations too, after the variables.
inline constexpr int kFirstLock = kAtomics + kPlainVariables;
inline constexpr int kFirstCondition = kFirstLock + kLocks;
inline constexpr int kFirstSemaphore = kFirstCondition + kAtomicWaiters + 1;

/// A lock holds this, or else the number of its readers.
inline constexpr int kExclusive = -1;

constexpr int initialValue(int location) {
  return location > kFirstSemaphore ? location - kFirstSemaphore : 0;
}

enum class Status : std::uint8_t { Unborn, Spawned, Running, Ended, Failed, Dropped };

struct Thread {
  const Body* body = nullptr;
  Status status = Status::Unborn;
  std::uint8_t id = 0;
  std::uint8_t pc = 0;
  std::uint8_t phase = 0;  ///< Within an instruction of several events.
  bool timedOut = false;
  std::int8_t lastEvent = kNone;  ///< Before its first, its `Spawn`.
  std::int8_t events = 0;
  std::int8_t parent = kNone;
  std::uint8_t birth = 0;  ///< How many threads its parent had spawned before it.
  std::uint8_t spawns = 0;
  std::array<std::int8_t, kChildren> children{kNone, kNone, kNone, kNone};
  std::array<bool, kChildren> joined{};
  std::array<bool, kLocks> holds{};
  std::array<const Instruction*, kRules> rules{};
  Registers registers;

  /// Null unless it is running and has one left.
  [[nodiscard]] const Instruction* instruction() const {
    return status == Status::Running && pc < body->size() ? &(*body)[pc] : nullptr;
  }
  [[nodiscard]] bool isAt(Op op) const { return instruction() != nullptr && instruction()->op == op; }
  [[nodiscard]] bool isAtEnd() const { return status == Status::Running && pc == body->size(); }
  [[nodiscard]] bool isAlive() const { return status == Status::Spawned || status == Status::Running; }

  /// It has the lock, and has not lent it out for a wait.
  [[nodiscard]] bool owns(int lock) const;

  /// Goes on to the next instruction that makes an event, or to a false assertion or assumption.
  void settle();
  void finishInstruction();
  /// The location that its next event accesses, if any.
  [[nodiscard]] int location() const;
};

struct Reaction {
  Event event;  ///< With its kind, order and value.
  Thread after;
  bool spurious = false;
  bool timesOut = false;
  bool endsWait = false;  ///< It times out, or takes the lock again after a wait.
};

/// Every way in which a thread at an access goes on, if the location holds `value`. A loop does only the
/// round in which it ends: the others change no memory, and only add constraints.
std::vector<Reaction> react(const Thread& thread, int value);

}  // namespace oracle
