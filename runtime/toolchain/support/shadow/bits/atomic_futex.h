// A model of the flag that futures wait on. The library's has a bit that says whether anyone waits, and each
// order of setting it is an execution.
#pragma once
#pragma GCC system_header

#include <bits/heddle_library_check.h>

#ifdef HEDDLE_REAL_LIBRARY_WAITS
#include_next <bits/atomic_futex.h>
#else

#include <bits/heddle_timeout.h>
#include <heddle/abi.h>

#define __atomic_futex_unsigned __library_futex_unsigned
#include_next <bits/atomic_futex.h>
#undef __atomic_futex_unsigned

namespace std {
inline namespace __heddle {

template <unsigned = 0>
class __atomic_futex_unsigned {
 public:
  explicit __atomic_futex_unsigned(unsigned __value) : _M_data(__value) {}

  unsigned _M_load(memory_order __order) { return _M_data.load(__order); }
  void _M_load_when_equal(unsigned __value, memory_order) { heddle_await(&_M_data, __value, 1, -1); }

  template <typename _Rep, typename _Period>
  bool _M_load_when_equal_for(unsigned __value, memory_order, const chrono::duration<_Rep, _Period>& __span) {
    return heddle_await(&_M_data, __value, 1, std::__timeout_after(__span));
  }

  template <typename _Clock, typename _Duration>
  bool _M_load_when_equal_until(unsigned __value, memory_order,
                                const chrono::time_point<_Clock, _Duration>& __deadline) {
    while (!heddle_await(&_M_data, __value, 1, std::__timeout_at(__deadline))) {
      if (!std::__is_yet_to_come(__deadline)) return false;
    }
    return true;
  }

  void _M_store_notify_all(unsigned __value, memory_order __order) {
    _M_data.exchange(__value, __order);
    heddle_end_awaits();
  }

 private:
  atomic<unsigned> _M_data;
};

}  // namespace __heddle
}  // namespace std

#endif
