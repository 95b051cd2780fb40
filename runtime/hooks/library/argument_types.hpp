// The functions of libstdc++.so that no hook takes over. A mangled name holds the types of the parameters,
// and those tell what a call does to its arguments.
//
// A row of `cpp_library.def` has patterns for a function's name without `std::` and template arguments. One
// that ends in `()` fits only a function with no parameters. After `|` come the words that the name does not
// show, one for each register before the first parameter:
//
//     result            where it puts what it returns
//     this:OFFSET:SIZE  its object, in which these bytes are written unless the function is `const`
//     buffer            a `streambuf`
//     object, value     nothing to check; a `value` stands for half of a parameter of two words
//     -                 there is no such register
//     facet             the same, and it returns a facet, whose virtual functions are not checked
//     global            the same, and it sets a variable that the library reads with no hook
//     partly            the same, and it also makes accesses that are not checked
//
// A row with no `|` needs no check. A function in no row is named in a caveat.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace heddle {

struct CallFrame;

struct TypedCall {
  struct Access {
    std::size_t argument, offset, size;
    bool writes;
    bool isString = false;  ///< Its first character is read too: the library copies a lone one with no hook.
  };

  std::string name;
  bool isChecked = false;
  bool usesBuffer = false;
  bool returnsFacet = false;
  bool setsGlobal = false;
  std::vector<Access> accesses;
};

/// Empty if the function needs nothing.
std::optional<TypedCall> describeCppCall(const char* symbol);
void noteCppCall(const TypedCall& call, const CallFrame& frame);

}  // namespace heddle
