// The library's readings of the clock stand still while a thread sleeps, so its sleep_until would sleep the
// same stretch again. These overloads, which are more specialised, count the time that has been spent asleep.
#pragma once
#pragma GCC system_header

#include_next <bits/this_thread_sleep.h>

#if __cplusplus >= 201103L && __HEDDLE_KNOWN_LIBRARY__

#include <heddle/abi.h>

#define __HEDDLE_SLEEP_UNTIL(__clock)                                                              \
  template <typename _Duration>                                                                    \
  void sleep_until(const chrono::time_point<__clock, _Duration>& __end) {                          \
    if (heddle_replays_format_one()) return this_thread::sleep_until<__clock, _Duration>(__end);   \
    const __clock::time_point __now(chrono::nanoseconds(heddle_library_time(__clock::is_steady))); \
    if (__now < __end) this_thread::sleep_for(__end - __now);                                      \
  }

namespace std {
namespace this_thread {
__HEDDLE_SLEEP_UNTIL(chrono::steady_clock)
__HEDDLE_SLEEP_UNTIL(chrono::system_clock)
}  // namespace this_thread
}  // namespace std

#undef __HEDDLE_SLEEP_UNTIL

#endif
