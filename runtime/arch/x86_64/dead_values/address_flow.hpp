// The forward analysis: follows addresses of a function's frame, to learn which bytes each instruction
// reads and overwrites, and which addresses get out of sight.
#pragma once

#include <array>
#include <boost/container/small_vector.hpp>
#include <map>
#include <optional>
#include <vector>

#include "runtime/arch/x86_64/dead_values/callees.hpp"
#include "runtime/arch/x86_64/dead_values/value.hpp"

namespace heddle::dead_values {

/// Registers and bytes of the frame.
struct Place {
  Parts parts = 0;
  Range bytes;
};

/// How far an instruction's effects go, apart from passing time. Reading memory counts only if it has a hook.
enum class Reach : std::uint8_t { Frame, Arguments, Anywhere };

/// What one instruction does to liveness.
struct Effect {
  Parts used = 0;
  boost::container::small_vector<Range, 1> read;
  Place overwritten;
  Place copied;  ///< Flows into `overwritten`, and matters only if that does.
  Reach reach = Reach::Frame;
  bool mayWriteWhatItReads = false;
  bool isRetried = false;  ///< See `KnownCall`.
  Range checked;           ///< By a hook, for races.
};

/// The frame while the call that ends a block runs.
struct CallFrame {
  Value stackPointer;
  Value framePointer;
  /// Where the caller's value of each callee-saved register is. An exception takes it from there.
  std::array<Place, kSavedRegisters.size()> saved;
  bool mayHaveStackArguments = false;
};

struct BlockEffects {
  std::vector<Effect> effects;
  std::optional<CallFrame> call;
  bool returns = false;
};

/// An address of the frame, or one of several, that was stored in a slot of the frame.
struct StoredAddress {
  Offset slot = 0;
  Range targets;
};

/// What is known about a frame's addresses in the whole of its function.
struct FrameUse {
  std::vector<Range> escaped;    ///< Addresses, not objects: each stands for the object around it.
  std::vector<Offset> taken;     ///< Addresses that were computed at all.
  std::vector<Range> arguments;  ///< Bytes that may be a callee's stack arguments.
  std::vector<StoredAddress> stored;
  Offset localsEnd = -8;   ///< Above lie the saved registers and the return address.
  bool indexed = false;    ///< An address was computed that may lie outside its object.
  bool irregular = false;  ///< The stack pointer moves by an unknown amount.

  [[nodiscard]] bool hasEscapes() const { return irregular || !escaped.empty(); }
};

/// What a function does with the addresses that it is given in registers.
struct Summary {
  RegisterSet escaped = 0;
  std::array<Range, kRegisters> touched{};  ///< Relative to each register's value.
  std::array<Value, kRegisters> onReturn{};
  Reach reach = Reach::Frame;
  bool mayHaveStackArguments = false;
};

struct FunctionFlow {
  std::vector<Block> blocks;
  std::vector<BlockEffects> effects;  ///< Of each block.
  FrameUse frame;
};

class AddressFlow {
 public:
  /// `findsDelays` has it look into more callees, to tell those that only pass time.
  explicit AddressFlow(bool findsDelays, bool ignoresReads = false) : ignoresReads_(ignoresReads) {
    if (findsDelays) callees_.emplace(known_);
  }

  /// Empty if the function does something that the analysis can't follow.
  std::optional<FunctionFlow> analyse(Address entry);
  /// Null likewise, or if `depth` levels of calls are too few to enter the function.
  const Summary* summarise(Address entry, int depth);

  [[nodiscard]] const KnownCalls& known() const { return known_; }
  /// Whether a checked read outside the frame counts as doing nothing.
  [[nodiscard]] bool ignoresReads() const { return ignoresReads_; }
  /// Null unless it finds delays.
  Callees* callees() { return callees_ ? &*callees_ : nullptr; }

 private:
  struct Summarised {
    std::optional<Summary> summary;
    int height = 0;  ///< How many levels below its own it has asked for.
  };

  std::optional<Summary> examine(Address entry, int depth);

  bool ignoresReads_;
  KnownCalls known_;
  std::optional<Callees> callees_;
  // The depth is part of the key, so that no answer depends on the order of the questions.
  std::map<std::pair<Address, int>, Summarised> summaries_;
  std::map<Address, Summarised*> wholeSummaries_;
  int lowestDepth_ = 0;  ///< That the summary which is being made has come to.
};

}  // namespace heddle::dead_values
