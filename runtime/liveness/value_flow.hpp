// The backward analysis: what becomes of each register and byte of a frame after each call.
#pragma once

#include <vector>

#include "runtime/liveness/address_flow.hpp"

namespace heddle::liveness {

/// Bit n: the value may reach the caller in callee-saved register n. With no bit set it is dead.
using Fate = std::uint8_t;
inline constexpr Fate kUsed = 0x80;

/// Ignores accesses through addresses that have escaped. A call's own reads count as still to come.
class ValueFlow {
 public:
  explicit ValueFlow(const FunctionFlow& function);

  /// `block` ends in a call.
  [[nodiscard]] Fate ofRegister(std::size_t block, Register index) const;
  [[nodiscard]] Fate ofByte(std::size_t block, Offset offset) const;

 private:
  /// One for each part of a register, then one for each cell.
  using Fates = std::vector<Fate>;

  void findCells(const FunctionFlow& function);
  Fates runBackwards(const FunctionFlow& function, std::size_t block, Fates fates);
  void undo(const Effect& effect, const FrameUse& frame, Fates& fates) const;
  template <class Visit>
  void forEach(const Place& place, Fates& fates, const Visit& visit) const;
  void mark(const Place& place, Fate fate, Fates& fates) const;

  std::vector<Offset> cellBounds_;  ///< No access begins or ends within a cell.
  std::vector<Fates> atCall_;
};

}  // namespace heddle::liveness
