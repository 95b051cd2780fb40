// Tells a run as a story, and explains its violations.
#pragma once

#include "explorer/simulation/scribe.hpp"

namespace heddle::simulation {

/// The run must be recorded. It stands in as `machine.observer` for as long as it lives.
class Narrator final : public Scribe, private Observer {
 public:
  Narrator(Director& inner, Runner& runner, const Assignment& assignment, std::uint64_t seed,
           bool stopsForDebugger);
  Narrator(const Narrator&) = delete;
  Narrator& operator=(const Narrator&) = delete;
  ~Narrator() override;

  void take(const Step& step) override;
  std::uint64_t draw(const Draw& draw) override;
  void record(const Happening& happening) override;
  void noteFault(const Fault& fault) override;

  /// Call once, at the end.
  std::vector<Violation> takeViolations() { return std::move(violations_); }

 private:
  // The first access of a step tells which line its handler starts at.
  void onAccess(const MemoryAccess& access) override;
  bool onRuleRead(const MemoryAccess& access) override { return watcher_.onRuleRead(access); }
  void onAllocate(Range block) override { watcher_.onAllocate(block); }
  void onFree(Range block) override { watcher_.onFree(block); }
  void onFault(const Fault& fault) override { watcher_.onFault(fault); }

  [[nodiscard]] SourceLine presentLine() const;
  [[nodiscard]] std::string tell(const Happening& happening) const;
  void explainFaults();
  void add(StoryStep step, ClusterEvent event);

  const Assignment& assignment_;
  Observer& watcher_;
  bool stopsForDebugger_;
  std::vector<StoryTurn> story_;
  std::uint32_t stepsTold_ = 0;
  std::map<std::uint64_t, std::uint32_t> sendings_;  ///< The step that sent each message on its way.
  SourceLine runLine_;                               ///< Where the body waits.
  bool seeksHandler_ = false;
  std::vector<std::size_t> faultSteps_;  ///< Where in the present turn each new fault stands.
  std::size_t faultsExplained_ = 0;
  std::vector<Violation> violations_;
};

}  // namespace heddle::simulation
