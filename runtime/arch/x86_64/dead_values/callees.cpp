#include "runtime/arch/x86_64/dead_values/callees.hpp"

namespace heddle::dead_values {
namespace {

using Kind = Instruction::Kind;

constexpr Parts kScratch = [] {
  Parts parts = 0;
  for (const Register index : kScratchRegisters) parts |= whole(index);
  return parts;
}();

bool isCall(const Instruction& instruction) {
  return instruction.kind == Kind::Call || (instruction.kind == Kind::Jump && instruction.external);
}

Parts partsRead(const Instruction& instruction) {
  Parts parts = instruction.read;
  for (const Operand& operand : {instruction.destination, instruction.source}) {
    if (!operand.is(Operand::Kind::Memory)) continue;
    if (operand.base != None) parts |= whole(operand.base);
    if (operand.index != None) parts |= whole(operand.index);
  }
  return parts;
}

}  // namespace

Callee Callees::describe(const Instruction& call, int depth) {
  if (const KnownCall* known = known_.find(call.target)) {
    Callee callee{.clobbered = kScratch, .mayOnlyDelay = known->onlyDelays};
    for (std::size_t number = 0; number < known->arguments.size(); ++number)
      callee.inputs |= whole(kArgumentRegisters[number]);
    return callee;
  }
  if (call.target == 0 || depth == 0) return {.inputs = kScratch};
  auto found = callees_.find({call.target, depth});
  if (found == callees_.end())
    found = callees_.emplace(std::pair{call.target, depth}, examine(call.target, depth - 1)).first;
  Callee callee = found->second;
  if (call.external) callee.clobbered = kScratch;
  return callee;
}

// No landing pad is given a scratch register, and a function that only delays throws nothing.
Callee Callees::examine(Address entry, int depth) {
  const std::vector<Block>& blocks = blocksOfCallee(entry, known_, Exceptions::Ignored);
  if (blocks.empty()) return {.inputs = kScratch};
  Callee callee{.inputs = findInputs(blocks, depth), .mayOnlyDelay = true};
  for (const Block& block : blocks) {
    for (const Instruction& instruction : block.instructions)
      callee.clobbered |= partsOf(instruction.changed) & kScratch;
    const Instruction& last = block.instructions.back();
    if (!isCall(last) || (!callee.mayOnlyDelay && callee.clobbered == kScratch)) continue;
    const Callee inner = describe(last, depth);
    callee.clobbered |= last.target == 0 ? kScratch : inner.clobbered;
    callee.mayOnlyDelay = callee.mayOnlyDelay && inner.mayOnlyDelay;
  }
  return callee;
}

Parts Callees::findInputs(const std::vector<Block>& blocks, int depth) {
  Parts inputs = 0;
  std::vector<Parts> seen(blocks.size());
  for (std::vector<std::pair<std::size_t, Parts>> pending{{0, kScratch}}; !pending.empty();) {
    auto [number, untouched] = pending.back();
    pending.pop_back();
    untouched &= ~seen[number];
    seen[number] |= untouched;
    for (const Instruction& instruction : blocks[number].instructions) {
      inputs |= partsRead(instruction) & untouched;
      untouched &= ~instruction.overwritten;
      if (untouched == 0 || !isCall(instruction)) continue;
      const Callee inner = describe(instruction, depth);
      inputs |= inner.inputs & untouched;
      untouched &= ~inner.clobbered;
    }
    if (untouched == 0) continue;
    for (const std::size_t next : blocks[number].successors) pending.emplace_back(next, untouched);
  }
  return inputs;
}

}  // namespace heddle::dead_values
