// The running simulation, with what it takes to write its scripts, traces and stories.
#pragma once

#include <heddle/sim/types.hpp>
#include <memory>
#include <optional>
#include <set>

#include "runtime/vocabulary/frame.hpp"
#include "runtime/vocabulary/simulation.hpp"

namespace heddle {
struct Fault;
}

namespace heddle::simulation {

using sim::Duration;
using sim::Event;

/// A line of the trace.
struct TraceEvent {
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

struct RuleRead {
  const void* rule = nullptr;
  int node = kTest;  ///< The test also stands for the history.
  Range memory;      ///< Empty if it asks whether the node is up, or reads its disk.
  std::optional<std::string_view> key;
};

struct TypedObject {
  std::uintptr_t address = 0;
  std::uintptr_t witness = 0;  ///< A function whose parameter points at its type.
};

/// Its members are called on the test's stack, so they must not throw.
class Listener {
 public:
  virtual ~Listener() = default;
  virtual void record(const TraceEvent& event) = 0;
  /// Called before the fault is counted, while the memory that it speaks of is as it was.
  virtual void noteFault(const Fault& /*fault*/) {}

  /// Whether the members below are called, which slows the run.
  [[nodiscard]] virtual bool watchesMemory() const { return false; }
  virtual void noteAccess() {}
  virtual void noteRuleRead(const RuleRead& /*read*/) {}
};

/// What the runtime needs of the debug information.
class SourceLines {
 public:
  virtual ~SourceLines() = default;
  /// The innermost line of the user's own.
  virtual SourceLine userLine(const Backtrace& stack) = 0;
};

class SimulationHost : public Simulation {
 public:
  struct Delivery {
    std::string_view type;
    std::uint32_t elders = 0;  ///< Of that type on its link.
  };

  [[nodiscard]] virtual const sim::Options& declared() const = 0;
  /// `begin` for the only run of a process, which needs no checkpoint.
  virtual void beginOnlyRun(SimulationMode mode, Chooser& chooser) = 0;
  /// Null for none.
  virtual void listen(Listener* listener) = 0;

  /// The only step of a timed run, and the default one of an exhaustive run: the oldest message or start,
  /// or else the earliest timer or action, or else the body.
  [[nodiscard]] virtual Step defaultStep() const = 0;
  [[nodiscard]] virtual std::vector<Step> enabledSteps(const FaultBudget& left) const = 0;
  /// Of an enabled step that delivers a message.
  [[nodiscard]] virtual Delivery deliveryOf(const Step& step) const = 0;

  [[nodiscard]] virtual bool isTimed() const = 0;
  [[nodiscard]] virtual Duration now() const = 0;
  [[nodiscard]] virtual Step currentStep() const = 0;
  /// Of the body or the running step. It may be called from either side.
  [[nodiscard]] virtual Backtrace stack() const = 0;
  [[nodiscard]] virtual std::optional<int> nodeOwning(std::uintptr_t address) = 0;
  [[nodiscard]] virtual bool isHistory(std::uintptr_t address) = 0;
  [[nodiscard]] virtual bool isInLiveBlock(Range range) = 0;
  /// Empty while it is down.
  [[nodiscard]] virtual std::optional<TypedObject> objectOf(int node) const = 0;
  /// The address of each `History`, and its value.
  [[nodiscard]] virtual std::vector<std::pair<std::uintptr_t, TypedObject>> historyVariables() const = 0;

  [[nodiscard]] virtual const Fault& fault(std::size_t index) const = 0;
  [[nodiscard]] virtual Failure failureOf(const Fault& fault) const = 0;
  /// Sentences on what an exhaustive search has had to leave out, in any run so far.
  [[nodiscard]] virtual const std::set<std::string_view>& assumptions() const = 0;
};

/// The test must be waiting in its cluster's constructor.
std::unique_ptr<SimulationHost> hostSimulation(SourceLines& lines);

}  // namespace heddle::simulation
