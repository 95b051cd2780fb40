// The basic blocks of a function, with the edges that exceptions take.
#pragma once

#include <optional>
#include <vector>

#include "runtime/arch/x86_64/dead_values/instruction.hpp"
#include "runtime/arch/x86_64/dead_values/known_calls.hpp"

namespace heddle::dead_values {

/// A call is always the last instruction of its block.
struct Block {
  Address end = 0;
  std::vector<Instruction> instructions;
  std::vector<std::size_t> successors;
};

enum class Exceptions : bool { Followed, Ignored };

/// The entry comes first. An external jump, which is a tail call, has no successor. Empty if `entry` starts
/// no function, the function has more than `limit` instructions, or not all of its paths can be known.
std::vector<Block> findBlocks(Address entry, const KnownCalls& known, std::size_t limit,
                              Exceptions exceptions = Exceptions::Followed);

/// The same with the limit for callees. They are asked for again at each depth of calls, and so are kept.
/// Heddle's own have none: what can be known of a hook is in `KnownCalls`, and its code is long.
const std::vector<Block>& blocksOfCallee(Address entry, const KnownCalls& known, Exceptions exceptions);

}  // namespace heddle::dead_values
