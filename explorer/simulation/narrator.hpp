// Tells a run as a story, and explains its violations.
#pragma once

#include "explorer/simulation/script_writer.hpp"
#include "explorer/simulation/state_tracker.hpp"

namespace heddle::simulation {

/// It listens to the host for as long as it lives, and passes what it hears on to the trace.
class Narrator final : public ScriptWriter, private Listener {
 public:
  Narrator(Chooser& inner, Listener& trace, SimulationHost& host, Symboliser& symboliser,
           const Assignment& assignment, std::uint64_t seed, bool stopsForDebugger);
  Narrator(const Narrator&) = delete;
  Narrator& operator=(const Narrator&) = delete;
  ~Narrator() override;

  void take(const Step& step) override;
  std::uint64_t draw(const Draw& draw) override;

  /// Call once, at the end.
  std::vector<Violation> takeViolations() { return std::move(violations_); }

 private:
  void record(const TraceEvent& traced) override;
  void noteFault(const Fault& fault) override;
  [[nodiscard]] bool watchesMemory() const override { return true; }
  // The first access of a step tells which line its handler starts at.
  void noteAccess() override;
  void noteRuleRead(const RuleRead& read) override;

  [[nodiscard]] SourceLine presentLine() const;
  [[nodiscard]] std::string tell(const TraceEvent& traced) const;
  void tellChanges();
  void explainFaults();
  void add(StoryStep step, ClusterEvent event);

  const Assignment& assignment_;
  Listener& trace_;
  Symboliser& symboliser_;
  StateTracker state_;
  bool stopsForDebugger_;
  std::vector<StoryTurn> story_;
  std::uint32_t stepsTold_ = 0;
  std::map<std::uint64_t, std::uint32_t> sendings_;  ///< The step that sent each message on its way.
  SourceLine runLine_;                               ///< Where the body waits.
  bool seeksHandler_ = false;
  /// Where in the present turn each new fault stands, and the values on which it broke a rule.
  std::vector<std::pair<std::size_t, std::vector<Note>>> newFaults_;
  std::size_t faultsExplained_ = 0;
  std::vector<Violation> violations_;
};

}  // namespace heddle::simulation
