// A partial execution: events with program order, reads-from and modification order.
#pragma once

#include <cstdint>
#include <vector>

#include "tests/oracle/program/instruction.hpp"

namespace oracle {

enum class Memory : std::uint8_t { Sc, Tso, Rc11 };

enum class Kind : std::uint8_t { Read, Write, Update, Fence, Spawn, Start, End, Join, Choice, Local };

inline constexpr std::int8_t kNone = -1;

struct Event {
  Kind kind = Kind::Local;
  Order order = Order::Plain;
  bool locked = false;     ///< A read by a read-modify-write instruction that wrote nothing.
  bool fresh = false;      ///< Made by a lock, a semaphore or a wait queue, and no failed attempt.
  bool onlyLoads = false;  ///< An update for which the real library has no more than a load.
  bool notifies = false;
  bool testsWait = false;  ///< The load with which `atomic::wait` decides to sleep.
  bool shared = false;     ///< A reader takes or leaves a shared mutex.
  std::int8_t thread = 0;
  std::int8_t index = 0;  ///< In its thread.
  std::int8_t location = kNone;
  /// The write that it reads, the `Spawn` of a `Start`, or the `End` of a `Join`. None is the initial value.
  std::int8_t source = kNone;
  std::int8_t rank = 0;    ///< Of a write, from 1 in modification order.
  std::int16_t value = 0;  ///< Written, or else read or chosen.

  [[nodiscard]] bool reads() const { return kind == Kind::Read || kind == Kind::Update; }
  [[nodiscard]] bool writes() const { return kind == Kind::Write || kind == Kind::Update; }
};

/// Each event comes after its source and its thread's earlier events.
using Execution = std::vector<Event>;

bool isConsistent(const Execution& execution, Memory memory);

/// Whether two conflicting accesses, one of them plain, are not ordered by C++'s happens-before.
bool hasRace(const Execution& execution);

}  // namespace oracle
