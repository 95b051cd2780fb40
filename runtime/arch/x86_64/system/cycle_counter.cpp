#include "runtime/arch/x86_64/system/cycle_counter.hpp"

#include <array>

#include "runtime/objects/clock.hpp"

namespace heddle {

// The signal's frame lies on the thread's stack, so the thread may wait here, and all its registers are
// state.
bool readCycleCounter(std::uint8_t firstByte, ucontext_t& interrupted) {
  greg_t* registers = interrupted.uc_mcontext.gregs;
  const auto* code = pointerTo<const std::uint8_t>(registers[REG_RIP]);
  const bool tellsProcessor = code[1] == 0x01 && code[2] == 0xf9;  // rdtscp
  if (firstByte != 0x0f || (code[1] != 0x31 && !tellsProcessor)) return false;
  registers[REG_RIP] += tellsProcessor ? 3 : 2;

  const volatile greg_t returnAddress = registers[REG_RIP];
  constexpr std::array kSaved = {REG_RBX, REG_RBP, REG_R12, REG_R13, REG_R14, REG_R15};
  for (std::size_t index = 0; index < kSaved.size(); ++index)
    running->call.registers[index] = registers[kSaved[index]];
  running->call.stackPointer = addressOf(&returnAddress);
  const Nanoseconds now = readClock();
  registers[REG_RAX] = static_cast<std::uint32_t>(now);
  registers[REG_RDX] = now >> 32;
  if (tellsProcessor) registers[REG_RCX] = 0;
  return true;
}

}  // namespace heddle
