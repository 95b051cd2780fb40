// The ways in which a search runs fewer executions than its reduction has. Each has a row in prunings.def.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace heddle {

enum class Pruning : std::uint8_t {
#define HEDDLE_PRUNING(enumerator, ...) enumerator,
#include "runtime/vocabulary/prunings.def"
};

/// What a run may have that a pruning's lemma does not cover.
enum RunFeature : std::uint32_t {
  kScheduler = 1,        ///< A hand-written schedule, or `--switch-at explicit`.
  kRaceExploration = 2,  ///< `--races explore`, or a suppression of races.
  kRules = 4,
  kGoals = 8,
  kStutters = 16,  ///< A loop iteration that changed nothing.
  kDropped = 32,   ///< A false `assume`.
  kFaults = 64,
  kSymmetryInUse = 128,
  kPreemptionBound = 256,
};

struct PruningRow {
  std::string_view name;
  std::string_view lemma;  ///< The header that says why nothing is lost.
  std::uint32_t conflicts;
  std::string_view summary;
};

inline constexpr std::array kPrunings = {
#define HEDDLE_PRUNING(enumerator, ...) PruningRow{__VA_ARGS__},
#include "runtime/vocabulary/prunings.def"
};

/// A bit for each pruning.
using PruningSet = std::uint32_t;
inline constexpr PruningSet kAllPrunings = (PruningSet{1} << kPrunings.size()) - 1;
constexpr PruningSet bitOf(Pruning pruning) { return PruningSet{1} << static_cast<unsigned>(pruning); }
constexpr const PruningRow& rowOf(Pruning pruning) { return kPrunings[static_cast<std::size_t>(pruning)]; }

/// How often each has taken effect.
struct PruningUses : std::array<std::uint64_t, kPrunings.size()> {
  void count(Pruning pruning) { ++(*this)[static_cast<std::size_t>(pruning)]; }
};

}  // namespace heddle
