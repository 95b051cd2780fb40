// Runs a basic block on abstract values.
#pragma once

#include <boost/container/flat_map.hpp>

#include "runtime/arch/x86_64/dead_values/address_flow.hpp"

namespace heddle::dead_values {

struct State {
  std::array<Value, kRegisters> registers;
  /// Those eight-byte slots of the frame that hold a value with an origin.
  boost::container::flat_map<Offset, Value> slots;

  static State onEntry();
  /// Widens this state to cover `other`, and says whether that changed it.
  bool absorb(const State& other);
};

/// What running blocks has shown.
struct Findings {
  FrameUse frame;
  Summary summary;
  RegisterSet storedOrigins = 0;  ///< Of the values stored in the frame.
  bool returned = false;
  bool failed = false;
};

class Interpreter {
 public:
  /// A callee is entered, down to `depth` levels, only if it may be given a value with one of `origins`.
  Interpreter(AddressFlow& flow, int depth, RegisterSet origins, Findings& findings)
      : flow_(flow), depth_(depth), origins_(origins), findings_(findings) {}

  BlockEffects run(const Block& block, State& state, bool keepsEffects);

 private:
  void step(const Instruction& instruction, BlockEffects& block);
  void move(const Operand& destination, const Operand& source, Parts read);
  void loadAddress(const Instruction& instruction);
  void compute(const Instruction& instruction);
  void leaveFunction(BlockEffects& block);

  CallFrame describeFrame();
  bool call(const Instruction& instruction);
  void callKnown(const KnownCall& callee);
  void callSummarised(const Summary& callee);

  Value& at(int index) { return state_->registers[index]; }
  Value addressOf(const Operand& memory);
  Value displace(const Value& value, Offset distance);
  std::optional<Range> locate(const Value& address, Offset size);
  void touch(const Value& address, Offset size, bool keepsAddresses = false);
  void forget(const Range& bytes, bool overwritten);
  void extendReach(Reach reach) { effect_.reach = std::max(effect_.reach, reach); }
  void escape(const Value& value);
  void lose(const Value& value);

  AddressFlow& flow_;
  int depth_;
  RegisterSet origins_;
  Findings& findings_;
  State* state_ = nullptr;
  Effect effect_;
};

}  // namespace heddle::dead_values
