// Machine state of a test's thread, as seen from the runtime.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace heddle {

/// The callee-saved registers of the System V x86-64 ABI.
enum class SavedRegister : std::uint8_t { Rbx, Rbp, R12, R13, R14, R15 };
using SavedRegisters = std::array<std::uintptr_t, 6>;

/// The caller's state on entry to a hook.
struct CallState {
  SavedRegisters registers{};
  std::uintptr_t stackPointer = 0;  ///< Points at the return address.
};

/// One physical stack frame.
struct Frame {
  std::uintptr_t pc = 0;            ///< Inside the call or faulting instruction.
  std::uintptr_t stackPointer = 0;  ///< While that instruction runs; 0 if only `pc` is known.
  std::uintptr_t cfa = 0;           ///< DWARF's canonical frame address; 0 if unknown.
  SavedRegisters registers{};
};

/// Innermost frame first.
using Backtrace = std::vector<Frame>;

}  // namespace heddle
