// Which registers and stack bytes of a suspended thread can still influence it, from its machine code.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "runtime/vocabulary/frame.hpp"

namespace heddle {

/// A value is dead if, on every path from the hook's return, it is overwritten or its frame is popped
/// before anything can read it. The answer errs only towards "live", and depends on nothing but the code,
/// the stack and frame pointers and the chain of return addresses, so it is the same in every process.
class DeadValues {
 public:
  /// With `Delays::Ignored` a value is dead also if it only decides how long the thread pauses, yields or
  /// sleeps. That answer is wrong for a thread that is suspended in such a delay.
  /// With `IgnoredWithReads` the way to a pause may also read shared memory.
  enum class Delays : std::uint8_t { Counted, Ignored, IgnoredWithReads };
  explicit DeadValues(Delays delays = Delays::Counted);
  ~DeadValues();

  /// `call` belongs to a thread that is suspended in that hook, with its stack ending at `stackTop`.
  bool isDead(const CallState& call, std::uintptr_t stackTop, SavedRegister candidate);
  /// Which of the eight bytes at the aligned stack address `word` are dead, as a bit for each.
  std::uint8_t deadBytes(const CallState& call, std::uintptr_t stackTop, std::uintptr_t word);
  /// Whether the integer that the hook returns is dead, or if that is allowed only compared with 1.
  bool isResultDead(const CallState& call, std::uintptr_t stackTop, bool mayCompareWithOne = false);
  /// Whether the hook is a compare-exchange that takes its expected value by the address `expected`, and what
  /// it leaves there on failure is dead.
  bool isFailureValueDead(const CallState& call, std::uintptr_t stackTop, std::uintptr_t expected);
  /// Whether the hook is followed, up to the next unlock, only by code that `hasHooks`; see sections.hpp.
  bool isSectionInSight(const CallState& call, std::uintptr_t stackTop, bool (*hasHooks)(std::uintptr_t));
  /// `isDead` and `deadBytes` all at once, as masks of the live bits: the saved registers, then each word of
  /// the stack.
  std::span<const std::uint64_t> liveMasks(const CallState& call, std::uintptr_t stackTop);
  /// The address of the counter, in the stack or in `call`, if the hook's caller is in a loop of counted
  /// trials (see bounded_spins.hpp); else null. It needs `Delays::Ignored`.
  const void* spinCounter(const CallState& call, std::uintptr_t stackTop);

 private:
  struct Implementation;
  /// Made at the first question: many tests never ask one.
  Implementation& implementation();
  Delays delays_;
  std::unique_ptr<Implementation> implementation_;
};

}  // namespace heddle
