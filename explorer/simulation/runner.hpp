// Drives the test through one run at a time, from the host's side.
#pragma once

#include "explorer/worker/symboliser.hpp"
#include "explorer/worker/started_test.hpp"
#include "runtime/simulation/world.hpp"

namespace heddle::simulation {

/// The test must be waiting in its cluster's constructor.
class Runner {
 public:
  explicit Runner(Symboliser& symboliser);

  /// Goes back to that constructor. The first step of a run is `Resume`.
  void begin(Mode mode, Director& director, bool recording = false);
  /// The same for the only run of a process, which needs no checkpoint.
  void beginOnlyRun(Mode mode, Director& director, bool recording);

  /// The only step of a timed run, and the default one of an exhaustive run: the oldest message or start,
  /// or else the earliest timer or action, or else the body.
  [[nodiscard]] Step nextStep() const;
  /// False if there is nothing for it to take. It leaves the rules unchecked.
  bool take(const Step& step);
  void checkRules();
  void takeNext();

  [[nodiscard]] bool hasEnded() const { return !root_.live(); }
  [[nodiscard]] World& world() const { return world_; }
  [[nodiscard]] Symboliser& symboliser() const { return symboliser_; }
  [[nodiscard]] const sim::Options& declared() const { return declared_; }

  [[nodiscard]] Finding findingOf(const Fault& fault) const;
  /// Says what is still pending, for a run that has reached its limit of steps.
  [[nodiscard]] std::string describeUnrest() const;

 private:
  [[nodiscard]] const Task* nextTask() const;
  void perform(const Step& step, const Task* task);
  void resumeTest();
  void answer(const Operation& operation);

  Symboliser& symboliser_;
  World& world_ = theWorld();
  Thread& root_;
  sim::Options declared_;
  bool hasCheckpoint_ = false;
  bool waitsInConstructor_ = true;
};

inline bool isSameFault(const Finding& one, const Finding& other) {
  return one.kind == other.kind && one.where.line == other.where.line && one.where.file == other.where.file;
}

/// Adds the finding unless it is known or already there.
void report(Finding finding, const request::Explore& request, reply::Progress& progress);

/// What shrinking lowers.
struct Cost {
  std::uint64_t faults = 0;
  std::uint64_t steps = 0;

  auto operator<=>(const Cost&) const = default;
};

/// Charges a step that the search placed to the budget.
void spend(sim::Budget& left, StepKind kind);
/// Whether the search may place a fault of that kind, or heal, given the budget that is left.
bool affords(const sim::Budget& left, StepKind kind, std::uint32_t cutOff);
/// The partitions that the search may place are the even numbers from 2 up to this, exclusive.
std::uint32_t partitionLimit(std::size_t nodes);

}  // namespace heddle::simulation
