// A simulated cluster, as its searches see it: steps to take, draws to answer, and fingerprints of its parts.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/vocabulary/bytes.hpp"
#include "runtime/vocabulary/fingerprint.hpp"
#include "runtime/vocabulary/settings.hpp"
#include "runtime/vocabulary/source_line.hpp"
#include "runtime/vocabulary/violation_kind.hpp"

namespace heddle::simulation {

/// Stands for the test's body wherever a node's index is expected.
inline constexpr int kTest = -1;
/// Likewise for the history variables, all together.
inline constexpr int kHistory = -2;

/// Those up to `Restart` touch one node; the others may touch all.
enum class StepKind : std::uint8_t { Start, Deliver, Fire, Crash, Restart, Act, Partition, Heal, Resume };

struct Step {
  StepKind kind = StepKind::Resume;
  int node = kTest;
  int from = kTest;
  /// A message's place among those on its link, a timer's number, or a bit for each node that is cut off.
  std::uint32_t index = 0;

  [[nodiscard]] bool isLocal() const { return kind <= StepKind::Restart; }
  /// Whether the test itself has brought it about, so that a run can't go quiet before it is taken.
  [[nodiscard]] bool isDue() const { return kind <= StepKind::Fire || kind == StepKind::Act; }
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
  std::string_view message;  ///< The name of its type.

  [[nodiscard]] bool isAboutMessage() const { return kind >= Kind::Fate; }
};

class Chooser {
 public:
  virtual ~Chooser() = default;
  /// Called on the test's stack, so it must not throw.
  virtual std::uint64_t draw(const Draw& draw) = 0;
};

/// The faults that an exhaustive search may still place.
struct FaultBudget {
  int drops = 0;
  int duplicates = 0;
  int crashes = 0;
  int restarts = 0;
  int partitions = 0;

  /// Whether a fault of that kind may be placed, or the network healed, while `cutOff` is in force.
  [[nodiscard]] bool affords(StepKind kind, std::uint32_t cutOff) const {
    if (kind == StepKind::Crash) return crashes > 0;
    if (kind == StepKind::Restart) return restarts > 0;
    return kind == StepKind::Heal ? cutOff != 0 : cutOff == 0 && partitions > 0;
  }
  void spend(StepKind kind) {
    if (kind == StepKind::Crash) --crashes;
    if (kind == StepKind::Restart) --restarts;
    if (kind == StepKind::Partition) --partitions;
  }
};

enum class NodeStatus : std::uint8_t {
  Starting,  ///< Built, and counts as up.
  Running,
  Down,     ///< By the test's doing.
  Crashed,  ///< By the search's, which may restart it.
};

struct NodeSnapshot {
  Fingerprint print;  ///< Of all that belongs to the node, and of its index.
  NodeStatus status = NodeStatus::Starting;
  std::vector<std::pair<std::uint32_t, std::int64_t>> timers;  ///< Each one's number and deadline, in order.
};

struct TestSnapshot {
  Fingerprint print;
  std::int64_t until = 0;  ///< No timer with a later deadline fires.
  std::uint32_t cutOff = 0;
  bool hasActionDue = false;
};

struct MessageSnapshot {
  Fingerprint print;  ///< Of its content and both its ends.
  int from = kTest;
  int to = kTest;
};

struct Failure {
  ViolationKind kind = ViolationKind::Assertion;
  SourceLine where;

  bool operator==(const Failure& other) const { return sameViolation(*this, other); }
};

enum class Ending : std::uint8_t { GoesOn, Finished, Failed, Dropped };

/// A local step depends only on its node, its message or timer, its draws and the test's own memory, and it
/// changes only its node and the network. If it writes the history, it also depends on that, though whether
/// it does so can't.
class Simulation {
 public:
  virtual ~Simulation() = default;

  [[nodiscard]] virtual FaultBudget budget() const = 0;
  [[nodiscard]] virtual bool hasFifoLinks() const = 0;

  /// Starts a run. Its first step is `Resume`, which `steps` does not count.
  virtual void begin(SimulationMode mode, Chooser& chooser) = 0;
  /// False if there is nothing for it to take. It leaves the rules unchecked.
  virtual bool take(const Step& step) = 0;
  virtual void checkRules() = 0;
  /// Takes the default step and checks the rules, until the run has ended or has taken that many steps.
  virtual void runUpTo(std::uint64_t steps) = 0;

  [[nodiscard]] virtual Ending ending() const = 0;
  [[nodiscard]] bool hasEnded() const { return ending() != Ending::GoesOn; }
  [[nodiscard]] virtual std::uint64_t steps() const = 0;
  /// Those of this run, in order.
  [[nodiscard]] virtual std::size_t failures() const = 0;
  [[nodiscard]] virtual Failure failure(std::size_t index) const = 0;

  [[nodiscard]] virtual int nodes() const = 0;
  [[nodiscard]] virtual std::string_view nameOf(int node) const = 0;
  /// In this run.
  [[nodiscard]] virtual bool wasReadByRule(int node) const = 0;
  virtual NodeSnapshot snapshotOfNode(int node) = 0;
  virtual TestSnapshot snapshotOfTest() = 0;
  virtual Fingerprint fingerprintOfHistory() = 0;
  [[nodiscard]] virtual bool stepWroteHistory() const = 0;
  /// What the last step has put on its way, in order.
  virtual std::vector<MessageSnapshot> sentByLastStep() = 0;

  /// Says what is still pending, for a run that has reached its limit of steps.
  [[nodiscard]] virtual std::string describeUnrest() const = 0;
  /// Ends the check with an error, and does not return.
  virtual void refuse(const std::string& reason) const = 0;

  /// The partitions that a search may place are the even numbers from 2 up to this, exclusive.
  [[nodiscard]] std::uint32_t partitionLimit(std::size_t nodes) const {
    constexpr std::size_t kMaxNodes = 12;
    if (nodes <= kMaxNodes) return 1U << nodes;
    refuse("a budget of partitions allows at most " + std::to_string(kMaxNodes) + " nodes");
    return 0;
  }
};

}  // namespace heddle::simulation
