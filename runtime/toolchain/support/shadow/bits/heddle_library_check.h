// Heddle's models replace parts of libstdc++ that have no stable interface. With a release that they were
// not written for, the library's own code is explored, and the verdict says so.
#pragma once
#pragma GCC system_header

#include <bits/c++config.h>

#if !__HEDDLE_KNOWN_LIBRARY__ && !defined(HEDDLE_REAL_LIBRARY_WAITS)
#define HEDDLE_REAL_LIBRARY_WAITS 1
#elif _GLIBCXX_RELEASE == 16 && defined(HEDDLE_REAL_LIBRARY_WAITS)
#error "HEDDLE_REAL_LIBRARY_WAITS needs libstdc++ 15 or older: later waits are in libstdc++.so, without hooks"
#endif
