#pragma once
#pragma GCC system_header

#include_next <bits/c++config.h>

// Before C++20, the members of std::string come ready-made from libstdc++.so, where they have no hooks.
// This value, which the library uses itself under _GLIBCXX_ASSERTIONS, has them compiled with the test
// instead.
#undef _GLIBCXX_EXTERN_TEMPLATE
#define _GLIBCXX_EXTERN_TEMPLATE -1

// A library that was built for an older glibc moves a deadline to the system clock each time that it waits,
// so a wait that is woken would seem to begin again. The runtime has this call in any case.
#ifndef _GLIBCXX_USE_PTHREAD_COND_CLOCKWAIT
#define _GLIBCXX_USE_PTHREAD_COND_CLOCKWAIT 1
#include <pthread.h>
extern "C" int pthread_cond_clockwait(pthread_cond_t*, pthread_mutex_t*, clockid_t, const timespec*);
#endif

// Each release moves code between its headers and libstdc++.so, and changes what the models replace.
#define __HEDDLE_KNOWN_LIBRARY__ (_GLIBCXX_RELEASE >= 12 && _GLIBCXX_RELEASE <= 16)
#if !__HEDDLE_KNOWN_LIBRARY__ && defined(__heddle_notice)
__heddle_notice(library, 1,
                "libstdc++ " __heddle_number(_GLIBCXX_RELEASE) " may synchronise in ways that Heddle does not "
                "see: its models are those of releases 12 to 16");
#endif
