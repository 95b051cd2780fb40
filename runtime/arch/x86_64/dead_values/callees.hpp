// What a quick look at a function's instructions tells its callers.
#pragma once

#include <map>

#include "runtime/arch/x86_64/dead_values/control_flow.hpp"

namespace heddle::dead_values {

struct Callee {
  Parts inputs = 0;           ///< The scratch registers that it may read before it writes them.
  Parts clobbered = 0;        ///< Those in which no caller can keep a value.
  bool mayOnlyDelay = false;  ///< Every call that it makes may.
};

class Callees {
 public:
  explicit Callees(const KnownCalls& known) : known_(known) {}
  /// Of the target of a call or a tail call. The answer errs on the safe side below `depth` levels of calls.
  Callee describe(const Instruction& call, int depth);

 private:
  Callee examine(Address entry, int depth);
  Parts findInputs(const std::vector<Block>& blocks, int depth);

  const KnownCalls& known_;
  std::map<std::pair<Address, int>, Callee> callees_;
};

}  // namespace heddle::dead_values
