// The table of calls: what Heddle does with each function of the C library. It has a file for each treatment:
//
//   [Title. Notes]
//   NAMES | what they access, as in signature.hpp | how they use their arguments, as in known_calls.hpp
//
// A function with no row is refused, and one that a hook exports is modelled whatever its row says. So to
// model a refused call, write its hook and move its name to modelled.def. `FORM=NAME` sends one function to
// another's hook. Only the names of modelled and refused calls may have wildcards.
//
// `tests/runtime/test_call_table.py --write` makes the list in docs/calls.md from these files.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>

namespace heddle {

enum class Treatment : std::uint8_t { Pure, Watched, Modelled, Refused };

struct CallRow {
  Treatment treatment = Treatment::Refused;
  std::string_view accesses;
  std::string_view values;
  std::string_view hook;  ///< Of a form of another function.
};

/// By name.
const std::unordered_map<std::string_view, CallRow>& callTable();

/// What to do in place of a refused call: the notes of its section.
std::string adviceOn(const char* name);

/// Removes the text up to the first `separator`, or all of it, and returns that without its outer spaces.
std::string_view takeField(std::string_view& text, char separator);

}  // namespace heddle
