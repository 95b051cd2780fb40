// The comparisons of the engine with brute force. Each throws `Mismatch` or `Unsuitable`.
#pragma once

#include <map>

#include "tests/oracle/comparison/engine.hpp"

namespace oracle {

/// A program, without its epilogues, and the options under which to search it.
struct Case {
  Program program;
  heddle::Settings settings;
};

/// How many programs, graphs, violations of each kind and so on were compared.
using Counts = std::map<std::string, std::uint64_t>;

using Check = void (*)(Engine& engine, const Case& given, Counts& counts);

/// The brute force that corresponds to the case's settings.
StateSpace enumerate(const Case& given, Switching switching);

/// Under each model the engine runs each consistent graph once, and a weaker model loses none. Under the
/// case's own model it also does so with other thread orders and a frontier that is dealt over and over.
void checkGraphs(Engine& engine, const Case& given, Counts& counts);

using SpaceOfEachModel = std::map<heddle::Model, StateSpace>;

/// `checkGraphs` for several programs in one search, as starting a worker costs more than searching one.
class GraphBatch {
 public:
  static constexpr std::size_t kCapacity = 25;

  /// All must have the same `spurious`. Throws `Unsuitable`.
  void add(const Case& given);
  void check(Engine& engine, Counts& counts) const;

 private:
  std::vector<Case> cases_;
  SpaceOfEachModel spaces_;
};

/// As `checkBehaviour`, and again in a search that stops at the first violation.
void checkPreemptions(Engine& engine, const Case& given, Counts& counts);
/// Within a bound on preemptions, the reduction keeps each graph and violation of `--reduction none`.
void checkTurns(Engine& engine, const Case& given, Counts& counts);
/// The engine finds exactly the violations and outcomes that there are, within any preemption bound.
void checkBehaviour(Engine& engine, const Case& given, Counts& counts);

/// Each graph exactly once under every thread order, or `checkBehaviour` if the program has a fault.
void checkGraphsOrBehaviour(Engine& engine, const Case& given, Counts& counts);

/// `checkBehaviour` with each small bound on a variable's writes assumed, be it right or wrong.
void checkWriteBounds(Engine& engine, const Case& given, Counts& counts);

/// `checkBehaviour` under each reduction.
void checkReductions(Engine& engine, const Case& given, Counts& counts);

/// Under each model, the state search finds a violation if there is one, and otherwise every outcome. It may
/// hand over instead, which is counted.
void checkStates(Engine& engine, const Case& given, Counts& counts);

/// Each violation's script is as short as can be, has the fewest stale reads, and replays.
void checkScripts(Engine& engine, const Case& given, Counts& counts);

}  // namespace oracle
