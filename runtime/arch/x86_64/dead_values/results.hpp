// What becomes of the integer that a call returns.
#pragma once

#include "runtime/arch/x86_64/dead_values/address_flow.hpp"

namespace heddle::dead_values {

/// In order: one that is used on any path is `Used`.
enum class ResultUse : std::uint8_t {
  Dead,
  Returned,  ///< It may be left where the function's own result goes, which only the caller can tell.
  Used,
};

/// `block` ends in a call.
ResultUse useOfResult(const FunctionFlow& function, std::size_t block);

}  // namespace heddle::dead_values
