// An x86-64 instruction, reduced to what it does to general registers and memory.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "runtime/elf/module.hpp"

namespace heddle::dead_values {

using code::Address;

/// In the order of their encoding.
enum Register : std::int8_t {
  None = -1,
  Rax,
  Rcx,
  Rdx,
  Rbx,
  Rsp,
  Rbp,
  Rsi,
  Rdi,
  R8,
  R9,
  R10,
  R11,
  R12,
  R13,
  R14,
  R15
};
inline constexpr int kRegisters = 16;
inline constexpr std::array kArgumentRegisters{Rdi, Rsi, Rdx, Rcx, R8, R9};
inline constexpr std::array kScratchRegisters{Rdi, Rsi, Rdx, Rcx, R8, R9, Rax, R10, R11};
/// In the order of `SavedRegister`.
inline constexpr std::array kSavedRegisters{Rbx, Rbp, R12, R13, R14, R15};

/// A bit for each register.
using RegisterSet = std::uint16_t;
constexpr RegisterSet only(int index) { return static_cast<RegisterSet>(1U << index); }

/// Two bits for each register: its low byte, which compilers write alone, and the rest.
using Parts = std::uint32_t;
constexpr Parts lowByte(int index) { return 1U << (2 * index); }
constexpr Parts whole(int index) { return 3U << (2 * index); }
constexpr Parts partsOf(RegisterSet registers) {
  Parts parts = 0;
  for (int index = 0; index < kRegisters; ++index) parts |= (registers & only(index)) != 0 ? whole(index) : 0;
  return parts;
}

struct Operand {
  enum class Kind : std::uint8_t { Other, Register, Memory, Immediate };
  Kind kind = Kind::Other;
  Register base = None;  ///< The register itself, or the base of an address.
  Register index = None;
  std::uint16_t size = 0;
  std::int64_t value = 0;  ///< The immediate, or the displacement.

  [[nodiscard]] bool is(Kind wanted) const { return kind == wanted; }
};

struct Instruction {
  enum class Kind : std::uint8_t {
    Move,         ///< Replaces `destination` by `source`, which is Other if no general register holds it.
    LoadAddress,  ///< `destination` = the address of `source`.
    AddConstant,  ///< A 64-bit `destination` register += the immediate `source`.
    Select,       ///< A conditional move between 64-bit registers.
    Compare,      ///< Reads its operands and keeps nothing of them but flags.
    Compute,      ///< Anything else. Its memory operands count as read, even if written.
    Push,
    Pop,
    Leave,
    Call,  ///< This kind and those after it transfer control.
    Jump,
    Branch,
    Return,
    Stop,
  };
  Kind kind = Kind::Compute;
  std::uint8_t length = 0;
  Operand destination;
  Operand source;
  Parts read = 0;             ///< As values; the registers of an address are not among them.
  Parts overwritten = 0;      ///< Certainly and wholly.
  RegisterSet readWhole = 0;  ///< All 64 bits, so that an address can come out of it.
  RegisterSet changed = 0;
  bool testsFlags = false;
  bool changesFlags = false;
  bool overwritesFlags = false;
  bool writesMemory = false;
  /// It changes nothing but general registers, flags and its operand in memory, and faults on no value.
  bool isArithmetic = false;
  bool pauses = false;
  bool comparesWithOne = false;
  /// The size of the constant that it adds to, or takes from, a value of 32 or 64 bits; else 0.
  std::uint32_t stride = 0;
  /// Of a branch that tests the zero flag alone: whether it is taken if that is set.
  std::optional<bool> branchesOnZero;
  /// Of a transfer; 0 if it is computed. A jump through a constant table of addresses, such as the GOT, is
  /// followed.
  Address target = 0;
  /// The transfer goes through such a table, so the compiler assumed nothing of the target but the ABI.
  bool external = false;
};

/// Empty for what compilers don't emit: invalid code, system calls and far transfers.
std::optional<Instruction> decode(Address address, const code::Module& module);

}  // namespace heddle::dead_values
