#pragma once
#pragma GCC system_header

#include_next <bits/c++config.h>

// Before C++20, the members of std::string come ready-made from libstdc++.so, where they have no hooks.
// This value, which the library uses itself under _GLIBCXX_ASSERTIONS, has them compiled with the test
// instead.
#undef _GLIBCXX_EXTERN_TEMPLATE
#define _GLIBCXX_EXTERN_TEMPLATE -1

// Each release moves code between its headers and libstdc++.so, and changes what the models replace.
#define __HEDDLE_KNOWN_LIBRARY__ (_GLIBCXX_RELEASE >= 12 && _GLIBCXX_RELEASE <= 16)
#if !__HEDDLE_KNOWN_LIBRARY__ && defined(__heddle_notice)
__heddle_notice(library, 1,
                "libstdc++ " __heddle_number(_GLIBCXX_RELEASE) " may synchronise in ways that Heddle does not "
                "see: its models are those of releases 12 to 16");
#endif
