// Evaluates DWARF location descriptions (DWARF 5, section 2.6).
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "explorer/symbols/memory.hpp"

namespace heddle::symbols {

struct Expression {
  Dwarf_Attribute attribute{};
  std::span<const Dwarf_Op> operations;

  /// The one that applies at an address as linked; without operations if none does.
  static Expression at(const Die& die, unsigned code, std::uintptr_t linked);
};

/// Where some bytes of a variable are.
struct Piece {
  enum class Kind : std::uint8_t {
    Address,
    ThreadLocal,  ///< `number` is relative to a thread pointer.
    Value,        ///< Not in memory; `number` is the content.
  };
  Kind kind = Kind::Address;
  std::uintptr_t number = 0;
  std::size_t offset = 0;  ///< In the variable.
  std::size_t size = 0;    ///< 0 for the whole of it.
};

struct LocationContext {
  const Module* module = nullptr;
  const Memory* memory = nullptr;  ///< Null, like `frame`, for a variable with static storage.
  const Frame* frame = nullptr;
  std::optional<std::uintptr_t> frameBase;
};

/// Leaves out the pieces that depend on something unknown, such as a call-clobbered register.
std::vector<Piece> locate(const Expression& expression, const LocationContext& context);

}  // namespace heddle::symbols
