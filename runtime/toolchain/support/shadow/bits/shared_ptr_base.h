// A model of weak_ptr::lock: one step. The library loads the count and retries a weak compare-exchange, which
// has the same results, and multiplies the executions by its stale loads and failures.
#pragma once
#pragma GCC system_header

#include <bits/heddle_library_check.h>

#include_next <bits/shared_ptr_base.h>

#ifndef HEDDLE_REAL_LIBRARY_WAITS

#include <heddle/abi.h>

namespace std {
inline namespace __heddle {

// The ABI puts the count of owners after the pointer to the virtual table.
inline bool __add_owner(_Sp_counted_base<__gnu_cxx::_S_atomic>* __counts) noexcept {
  if (heddle_replays_format_one()) return __counts->_M_add_ref_lock_nothrow();
  return heddle_increment_unless_zero(reinterpret_cast<int*>(reinterpret_cast<void**>(__counts) + 1));
}

}  // namespace __heddle

template <>
inline __shared_count<__gnu_cxx::_S_atomic>::__shared_count(const __weak_count<__gnu_cxx::_S_atomic>& __weak)
    : _M_pi(__weak._M_pi) {
  if (_M_pi == nullptr || !std::__add_owner(_M_pi)) std::__throw_bad_weak_ptr();
}

template <>
inline __shared_count<__gnu_cxx::_S_atomic>::__shared_count(const __weak_count<__gnu_cxx::_S_atomic>& __weak,
                                                            nothrow_t) noexcept
    : _M_pi(__weak._M_pi) {
  if (_M_pi != nullptr && !std::__add_owner(_M_pi)) _M_pi = nullptr;
}

}  // namespace std

#endif
