// Takes the place of Boost.Atomic's fences in inline assembly, which have no hook.
#pragma once
#pragma GCC system_header

#include <boost/memory_order.hpp>

namespace boost {
namespace atomics {
namespace detail {

// Boost comes here only for seq_cst, and uses the builtins for the other orders.
struct fence_arch_operations {
  static void thread_fence(memory_order) { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
  static void signal_fence(memory_order) { __atomic_signal_fence(__ATOMIC_SEQ_CST); }
};

}  // namespace detail
}  // namespace atomics
}  // namespace boost
