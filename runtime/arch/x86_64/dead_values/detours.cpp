#include "runtime/arch/x86_64/dead_values/detours.hpp"

#include <algorithm>
#include <span>

namespace heddle::dead_values {
namespace {

using Kind = Instruction::Kind;
using Blocks = std::vector<std::size_t>;

constexpr std::size_t kMostBlocks = 100;

bool contains(const Blocks& blocks, std::size_t block) { return std::ranges::count(blocks, block) != 0; }

/// A narrow counter may wrap round below its limit.
bool widens(const Instruction& instruction) {
  const Operand& source = instruction.source;
  return instruction.kind == Kind::Move && !source.is(Operand::Kind::Immediate) && source.size < 4 &&
         instruction.destination.size >= 4;
}

/// Whether a path from `start` leads to a goal, through blocks that are open.
bool leadsTo(const std::vector<Block>& blocks, std::size_t start, const auto& isOpen, const auto& isGoal) {
  std::vector<bool> seen(blocks.size());
  for (Blocks pending{start}; !pending.empty();) {
    const std::size_t block = pending.back();
    pending.pop_back();
    for (const std::size_t next : blocks[block].successors) {
      if (isGoal(next)) return true;
      if (!seen[next] && isOpen(next)) pending.push_back(next);
      seen[next] = true;
    }
  }
  return false;
}

/// An unrolled loop takes one step for all the pauses in the block, or in the loop around it.
bool counts(const std::vector<Block>& blocks, std::size_t block, const auto& isInside) {
  const auto pausesIn = [&](std::size_t one) {
    return std::ranges::count_if(blocks[one].instructions, &Instruction::pauses);
  };
  const auto reaches = [&](std::size_t from, std::size_t to) {
    return leadsTo(blocks, from, isInside, [&](std::size_t next) { return next == to; });
  };
  const auto stepsBy = [&](std::ptrdiff_t stride) {
    return stride != 0 && std::ranges::count(blocks[block].instructions, stride, &Instruction::stride) != 0;
  };
  if (stepsBy(1) || stepsBy(pausesIn(block))) return true;
  std::ptrdiff_t pauses = 0;
  for (std::size_t other = 0; other < blocks.size(); ++other) {
    if (isInside(other) && pausesIn(other) != 0 && reaches(block, other) && reaches(other, block))
      pauses += pausesIn(other);
  }
  return stepsBy(pauses);
}

class DetourSearch {
 public:
  explicit DetourSearch(const FunctionFlow& function) : function_(function), inert_(function.blocks.size()) {
    for (std::size_t number = 0; number < inert_.size(); ++number) {
      const Block& block = function.blocks[number];
      inert_[number] = !block.successors.empty() &&
                       std::ranges::equal(block.instructions, function.effects[number].effects, isInert);
    }
  }

  /// Of the blocks that every path passes, the nearest has the smallest detour.
  [[nodiscard]] std::optional<Detour> from(std::size_t start) const {
    std::optional<Detour> best;
    for (const std::size_t join : reach(start, inert_.size())) {
      Blocks blocks = reach(start, join);
      const auto isWithin = [&](std::size_t block) { return block == join || inert_[block]; };
      if (blocks.size() >= kMostBlocks || !std::ranges::all_of(blocks, isWithin)) continue;
      std::erase(blocks, join);
      const auto leadsOn = [&](std::size_t block) { return contains(reach(block, join), join); };
      if ((!best || blocks.size() < best->blocks.size()) && std::ranges::all_of(blocks, leadsOn) &&
          loopsEnd(function_.blocks, function_.effects, blocks)) {
        best = {start, join, std::move(blocks)};
      }
    }
    return best;
  }

 private:
  /// A call that only delays throws nothing.
  [[nodiscard]] std::span<const std::size_t> successorsOf(std::size_t block) const {
    const std::span<const std::size_t> all = function_.blocks[block].successors;
    return function_.effects[block].call ? all.first(1) : all;
  }

  /// The blocks that can follow `start`, up to and with `stop` and those that are not inert.
  [[nodiscard]] Blocks reach(std::size_t start, std::size_t stop) const {
    Blocks found;
    const auto addSuccessors = [&](std::size_t block) {
      for (const std::size_t next : successorsOf(block)) {
        if (!contains(found, next)) found.push_back(next);
      }
    };
    addSuccessors(start);
    for (std::size_t index = 0; index < found.size() && found.size() < kMostBlocks; ++index) {
      if (found[index] != stop && inert_[found[index]]) addSuccessors(found[index]);
    }
    return found;
  }

  const FunctionFlow& function_;
  std::vector<bool> inert_;
};

}  // namespace

bool isInert(const Instruction& instruction, const Effect& effect) {
  switch (instruction.kind) {
    case Kind::Push:
    case Kind::Pop:
    case Kind::Leave:
    case Kind::Return: return false;
    case Kind::Jump: return !instruction.external;
    default: return effect.reach == Reach::Frame;
  }
}

bool loopsEnd(const std::vector<Block>& blocks, const std::vector<BlockEffects>& effects,
              const Blocks& among) {
  std::vector<bool> inside(blocks.size());
  for (const std::size_t block : among) inside[block] = true;
  const auto isInside = [&](std::size_t block) -> bool { return inside[block]; };
  const auto isWayOut = [&](std::size_t block) { return !inside[block] || effects[block].returns; };
  const auto isNoRetry = [&](std::size_t block) {
    return inside[block] && !effects[block].effects.back().isRetried;
  };
  const auto isUncounted = [&](std::size_t block) {
    return isNoRetry(block) && !counts(blocks, block, isInside);
  };
  return std::ranges::all_of(among, [&](std::size_t block) {
    const auto loopsThrough = [&](const auto& isOpen) {
      return isOpen(block) && leadsTo(blocks, block, isOpen, [&](std::size_t next) { return next == block; });
    };
    if (!loopsThrough(isInside)) return true;
    if (!leadsTo(blocks, block, isInside, isWayOut)) return false;
    return std::ranges::any_of(blocks[block].instructions, widens) ? !loopsThrough(isNoRetry)
                                                                   : !loopsThrough(isUncounted);
  });
}

std::vector<Detour> findDetours(const FunctionFlow& function) {
  const DetourSearch search(function);
  std::vector<Detour> detours;
  for (std::size_t block = 0; block < function.blocks.size(); ++block) {
    if (function.blocks[block].instructions.back().kind != Kind::Branch) continue;
    if (auto detour = search.from(block)) detours.push_back(std::move(*detour));
  }
  return detours;
}

}  // namespace heddle::dead_values
