#include "runtime/arch/x86_64/interrupted.hpp"

#include "runtime/arch/x86_64/dead_values/instruction.hpp"
#include "runtime/vocabulary/bytes.hpp"

namespace heddle {

std::uintptr_t pcOf(const ucontext_t& interrupted) { return interrupted.uc_mcontext.gregs[REG_RIP]; }
std::uintptr_t stackPointerOf(const ucontext_t& interrupted) {
  return interrupted.uc_mcontext.gregs[REG_RSP];
}

void takeBackCall(ucontext_t& interrupted) {
  greg_t* registers = interrupted.uc_mcontext.gregs;
  registers[REG_RIP] = static_cast<greg_t>(wordAt(registers[REG_RSP]) - 1);
  registers[REG_RSP] += 8;
}

CallState divertToCall(ucontext_t& interrupted, std::uintptr_t from, void (*function)()) {
  constexpr std::array kSaved = {REG_RBX, REG_RBP, REG_R12, REG_R13, REG_R14, REG_R15};
  greg_t* registers = interrupted.uc_mcontext.gregs;
  CallState call;
  for (std::size_t index = 0; index < kSaved.size(); ++index)
    call.registers[index] = registers[kSaved[index]];
  call.stackPointer = registers[REG_RSP] -= 8;
  wordAt(call.stackPointer) = from + 1;
  registers[REG_RIP] = reinterpret_cast<greg_t>(function);
  return call;
}

std::uintptr_t emptyLoopAt(std::uintptr_t pc) {
  constexpr int kMaxEmptyLoopInstructions = 8;
  using Kind = dead_values::Instruction::Kind;
  const auto module = code::moduleAt(pc);
  std::uintptr_t start = 0;
  std::uintptr_t at = pc;
  for (int count = 0; module && count < kMaxEmptyLoopInstructions; ++count) {
    const auto instruction = dead_values::decode(at, *module);
    if (!instruction || instruction->changed != 0 ||
        instruction->source.is(dead_values::Operand::Kind::Memory) ||
        instruction->destination.is(dead_values::Operand::Kind::Memory)) {
      return 0;
    }
    if (instruction->kind == Kind::Jump || instruction->kind == Kind::Branch) {
      if (instruction->external || instruction->target == 0 || instruction->target > at) return 0;
      if (instruction->target == start) return start;
      at = start = instruction->target;
    } else if (instruction->isArithmetic) {
      at += instruction->length;
    } else {
      return 0;
    }
  }
  return 0;
}

}  // namespace heddle
