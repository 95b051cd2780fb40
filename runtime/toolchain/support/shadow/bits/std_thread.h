// libstdc++.so clears a thread's id with no hook. These definitions are compiled with the test and take the
// place of the library's, so that a join races with another thread's `joinable`.
#pragma once
#pragma GCC system_header

#include_next <bits/std_thread.h>

#if __cplusplus >= 201103L && __HEDDLE_KNOWN_LIBRARY__

#include <bits/functexcept.h>
#include <errno.h>

inline void std::thread::join() {
  if (const int __error = joinable() ? pthread_join(_M_id._M_thread, nullptr) : EINVAL)
    std::__throw_system_error(__error);
  _M_id._M_thread = 0;
}

inline void std::thread::detach() {
  if (const int __error = joinable() ? pthread_detach(_M_id._M_thread) : EINVAL)
    std::__throw_system_error(__error);
  _M_id._M_thread = 0;
}

#endif
