// membarrier, which has every thread of the process pass a fence, wherever it is.
//
// Each thread updates a word of its own before and after its atomic operations, and the call updates them
// all. Whichever comes second acquires from the first. Threads that make no such call share none of these
// words.
#pragma once

#include "runtime/kernel/kernel_object.hpp"

namespace heddle::kernel {

Result callMembarrier(int command, int flags);
/// A place where the running thread may take another's barrier. It tells how many children the thread has.
void admitBarriers(std::uint32_t children);

}  // namespace heddle::kernel
