// The options that decide what a search covers and how a test runs.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>

#include "runtime/vocabulary/order_site.hpp"
#include "runtime/vocabulary/prunings.hpp"

namespace heddle {

/// What the runtime has room for.
inline constexpr std::uint64_t kMaxStackBytes = std::uint64_t{256} << 20;
/// Past this, the state search would run out of 32-bit numbers.
inline constexpr std::uint64_t kMaxStateBytes = std::uint64_t{128} << 30;
/// Until a thread has accessed so many words, all its plain writes are logged.
inline constexpr std::uint32_t kRecordedWordsOfThread = 1U << 17;

inline constexpr std::uint32_t kScriptFormat = 2;

enum class Model : std::uint8_t {
#define HEDDLE_MODEL(enumerator, ...) enumerator,
#include "runtime/vocabulary/models.def"
};
enum class Reduction : std::uint8_t { None, Optimal, Auto, States };
enum class StrategyKind : std::uint8_t {
#define HEDDLE_STRATEGY(enumerator, ...) enumerator,
#include "runtime/vocabulary/strategies.def"
};
enum class SwitchAt : std::uint8_t { All, Explicit };
enum class Races : std::uint8_t { Report, Explore };
/// Which runnable thread the exhaustive search extends. Complete executions do not depend on it.
enum class ThreadOrder : std::uint8_t { Oldest, Newest, Shuffled };
enum class SimulationMode : std::uint8_t { Timed, Exhaustive };

struct Settings {
  Model model = Model::Rc11;
  Reduction reduction = Reduction::Auto;
  StrategyKind strategy = StrategyKind::Exhaustive;
  SwitchAt switchAt = SwitchAt::All;
  Races races = Races::Report;
  ThreadOrder threadOrder = ThreadOrder::Oldest;
  std::optional<std::uint32_t> preemptions;
  PruningSet disabled = 0;
  std::uint32_t spurious = 1;
  std::uint64_t seed = 1;            ///< The first seed of a sampled search.
  std::uint64_t iterations = 10000;  ///< How many seeds it runs.
  std::uint32_t maxSteps = 1000000;  ///< In one execution.
  std::uint64_t stackBytes = std::uint64_t{8} << 20;
  std::uint64_t stateBytes = 0;  ///< What the state search may use; 0 for its share of what is allowed.
  double stepSeconds = 10;       ///< CPU time that one step may take before the test counts as stuck.
  bool keepGoing = false;
  std::string graphsFile;  ///< If set, each complete execution's graph is appended to it as a line.
  std::optional<SimulationMode> simulate;  ///< Overrides the mode that a simulation declares.
  std::string traceFile;                   ///< If set, each timed run's trace is appended to it.
  bool seedGiven = false;                  ///< By the user, so that it overrides a simulation's own.
  bool iterationsGiven = false;
  bool maxStepsGiven = false;
  std::string simulatedFaults;  ///< An exhaustive simulation's links and budget, in words.

  std::uint32_t stalls = 1;              ///< Clock readings per execution before which a thread is held up.
  std::optional<std::int64_t> patience;  ///< In nanoseconds: no thread is held up this long.
  std::uint32_t reuse = 0;  ///< Allocations and thread starts per execution that get a freed address or id.
  std::optional<OrderAssignment> orders;  ///< If set, the test runs under it, and its sites are listed.
  /// A replay of an older script has the steps and the clocks of its release.
  std::uint32_t scriptFormat = kScriptFormat;

  bool ignoresLeaks = false;
  bool ignoresExit = false;
  std::set<std::string> suppressions;  ///< Each is `race:`, `race_top:` or `leak:`, and then a pattern.

  [[nodiscard]] bool suppressesRaces() const {
    const auto first = suppressions.lower_bound("race");
    return first != suppressions.end() && first->starts_with("race");
  }
  [[nodiscard]] bool enables(Pruning pruning) const { return (disabled & bitOf(pruning)) == 0; }
  bool operator==(const Settings&) const = default;
};

/// What the search has found out about a test and must know from its start, such as the variables that
/// race under `--races explore`. Only the engine reads them. Each is one word without `;` or spaces.
using Facts = std::set<std::string>;

}  // namespace heddle
