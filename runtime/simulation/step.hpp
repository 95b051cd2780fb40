// What the simulated world and its host say to each other.
#pragma once

#include <heddle/sim/abi.hpp>
#include <string>
#include <vector>

#include "runtime/machine/faults.hpp"

namespace heddle::simulation {

using sim::Duration;
using sim::Event;
using sim::Id;
using sim::Mode;
using sim::Span;
using sim::detail::Object;
using sim::detail::Type;

/// Stands for the test's body wherever a node's index is expected.
inline constexpr int kTest = -1;

/// Those up to `Restart` touch one node; the others may touch all.
enum class StepKind : std::uint8_t { Start, Deliver, Fire, Crash, Restart, Act, Partition, Heal, Resume };

struct Step {
  StepKind kind = StepKind::Resume;
  int node = kTest;
  int from = kTest;
  /// A message's place among those on its link, a timer's number, or a bit for each node that is cut off.
  std::uint32_t index = 0;

  [[nodiscard]] bool isLocal() const { return kind <= StepKind::Restart; }
  bool operator==(const Step&) const = default;
};

enum Fate : std::uint8_t { kDelivered, kDropped, kDuplicated };

/// A decision within a step, with an answer in `0..last`.
struct Draw {
  enum class Kind : std::uint8_t { Choice, Chance, Delay, Fate, Latency };

  Kind kind = Kind::Choice;
  int node = kTest;
  std::uint64_t last = 0;
  std::int64_t least = 0;  ///< What the answer 0 stands for.
  double probability = 0;  ///< Of the answer 1, for a `Chance` or a `Fate`.
  double duplication = 0;
  int to = kTest;
  const Type* message = nullptr;
};

/// A line of the trace.
struct Happening {
  Event::Kind kind = Event::Started;
  int node = kTest;
  int peer = kTest;
  std::uint64_t number = 0;  ///< Of a message or a timer, from 1.
  std::string text;
  std::string detail;  ///< Why a message was dropped, or a key on disk.
  std::vector<std::vector<int>> sides;
  SourceLine where;  ///< Of a broken rule.
  std::uint64_t step = 0;
  Duration time{};
};

/// Its members are called on the test's stack, so they must not throw.
class Director {
 public:
  virtual ~Director() = default;
  virtual std::uint64_t draw(const Draw& draw) = 0;
  /// Called only while `World::recording` is set.
  virtual void record(const Happening& /*happening*/) {}
  /// Called before the fault is recorded, while the memory that it speaks of is as it was.
  virtual void noteFault(const Fault& /*fault*/) {}
};

/// The test waits at an `Action::Simulate` with one of these as its operand.
enum class Wait : std::uint8_t { ForHost, ForStep, ForRules };

}  // namespace heddle::simulation
