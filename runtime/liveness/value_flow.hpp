// The backward analysis: what becomes of each register and byte of a frame after each call.
#pragma once

#include <vector>

#include "runtime/liveness/detours.hpp"

namespace heddle::liveness {

/// Bit n: the value may reach the caller in callee-saved register n. With no bit set it is dead.
using Fate = std::uint8_t;
inline constexpr Fate kUsed = 0x80;

/// Ignores accesses through addresses that have escaped. A call's own reads count as still to come.
class ValueFlow {
 public:
  explicit ValueFlow(const FunctionFlow& function);
  /// Takes a value for dead also if it only decides how long the thread pauses. Other threads may reach
  /// the `exposed` bytes.
  ValueFlow(const FunctionFlow& function, std::vector<Range> exposed);

  /// `block` ends in a call.
  [[nodiscard]] Fate ofRegister(std::size_t block, Register index) const;
  [[nodiscard]] Fate ofByte(std::size_t block, Offset offset) const;

 private:
  /// One for each part of a register, one for the flags, then one for each cell.
  using Fates = std::vector<Fate>;

  void findCells(const FunctionFlow& function);
  /// The fates at the start of each block.
  std::vector<Fates> solve(const FunctionFlow& function);
  Fates runBackwards(const FunctionFlow& function, std::size_t block, Fates fates);
  void undo(const Effect& effect, const FrameUse& frame, Fates& fates) const;
  void undoUnlessInert(const Instruction& instruction, const Effect& effect, bool isDetour,
                       Fates& fates) const;
  Fate fateOfOutputs(const Instruction& instruction, const Effect& effect, Fates& fates) const;
  template <class Visit>
  void forEach(const Place& place, Fates& fates, const Visit& visit) const;
  void mark(const Place& place, Fate fate, Fates& fates) const;

  std::vector<Offset> cellBounds_;  ///< No access begins or ends within a cell.
  std::vector<Fates> atCall_;
  bool ignoresDelays_ = false;
  std::vector<Range> exposed_;
  std::vector<bool> startsDetour_;  ///< By block: one that changes nothing that matters.
};

}  // namespace heddle::liveness
