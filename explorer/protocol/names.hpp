// The words by which options, scripts and reports name the model's enumerations.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string_view>

#include "explorer/protocol/result.hpp"

namespace heddle {

/// An enumeration's words, in the order of its values. The argument only selects the overload.
constexpr auto namesOf(Model /*any*/) {
  return std::to_array<std::string_view>({
#define HEDDLE_MODEL(enumerator, name, factory) name,
#include "runtime/vocabulary/models.def"
  });
}
constexpr auto namesOf(Reduction /*any*/) {
  return std::to_array<std::string_view>({"none", "optimal", "auto", "states"});
}
constexpr auto namesOf(StrategyKind /*any*/) {
  return std::to_array<std::string_view>({
#define HEDDLE_STRATEGY(enumerator, name, factory) name,
#include "runtime/vocabulary/strategies.def"
  });
}
constexpr auto namesOf(SwitchAt /*any*/) { return std::to_array<std::string_view>({"all", "explicit"}); }
constexpr auto namesOf(Races /*any*/) { return std::to_array<std::string_view>({"report", "explore"}); }
constexpr auto namesOf(ThreadOrder /*any*/) {
  return std::to_array<std::string_view>({"oldest", "newest", "shuffled"});
}
constexpr auto namesOf(SimulationMode /*any*/) {
  return std::to_array<std::string_view>({"timed", "exhaustive"});
}
constexpr auto namesOf(Order /*any*/) {
  return std::to_array<std::string_view>({"relaxed", "acquire", "release", "acq_rel", "seq_cst"});
}
constexpr auto namesOf(AtomicKind /*any*/) {
  return std::to_array<std::string_view>({"load", "store", "update", "compare-exchange", "fence"});
}
constexpr auto namesOf(OrderAdvice::Kind /*any*/) {
  return std::to_array<std::string_view>({"undecided", "weaken", "strengthen", "unrepairable"});
}
constexpr auto namesOf(Verdict /*any*/) {
  return std::to_array<std::string_view>({"verified", "bounded", "incomplete", "violation", "error"});
}
constexpr auto namesOf(ViolationKind /*any*/) {
  return std::to_array<std::string_view>({"assertion", "invariant", "deadlock", "livelock", "data-race",
                                          "use-after-free", "double-free", "leak", "exception", "crash",
                                          "misuse", "context", "exit", "unreached", "out-of-bounds"});
}

template <typename Enum>
concept NamedEnum = requires(Enum value) {
  namesOf(value);
};

template <NamedEnum Enum>
constexpr std::string_view name(Enum value) {
  return namesOf(value).at(static_cast<std::size_t>(value));
}

/// `named<Model>("sc")`. Empty if no value has that name.
template <NamedEnum Enum>
constexpr std::optional<Enum> named(std::string_view word) {
  const auto names = namesOf(Enum{});
  for (std::size_t index = 0; index < names.size(); ++index) {
    if (names[index] == word) return static_cast<Enum>(index);
  }
  return std::nullopt;
}

}  // namespace heddle
