#include "runtime/arch/x86_64/dead_values/results.hpp"

namespace heddle::dead_values {

ResultUse useOfResult(const FunctionFlow& function, std::size_t block) {
  ResultUse use = ResultUse::Dead;
  std::vector<bool> seen(function.blocks.size());
  if (function.blocks[block].successors.empty()) return ResultUse::Used;
  // The call returns to its first successor. A landing pad finds an exception there instead.
  for (std::vector<std::size_t> open{function.blocks[block].successors.front()}; !open.empty();) {
    const std::size_t next = open.back();
    open.pop_back();
    if (seen[next]) continue;
    seen[next] = true;
    bool isKept = true;
    for (std::size_t index = 0; isKept && index < function.effects[next].effects.size(); ++index) {
      const Effect& effect = function.effects[next].effects[index];
      const Instruction& instruction = function.blocks[next].instructions[index];
      // Another module's function takes at most a count of vector arguments there, which is set for each
      // call.
      const bool callsOut = instruction.kind == Instruction::Kind::Call && instruction.external;
      if (instruction.kind == Instruction::Kind::Return) {
        use = ResultUse::Returned;
      } else if (!callsOut && ((effect.used | effect.copied.parts) & whole(Rax)) != 0) {
        return ResultUse::Used;
      }
      isKept = (effect.overwritten.parts & whole(Rax)) != whole(Rax);
    }
    if (isKept)
      open.insert(open.end(), function.blocks[next].successors.begin(),
                  function.blocks[next].successors.end());
  }
  return use;
}

}  // namespace heddle::dead_values
