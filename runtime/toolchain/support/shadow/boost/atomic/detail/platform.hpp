// Boost.Atomic has inline assembly for fences and for operations such as opaque_add. This makes it use the
// compiler's builtins for everything.
#pragma once
#pragma GCC system_header

#include_next <boost/atomic/detail/platform.hpp>

#ifdef BOOST_ATOMIC_DETAIL_CORE_BACKEND
#undef BOOST_ATOMIC_DETAIL_EXTRA_BACKEND
#define BOOST_ATOMIC_DETAIL_EXTRA_BACKEND generic
#define BOOST_ATOMIC_DETAIL_EXTRA_BACKEND_GENERIC
#endif
