// The kinds of program that are generated, each with the comparison that suits it.
#pragma once

#include <span>
#include <string_view>

#include "tests/oracle/comparison/checks.hpp"
#include "tests/oracle/program/dice.hpp"

namespace oracle {

struct Family {
  std::string_view name;
  Case (*make)(Dice& dice);  ///< May throw `Unsuitable`.
  Check check;
  heddle::PruningSet tested = 0;  ///< A long run fails if one of these never took effect.
};

std::span<const Family> families();

}  // namespace oracle
