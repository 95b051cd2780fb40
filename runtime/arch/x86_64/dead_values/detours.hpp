// Branches whose arms do nothing but compute on locals and pass time, as in a back-off.
#pragma once

#include <vector>

#include "runtime/arch/x86_64/dead_values/address_flow.hpp"

namespace heddle::dead_values {

/// Every path from the branch that ends `start` leads through `blocks` alone to `join`.
struct Detour {
  std::size_t start = 0;
  std::size_t join = 0;
  std::vector<std::size_t> blocks;
};

/// Whether the instruction matters only if what it writes does.
bool isInert(const Instruction& instruction, const Effect& effect);

/// Whether each loop among these blocks has a way out, and counts in steps of one with no narrow integer, or
/// repeats an interrupted sleep. Such a loop is taken to end.
bool loopsEnd(const std::vector<Block>& blocks, const std::vector<BlockEffects>& effects,
              const std::vector<std::size_t>& among);

std::vector<Detour> findDetours(const FunctionFlow& function);

}  // namespace heddle::dead_values
