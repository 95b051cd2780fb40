// `--reuse`: a freed block's address goes to a later allocation, and a joined thread's id to a later thread.
//
// Whoever gives one up chooses whether to offer it, which spends the execution's budget, and whoever needs
// one chooses whether to take an offer. So the releases that nobody reuses stay independent of each other.
// Taking synchronises with offering, as C11 7.22.3 says of the allocator.
#pragma once

#include "runtime/machine/thread.hpp"

namespace heddle {

/// Call once the block has been released. Without `--reuse`, it notes the caveat if that is due.
void offerAddress(Range block);
/// A freed block that has room for `size` bytes and less than a granule more; or 0.
std::uintptr_t takeAddress(std::size_t size);

/// Call once the thread has been joined.
void offerHandle(const Thread& joined);
/// For the thread that is about to be started: a joined thread's `pthread_t`, or 0.
std::uintptr_t takeHandle();
/// Gives a new thread what `takeHandle` returned.
void giveHandle(const Thread& child, std::uintptr_t taken);

/// Its `pthread_t`.
std::uintptr_t handleOf(const Thread& thread);
/// The thread that was last given that `pthread_t`; null if it is none.
Thread* holderOf(std::uintptr_t handle);
/// Call when the running thread reads its own.
void noteHandleRead();

}  // namespace heddle
