#include "runtime/arch/x86_64/dead_values/results.hpp"

#include <set>

namespace heddle::dead_values {
namespace {

/// Of a block and the registers that hold the result there.
constexpr std::size_t kMostVisits = 4096;

bool holdsNumber(const Operand& operand, Parts holders) {
  return operand.is(Operand::Kind::Register) && operand.size >= 4 &&
         (holders & whole(operand.base)) == whole(operand.base);
}

/// Returns the registers that hold the result afterwards.
Parts follow(const Instruction& instruction, const Effect& effect, Parts holders, ResultUse& use) {
  Parts used = effect.used & holders;
  if (instruction.kind == Instruction::Kind::Return) use.returned |= used & whole(Rax);
  // A function takes at most a count of vector arguments there, which is set for each call.
  if (instruction.kind == Instruction::Kind::Return ||
      (instruction.kind == Instruction::Kind::Call && instruction.target != 0))
    used &= ~whole(Rax);
  if (used != 0)
    (instruction.comparesWithOne && holdsNumber(instruction.destination, holders) ? use.isComparedWithOne
                                                                                  : use.isUsedOtherwise) =
        true;
  if ((effect.copied.parts & holders) == 0) return holders & ~effect.overwritten.parts;
  const Parts copy = effect.overwritten.parts;
  use.isUsedOtherwise |= instruction.kind != Instruction::Kind::Move ||
                         !holdsNumber(instruction.source, holders) ||
                         !holdsNumber(instruction.destination, copy);
  return holders | copy;
}

}  // namespace

ResultUse useOfResult(const FunctionFlow& function, std::size_t block, Parts parts) {
  if (function.blocks[block].successors.empty()) return {.isUsedOtherwise = true};
  ResultUse use;
  // The call returns to its first successor. A landing pad finds an exception there instead.
  std::set<std::pair<std::size_t, Parts>> seen{{function.blocks[block].successors.front(), parts}};
  for (std::vector open(seen.begin(), seen.end()); !open.empty() && !use.isUsedOtherwise;) {
    auto [next, holders] = open.back();
    open.pop_back();
    for (std::size_t index = 0; index < function.effects[next].effects.size(); ++index)
      holders = follow(function.blocks[next].instructions[index], function.effects[next].effects[index],
                       holders, use);
    for (const std::size_t successor : function.blocks[next].successors) {
      if (holders != 0 && seen.emplace(successor, holders).second) open.emplace_back(successor, holders);
    }
    use.isUsedOtherwise |= seen.size() > kMostVisits;
  }
  return use;
}

}  // namespace heddle::dead_values
