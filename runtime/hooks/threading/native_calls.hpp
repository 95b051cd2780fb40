// What a native run does in place of the hooks that have no library function to pass to.
#pragma once

#include <ctime>

#include "runtime/machine/native.hpp"

namespace heddle::native {

/// As their namesakes in <heddle/abi.h>.
void waitBegin();
bool waitEnd(bool sleep, long long timeout);
void notify();
bool await(const unsigned* word, unsigned value, bool equal, long long timeout);
bool acquire(int* permits, long long timeout);
void release(int* permits, int count);

long long readClock(clockid_t clock);

/// The function that a native run calls in place of the C library's, or null.
void* replacementFor(const char* name);

}  // namespace heddle::native
