// The backward analysis: what becomes of each register and byte of a frame after each call.
#pragma once

#include <vector>

#include "runtime/arch/x86_64/dead_values/detours.hpp"

namespace heddle::dead_values {

/// Bit n: the value may reach the caller in callee-saved register n. With no bit set it is dead.
using Fate = std::uint8_t;
inline constexpr Fate kUsed = 0x80;
/// The value decides the branch that a `ValueFlow` was told of.
inline constexpr Fate kGivesUp = 0x40;

/// Ignores accesses through addresses that have escaped. A call's own reads count as still to come.
class ValueFlow {
 public:
  explicit ValueFlow(const FunctionFlow& function);
  /// Takes a value for dead also if it only decides how long the thread pauses. Other threads may reach
  /// the `exposed` bytes. What the branch that ends `givingUp` tests is not marked as used, but as
  /// `kGivesUp`.
  ValueFlow(const FunctionFlow& function, std::vector<Range> exposed,
            std::optional<std::size_t> givingUp = {});

  /// `block` ends in a call.
  [[nodiscard]] Fate ofRegister(std::size_t block, Register index) const;
  [[nodiscard]] Fate ofByte(std::size_t block, Offset offset) const;
  /// Of all that the call reads in the frame, once it has returned.
  [[nodiscard]] Fate ofOperandsAfter(std::size_t block) const { return operandsAfterCall_[block]; }

  // These need a branch that gives up.
  /// The fates, at the start of `at`, of all that the block writes.
  [[nodiscard]] Fate ofWrites(const FunctionFlow& function, std::size_t block, std::size_t at) const;
  /// The same without the scratch registers, for an `at` that follows a call.
  [[nodiscard]] Fate ofKeptWrites(const FunctionFlow& function, std::size_t block, std::size_t at) const;
  /// A saved register or a part of the frame that one of the blocks writes, and that is `kGivesUp` there.
  [[nodiscard]] std::optional<Place> findWritten(const FunctionFlow& function,
                                                 const std::vector<std::size_t>& blocks,
                                                 std::size_t at) const;
  /// Of what the call that ends the block writes.
  [[nodiscard]] Fate ofResult(const FunctionFlow& function, std::size_t block) const;

 private:
  /// One for each part of a register, one for the flags, then one for each cell.
  using Fates = std::vector<Fate>;

  void findCells(const FunctionFlow& function);
  /// The fates at the start of each block.
  std::vector<Fates> solve(const FunctionFlow& function);
  Fates runBackwards(const FunctionFlow& function, std::size_t block, Fates fates);
  void undo(const Effect& effect, const FrameUse& frame, Fates& fates) const;
  void undoUnlessInert(const Instruction& instruction, const Effect& effect, Fate ofDecision,
                       Fates& fates) const;
  [[nodiscard]] Fates keptAt(std::size_t block) const;
  Fate ofWrites(const FunctionFlow& function, std::size_t block, Fates& fates) const;
  Fate fateOfOutputs(const Instruction& instruction, const Effect& effect, Fates& fates) const;
  template <class Visit>
  void forEach(const Place& place, Fates& fates, const Visit& visit) const;
  void mark(const Place& place, Fate fate, Fates& fates) const;

  std::vector<Offset> cellBounds_;  ///< No access begins or ends within a cell.
  std::vector<Fates> atCall_;
  std::vector<Fate> operandsAfterCall_ = std::vector<Fate>(atCall_.size());
  bool ignoresDelays_ = false;
  std::vector<Range> exposed_;
  std::vector<Fate> decisions_;  ///< By block, of what its branch tests.
  std::vector<Fates> atStart_;   ///< Kept only with a branch that gives up.
};

}  // namespace heddle::dead_values
