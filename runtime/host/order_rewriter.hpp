// A memory order is an argument of the compilers' hooks, so a test can run under others with no rebuild.
#pragma once

#include <cstdint>

#include "runtime/vocabulary/operation.hpp"

namespace heddle {

/// May change the orders of an atomic operation or a fence, which the instruction at `pc` calls for. It runs
/// on the thread's stack, with every hook passing through.
using OrderRewriter = void (*)(Operation& operation, std::uintptr_t pc);

/// Set it before the test starts.
inline OrderRewriter orderRewriter = nullptr;

}  // namespace heddle
