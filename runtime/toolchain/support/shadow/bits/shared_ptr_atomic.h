// libstdc++'s atomic<shared_ptr> reads its pointer under a spin lock that it may then drop with a relaxed
// order, so each load races with the next store. The test is not at fault and can't mend that. A stronger
// order would hide the test's own races, so the read is taken back instead.
#pragma once
#pragma GCC system_header

#include <bits/atomic_base.h>
#include <heddle/abi.h>

// Only the unlocking calls fetch_sub, and the pointer is the member before the lock.
#if __HEDDLE_KNOWN_LIBRARY__
#define fetch_sub(count, order) \
  fetch_sub(count, (heddle_forget_reads(reinterpret_cast<void* const*>(this) - 1), order))
#endif

#include_next <bits/shared_ptr_atomic.h>

#undef fetch_sub
