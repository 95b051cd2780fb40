// Before C++20, the members of std::string come ready-made from libstdc++.so, where they have no hooks.
// This value, which the library uses itself under _GLIBCXX_ASSERTIONS, has them compiled with the test
// instead.
#pragma once
#pragma GCC system_header

#include_next <bits/c++config.h>

#undef _GLIBCXX_EXTERN_TEMPLATE
#define _GLIBCXX_EXTERN_TEMPLATE -1
