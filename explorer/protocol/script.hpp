// A schedule as people read, edit and commit it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "runtime/vocabulary/settings.hpp"

namespace heddle {

/// `3`, `root`, `steps(2)` or `"text"`.
struct Argument {
  std::string name;                     ///< `root` or `steps`; empty for a bare number or a string.
  std::optional<std::uint64_t> number;  ///< Bare, or in the parentheses after `name`.
  std::optional<std::string> text;

  bool operator==(const Argument&) const = default;
};

/// `sch.verb(arguments);  // comment`. The engine gives the verbs their meaning.
struct Statement {
  std::string verb;
  std::vector<Argument> arguments;
  std::string comment;
  std::uint32_t line = 0;  ///< Where it starts in the file it was read from.
};

struct Script {
  std::string test;
  /// The header holds those that a replay needs: model, switchAt, races, spurious and stackBytes.
  Settings settings;
  Facts facts;
  std::vector<std::string> programArguments;
  std::vector<Statement> statements;
};

inline constexpr const char* kTurnVerb = "switchContextTo";

}  // namespace heddle
