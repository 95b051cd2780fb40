// A model of counting_semaphore: each operation is one step.
#pragma once
#pragma GCC system_header

#include <bits/heddle_library_check.h>

#ifdef HEDDLE_REAL_LIBRARY_WAITS
#include_next <bits/semaphore_base.h>
#else

#include <bits/heddle_timeout.h>
#include <heddle/abi.h>

// Programs rely on what the library's header includes.
#define __semaphore_impl __library_semaphore_impl
#define _Semaphore_impl _Library_semaphore_impl
#include_next <bits/semaphore_base.h>
#undef _Semaphore_impl
#undef __semaphore_impl

namespace std {
inline namespace __heddle {

class __semaphore_impl {
 public:
  static constexpr ptrdiff_t _S_max = __INT_MAX__;

  constexpr explicit __semaphore_impl(ptrdiff_t __permits, ptrdiff_t __most = _S_max) noexcept
      : _M_permits(static_cast<int>(__permits)) {
    if (__permits < 0 || __permits > __most)
      heddle_misuse("gives {variable} a count below 0 or above its maximum", &_M_permits);
  }
  __semaphore_impl(const __semaphore_impl&) = delete;
  __semaphore_impl& operator=(const __semaphore_impl&) = delete;

  void _M_release(ptrdiff_t __count, ptrdiff_t __most = _S_max) noexcept {
    if (__count > __most ||
        heddle_semaphore_release(&_M_permits, static_cast<int>(__count)) > __most - __count)
      heddle_misuse("releases {variable} past its maximum", &_M_permits);
  }
  void _M_acquire() noexcept { heddle_semaphore_acquire(&_M_permits, -1); }
  bool _M_try_acquire() noexcept { return heddle_semaphore_acquire(&_M_permits, 0); }

  template <typename _Rep, typename _Period>
  bool _M_try_acquire_for(const chrono::duration<_Rep, _Period>& __timeout) noexcept {
    return heddle_semaphore_acquire(&_M_permits, std::__timeout_after(__timeout));
  }

  template <typename _Clock, typename _Duration>
  bool _M_try_acquire_until(const chrono::time_point<_Clock, _Duration>& __deadline) {
    while (!heddle_semaphore_acquire(&_M_permits, std::__timeout_at(__deadline))) {
      if (!std::__is_yet_to_come(__deadline)) return false;
    }
    return true;
  }

 private:
  int _M_permits;
};

// libstdc++ 16 picks a class by the maximum, and asserts on the count that a release has found.
template <ptrdiff_t>
struct _Semaphore_impl : __semaphore_impl {
  using __semaphore_impl::__semaphore_impl;

  template <typename... _Counts>
  ptrdiff_t _M_release(_Counts... __counts) noexcept {
    __semaphore_impl::_M_release(__counts...);
    return 0;
  }
};

}  // namespace __heddle
}  // namespace std

#endif
