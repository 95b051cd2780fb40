// Heddle's models replace parts of libstdc++ that have no stable interface. With a release that they were
// not written for, the library's own code is explored: that takes longer and misses nothing.
#pragma once
#pragma GCC system_header

#include <bits/c++config.h>

#if (_GLIBCXX_RELEASE < 12 || _GLIBCXX_RELEASE > 14) && !defined(HEDDLE_REAL_LIBRARY_WAITS)
#define HEDDLE_REAL_LIBRARY_WAITS 1
#endif
