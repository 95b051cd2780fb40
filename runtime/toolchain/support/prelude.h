/* Included before every file of a test. It closes the gaps in the compilers' instrumentation. */
#if !defined(__HEDDLE__) && !defined(__ASSEMBLER__)
#define __HEDDLE__ 1
#pragma GCC system_header

#if defined(_FEATURES_H) || defined(__GLIBCXX__)
#error "a header came before Heddle's prelude, and would hide bugs: precompile it with Heddle's flags"
#endif

#if defined(__cplusplus) && defined(__clang__)
#if __has_include(<__config>)
#error "-stdlib=libc++ is not supported: Heddle's models are those of libstdc++"
#endif
#endif

/* Puts a sentence on how this file was built into the verdict of each test of the program. */
void __heddle_note_build(const char*, int) __asm__("heddle_note_build") __attribute__((__nothrow__));
#define __heddle_notice(name, bounds, text)                                   \
  __attribute__((__constructor__)) static void __heddle_notice_##name(void) { \
    __heddle_note_build(text, bounds);                                        \
  }                                                                           \
  struct __heddle_notice_end
#define __heddle_quote(text) #text
#define __heddle_number(macro) __heddle_quote(macro)

#ifndef __HEDDLE_PLUGIN__
#ifdef __clang__
#define __heddle_plugin_headers "llvm-" __heddle_number(__clang_major__) "-dev (conda: llvmdev)"
#else
#define __heddle_plugin_headers "gcc-" __heddle_number(__GNUC__) "-plugin-dev (conda: gmp)"
#endif
__heddle_notice(plugin, 1,
                "some accesses and the ends of scopes are unchecked, as Heddle could not build its compiler "
                "plugin: install " __heddle_plugin_headers ", or see `explorer doctor`");
#endif

/* Fortified calls go to __memcpy_chk and its kin, which have no hooks, and NDEBUG removes the test's
   assertions. Unlike -U, these lines also undo -Wp,-D. */
#undef _FORTIFY_SOURCE
#if defined(NDEBUG) && !defined(HEDDLE_KEEP_NDEBUG)
#undef NDEBUG
__heddle_notice(assertions, 0,
                "NDEBUG was removed, to keep the assertions: compile with -DHEDDLE_KEEP_NDEBUG to check the "
                "build that ships");
#endif

/* No function may opt out. Naming another sanitizer keeps every spelling of the attribute well formed. */
#define no_sanitize(...) no_sanitize("address")
#define __no_sanitize__(...) __no_sanitize__("address")
#define no_sanitize_thread no_sanitize_address
#define __no_sanitize_thread__ __no_sanitize_address__
#define disable_sanitizer_instrumentation no_sanitize("address")

/* Heddle has to know of each switch between stacks, so it takes the place of Boost.Context's library. */
#pragma redefine_extname make_fcontext heddle_make_fcontext
#pragma redefine_extname jump_fcontext heddle_jump_fcontext
#pragma redefine_extname ontop_fcontext heddle_ontop_fcontext

/* _mm_mfence has no hook. gcc defines it by this builtin, and clang declares it with C linkage. */
#define __builtin_ia32_mfence() __atomic_thread_fence(__ATOMIC_SEQ_CST)
#ifdef __clang__
#define _mm_mfence __heddle_mfence
#ifdef __cplusplus
extern "C" {
#endif
__attribute__((__always_inline__, __nodebug__)) static __inline__ void __heddle_mfence(void) {
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
}
#ifdef __cplusplus
}
#endif
#endif

#ifdef __clang__

/* clang reports a weak compare-exchange as a strong one, so a call announces it. The call rides on the
   operand that clang evaluates last: the weak flag if there is one, or else the failure order. */
void __heddle_weak_follows(void) __asm__("heddle_weak_exchange_follows") __attribute__((__nothrow__));
int __heddle_failed_spuriously(void) __asm__("heddle_exchange_failed_spuriously")
    __attribute__((__nothrow__));

#define __heddle_gnu_tail(weak, success, failure) \
  ((weak) ? (__heddle_weak = 1, __heddle_weak_follows(), 0) : 0), success, failure
#define __heddle_c11_tail(desired, success, failure) \
  desired, success, __extension__({                  \
    const int __heddle_order = (failure);            \
    __heddle_weak = 1;                               \
    __heddle_weak_follows();                         \
    __heddle_order;                                  \
  })

/* clang's hook can fail only by returning another value than the expected one, and clang stores that. For a
   spurious failure the runtime returns the complement, which is turned back here. */
#define __heddle_flip(type, address)                                           \
  do {                                                                         \
    typedef type __attribute__((__may_alias__, __aligned__(1))) __heddle_bits; \
    *(__heddle_bits*)(address) = ~*(__heddle_bits*)(address);                  \
  } while (0)
#define __heddle_exchange(builtin, tail, object, expected, ...)                                     \
  __extension__({                                                                                   \
    __auto_type __heddle_guess = (expected);                                                        \
    int __heddle_weak = 0;                                                                          \
    __auto_type __heddle_done = builtin(__heddle_split(tail, object, __heddle_guess, __VA_ARGS__)); \
    if (!__heddle_done && __heddle_weak && __heddle_failed_spuriously()) {                          \
      if (sizeof *__heddle_guess == 2)                                                              \
        __heddle_flip(__UINT16_TYPE__, __heddle_guess);                                             \
      else if (sizeof *__heddle_guess == 4)                                                         \
        __heddle_flip(__UINT32_TYPE__, __heddle_guess);                                             \
      else if (sizeof *__heddle_guess == 8)                                                         \
        __heddle_flip(__UINT64_TYPE__, __heddle_guess);                                             \
      else if (sizeof *__heddle_guess == 16)                                                        \
        __heddle_flip(__uint128_t, __heddle_guess);                                                 \
      else if (sizeof *__heddle_guess == 1)                                                         \
        __heddle_flip(char, __heddle_guess);                                                        \
      else {                                                                                        \
        __SIZE_TYPE__ __heddle_byte = sizeof *__heddle_guess;                                       \
        while (__heddle_byte-- > 0) __heddle_flip(char, (char*)__heddle_guess + __heddle_byte);     \
      }                                                                                             \
    }                                                                                               \
    __heddle_done;                                                                                  \
  })

/* Applies `tail` to the last three arguments. A comma in a compound literal adds to their number. */
#define __heddle_split5(tail, a, b, ...) a, b, tail(__VA_ARGS__)
#define __heddle_split6(tail, a, ...) a, __heddle_split5(tail, __VA_ARGS__)
#define __heddle_split7(tail, a, ...) a, __heddle_split6(tail, __VA_ARGS__)
#define __heddle_split8(tail, a, ...) a, __heddle_split7(tail, __VA_ARGS__)
#define __heddle_split9(tail, a, ...) a, __heddle_split8(tail, __VA_ARGS__)
#define __heddle_split10(tail, a, ...) a, __heddle_split9(tail, __VA_ARGS__)
#define __heddle_pick(a, b, c, d, e, f, g, h, i, j, count, ...) __heddle_split##count
#define __heddle_split(tail, ...) __heddle_pick(__VA_ARGS__, 10, 9, 8, 7, 6, 5, 0)(tail, __VA_ARGS__)

#ifdef __cplusplus

/* Only the compiler can tell a comma between arguments from one in a template argument list. */
template <class _Tp>
struct __heddle_same {
  typedef _Tp type;
};

template <class _Object, class _Guess, class _Desired>
__attribute__((__always_inline__, __nodebug__)) inline bool __heddle_compare_exchange(
    _Object* __object, _Guess* __guess, _Desired* __desired, bool __is_weak, int __success, int __failure) {
  return __heddle_exchange(__atomic_compare_exchange, __heddle_gnu_tail, __object, __guess, __desired,
                           __is_weak, __success, __failure);
}

template <class _Object, class _Guess>
__attribute__((__always_inline__, __nodebug__)) inline bool __heddle_compare_exchange_n(
    _Object* __object, _Guess* __guess, typename __heddle_same<_Guess>::type __desired, bool __is_weak,
    int __success, int __failure) {
  return __heddle_exchange(__atomic_compare_exchange_n, __heddle_gnu_tail, __object, __guess, __desired,
                           __is_weak, __success, __failure);
}

template <class _Object, class _Guess>
__attribute__((__always_inline__, __nodebug__)) inline bool __heddle_c11_compare_exchange(
    _Object* __object, _Guess* __guess, typename __heddle_same<_Guess>::type __desired, int __success,
    int __failure) {
  return __heddle_exchange(__c11_atomic_compare_exchange_weak, __heddle_c11_tail, __object, __guess,
                           __desired, __success, __failure);
}

#define __atomic_compare_exchange(...) ::__heddle_compare_exchange(__VA_ARGS__)
#define __atomic_compare_exchange_n(...) ::__heddle_compare_exchange_n(__VA_ARGS__)
#define __c11_atomic_compare_exchange_weak(...) ::__heddle_c11_compare_exchange(__VA_ARGS__)

#else

#define __atomic_compare_exchange(...) \
  __heddle_exchange(__atomic_compare_exchange, __heddle_gnu_tail, __VA_ARGS__)
#define __atomic_compare_exchange_n(...) \
  __heddle_exchange(__atomic_compare_exchange_n, __heddle_gnu_tail, __VA_ARGS__)
#define __c11_atomic_compare_exchange_weak(...) \
  __heddle_exchange(__c11_atomic_compare_exchange_weak, __heddle_c11_tail, __VA_ARGS__)

#endif

#else

/* Even with -fno-builtin, gcc expands these in line, and with no hook, when it knows the size.
   libstdc++ calls them from std::copy, std::fill and std::string. */
#define __heddle_as_call(name) \
  extern __typeof__(__builtin_##name) __heddle_##name __asm__(#name) __attribute__((__nothrow__))
__heddle_as_call(memcpy);
__heddle_as_call(memmove);
__heddle_as_call(memset);
__heddle_as_call(mempcpy);
__heddle_as_call(bcopy);
__heddle_as_call(bzero);
__heddle_as_call(strcpy);
__heddle_as_call(stpcpy);
__heddle_as_call(strncpy);
__heddle_as_call(stpncpy);
__heddle_as_call(strcat);
__heddle_as_call(strncat);
__heddle_as_call(sprintf);
__heddle_as_call(snprintf);
__heddle_as_call(vsprintf);
__heddle_as_call(vsnprintf);
__heddle_as_call(__memcpy_chk);
__heddle_as_call(__memmove_chk);
__heddle_as_call(__memset_chk);
__heddle_as_call(__mempcpy_chk);
__heddle_as_call(__strcpy_chk);
__heddle_as_call(__stpcpy_chk);
__heddle_as_call(__strncpy_chk);
__heddle_as_call(__strcat_chk);
__heddle_as_call(__strncat_chk);
__heddle_as_call(strcmp);
__heddle_as_call(strncmp);
#define __builtin_memcpy(...) __heddle_memcpy(__VA_ARGS__)
#define __builtin_memmove(...) __heddle_memmove(__VA_ARGS__)
#define __builtin_memset(...) __heddle_memset(__VA_ARGS__)
#define __builtin_mempcpy(...) __heddle_mempcpy(__VA_ARGS__)
#define __builtin_bcopy(...) __heddle_bcopy(__VA_ARGS__)
#define __builtin_bzero(...) __heddle_bzero(__VA_ARGS__)
#define __builtin_strcpy(...) __heddle_strcpy(__VA_ARGS__)
#define __builtin_stpcpy(...) __heddle_stpcpy(__VA_ARGS__)
#define __builtin_strncpy(...) __heddle_strncpy(__VA_ARGS__)
#define __builtin_stpncpy(...) __heddle_stpncpy(__VA_ARGS__)
#define __builtin_strcat(...) __heddle_strcat(__VA_ARGS__)
#define __builtin_strncat(...) __heddle_strncat(__VA_ARGS__)
#define __builtin_sprintf(...) __heddle_sprintf(__VA_ARGS__)
#define __builtin_snprintf(...) __heddle_snprintf(__VA_ARGS__)
#define __builtin_vsprintf(...) __heddle_vsprintf(__VA_ARGS__)
#define __builtin_vsnprintf(...) __heddle_vsnprintf(__VA_ARGS__)
#define __builtin___memcpy_chk(...) __heddle___memcpy_chk(__VA_ARGS__)
#define __builtin___memmove_chk(...) __heddle___memmove_chk(__VA_ARGS__)
#define __builtin___memset_chk(...) __heddle___memset_chk(__VA_ARGS__)
#define __builtin___mempcpy_chk(...) __heddle___mempcpy_chk(__VA_ARGS__)
#define __builtin___strcpy_chk(...) __heddle___strcpy_chk(__VA_ARGS__)
#define __builtin___stpcpy_chk(...) __heddle___stpcpy_chk(__VA_ARGS__)
#define __builtin___strncpy_chk(...) __heddle___strncpy_chk(__VA_ARGS__)
#define __builtin___strcat_chk(...) __heddle___strcat_chk(__VA_ARGS__)
#define __builtin___strncat_chk(...) __heddle___strncat_chk(__VA_ARGS__)
#ifdef __cplusplus
#define __builtin_strcmp(...) \
  (__builtin_is_constant_evaluated() ? __builtin_strcmp(__VA_ARGS__) : __heddle_strcmp(__VA_ARGS__))
#define __builtin_strncmp(...) \
  (__builtin_is_constant_evaluated() ? __builtin_strncmp(__VA_ARGS__) : __heddle_strncmp(__VA_ARGS__))
#else
#define __builtin_strcmp(...) __heddle_strcmp(__VA_ARGS__)
#define __builtin_strncmp(...) __heddle_strncmp(__VA_ARGS__)
#endif

#endif

/* Both compilers expand a short comparison in line. It may also be part of a constant expression. */
int __heddle_memcmp(const void*, const void*, __SIZE_TYPE__) __asm__("memcmp") __attribute__((__nothrow__));
#ifdef __cplusplus
#define __builtin_memcmp(...) \
  (__builtin_is_constant_evaluated() ? __builtin_memcmp(__VA_ARGS__) : __heddle_memcmp(__VA_ARGS__))
#else
#define __builtin_memcmp(...) __heddle_memcmp(__VA_ARGS__)
#endif

#endif
