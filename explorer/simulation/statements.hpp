// How a script spells a simulation's steps and draws.
#pragma once

#include <map>

#include "explorer/protocol/script.hpp"
#include "runtime/host/simulation.hpp"

namespace heddle::simulation {

/// `simulate("timed", seed(7))` or `simulate("exhaustive")`, which also stands for the body's first step.
Statement openingStatement(SimulationMode mode, std::uint64_t seed);
Statement statementOf(const SimulationHost& host, const Step& step);

/// Spells the draws of one step in turn.
class DrawSpeller {
 public:
  /// Call once for each draw, before `spell`.
  void note(const Draw& draw);
  /// Without a verb for a message that is simply delivered.
  [[nodiscard]] Statement spell(const SimulationHost& host, const Draw& draw, std::uint64_t value) const;

 private:
  std::map<std::tuple<int, int, std::string_view>, std::uint64_t> sent_;
};

bool isDrawVerb(std::string_view verb);
/// A script's numbers are small, so a larger one is written as text.
Argument numberArgument(std::string name, std::uint64_t number);
std::optional<std::uint64_t> numberIn(const Argument& argument);

inline bool saysTheSame(const Statement& one, const Statement& other) {
  return one.verb == other.verb && one.arguments == other.arguments;
}

}  // namespace heddle::simulation
