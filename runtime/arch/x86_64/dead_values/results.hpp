// What becomes of the integer that a call returns.
#pragma once

#include "runtime/arch/x86_64/dead_values/address_flow.hpp"

namespace heddle::dead_values {

/// On any path. With none of them it is dead.
struct ResultUse {
  Parts returned = 0;  ///< Where it may be left of the function's own result, which only the caller can tell.
  bool isComparedWithOne = false;
  bool isUsedOtherwise = false;
};

/// `block` ends in a call, which leaves it in these `parts` of rax.
ResultUse useOfResult(const FunctionFlow& function, std::size_t block, Parts parts);

}  // namespace heddle::dead_values
