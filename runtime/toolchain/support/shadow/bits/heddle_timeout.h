// Turns durations and deadlines into the time-outs of <heddle/abi.h>.
#pragma once
#pragma GCC system_header

#include <bits/chrono.h>
#include <heddle/abi.h>

namespace std {
inline namespace __heddle {

// Holds any duration without overflow, and any 64-bit count of nanoseconds exactly.
using __wait_span = chrono::duration<long double, nano>;

// This much or more, such as duration::max(), means no time-out.
constexpr long long __century = 100LL * 365 * 24 * 3600 * 1000000000;

inline long long __timeout_after(__wait_span __span) noexcept {
  if (__span.count() <= 0) return 0;
  if (__span.count() >= __century) return -1;
  const auto __whole = static_cast<long long>(__span.count());
  return __whole < __span.count() ? __whole + 1 : __whole;
}

template <typename _Clock, typename _Duration>
long long __timeout_at(const chrono::time_point<_Clock, _Duration>& __deadline) {
  const __wait_span __now = _Clock::now().time_since_epoch();
  return std::__timeout_after(__wait_span(__deadline.time_since_epoch()) - __now);
}

// The usual cases need no floating point, whose temporaries would count as a loop's state. Nor do they read
// the clock as the test does, which is progress.
inline long long __timeout_between(long long __now, long long __end) noexcept {
  if (__end <= __now) return 0;
  return __end - __now >= __century ? -1 : __end - __now;
}

inline long long __timeout_at(const chrono::steady_clock::time_point& __deadline) noexcept {
  return std::__timeout_between(heddle_library_time(1), __deadline.time_since_epoch().count());
}

inline long long __timeout_at(const chrono::system_clock::time_point& __deadline) noexcept {
  return std::__timeout_between(heddle_library_time(0), __deadline.time_since_epoch().count());
}

// Call after a time-out. A clock of the test's own need not have kept pace with the virtual one.
template <typename _Clock, typename _Duration>
bool __is_yet_to_come(const chrono::time_point<_Clock, _Duration>& __deadline) {
  return !__is_same(_Clock, chrono::steady_clock) && !__is_same(_Clock, chrono::system_clock) &&
         _Clock::now() < __deadline;
}

}  // namespace __heddle
}  // namespace std
