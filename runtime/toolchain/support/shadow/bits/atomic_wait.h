// A model of waiting on an address, for atomic::wait. The library's own code spins through many switch
// points and hashes unrelated addresses into shared slots.
#pragma once
#pragma GCC system_header

#include <bits/heddle_library_check.h>

#ifdef HEDDLE_REAL_LIBRARY_WAITS
#include_next <bits/atomic_wait.h>
#else

#include <heddle/abi.h>

// The library's header still supplies everything but these three functions.
#define __atomic_wait_address __library_wait_address
#define __atomic_wait_address_v __library_wait_address_v
#define __atomic_notify_address __library_notify_address
#include_next <bits/atomic_wait.h>
#undef __atomic_wait_address
#undef __atomic_wait_address_v
#undef __atomic_notify_address

namespace std {
inline namespace __heddle {

template <typename _Tp, typename _Done>
void __atomic_wait_address(const _Tp* __address, _Done __done) noexcept {
  while (!__done()) {
    heddle_wait_begin(__address);
    if (__done()) {
      heddle_wait_end(__address, 0, -1);
      return;
    }
    heddle_wait_end(__address, 1, -1);
  }
}

template <typename _Tp, typename _Load>
void __atomic_wait_address_v(const _Tp* __address, _Tp __old, _Load __load) noexcept {
  std::__atomic_wait_address(__address, [__old, __load] {
    if constexpr (is_integral_v<_Tp> || is_pointer_v<_Tp>) {
      return __load() != __old;
    } else {
      const _Tp __now = __load();
      return __builtin_memcmp(__builtin_addressof(__old), __builtin_addressof(__now), sizeof(_Tp)) != 0;
    }
  });
}

#if _GLIBCXX_RELEASE >= 16
// This `__done` may take a lock, so it is called while notifications can pass.
template <typename _Tp, typename _Done, typename _Load>
void __atomic_wait_address(const _Tp* __address, _Done&& __done, _Load __load, bool = false) noexcept {
  for (_Tp __seen = __load(); !__done(__seen); __seen = __load())
    std::__atomic_wait_address_v(__address, __seen, __load);
}

inline void __atomic_wait_address_v(const int* __address, int __old, int __order, bool = false) noexcept {
  std::__atomic_wait_address(__address, [=] { return __atomic_load_n(__address, __order) != __old; });
}
#endif

template <typename _Tp>
void __atomic_notify_address(const _Tp* __address, bool __all, bool = false) noexcept {
  heddle_notify(__address, __all);
}

}  // namespace __heddle
}  // namespace std

#endif
