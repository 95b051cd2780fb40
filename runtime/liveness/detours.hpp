// Branches whose arms do nothing but compute on locals and pass time, as in a back-off.
#pragma once

#include <vector>

#include "runtime/liveness/address_flow.hpp"

namespace heddle::liveness {

/// Every path from the branch that ends `start` leads through `blocks` alone to `join`.
struct Detour {
  std::size_t start = 0;
  std::size_t join = 0;
  std::vector<std::size_t> blocks;
};

/// Whether the instruction matters only if what it writes does.
bool isInert(const Instruction& instruction, const Effect& effect);

/// A loop among the blocks of a detour is taken to end, if it has a way out.
std::vector<Detour> findDetours(const FunctionFlow& function);

}  // namespace heddle::liveness
