// fmt's formatting code, compiled once. Header-only, it would add seconds to every file that formats; and the
// shared libfmt would bring the test's libstdc++ and allocator into libheddle.so.
#include <fmt/format-inl.h>

template auto fmt::detail::thousands_sep_impl<char>(locale_ref) -> thousands_sep_result<char>;
template auto fmt::detail::decimal_point_impl(locale_ref) -> char;
