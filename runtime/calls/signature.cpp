#include "runtime/calls/signature.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <stdexcept>
#include <string>

#include "runtime/calls/table.hpp"

namespace heddle {
namespace {

/// In the order of `Use`.
constexpr std::array<std::string_view, 29> kUses{
    "-",    "in",    "out",    "shift",  "taken",     "filled", "text",  "outtext",  "line",   "grown",
    "find", "span",  "same",   "number", "decimal",   "cursor", "moved", "outmoved", "format", "vformat",
    "scan", "vscan", "stream", "input",  "directory", "lock",   "fd",    "symbol",   "library"};
static_assert(kUses.size() == static_cast<std::size_t>(Use::Library) + 1);

using Flag = std::pair<std::string_view, bool Signature::*>;
constexpr std::array<Flag, 16> kFlags{{{"+stdin", &Signature::usesStdin},
                                       {"+stdout", &Signature::usesStdout},
                                       {"+stderr", &Signature::usesStderr},
                                       {"+unlocked", &Signature::unlocked},
                                       {"+allocates", &Signature::allocates},
                                       {"+varies", &Signature::varies},
                                       {"+changes", &Signature::changes},
                                       {"+inspects", &Signature::inspects},
                                       {"+flushes", &Signature::flushes},
                                       {"+pushes-back", &Signature::pushesBack},
                                       {"+zone", &Signature::loadsTimeZone},
                                       {"+cancels", &Signature::cancels},
                                       {"+hidden-state", &Signature::hasHiddenState},
                                       {"+loads", &Signature::loadsModules},
                                       {"+early", &Signature::early},
                                       {"+skipped", &Signature::skipped}}};

[[noreturn]] void reject(std::string_view word) {
  throw std::invalid_argument("the table of calls has the unknown word " + std::string(word));
}

Quantity parseQuantity(std::string_view text) {
  if (text == "ip") return {.isIpAddress = true};
  Quantity size{.isArgument = text.starts_with('#')};
  if (size.isArgument) text.remove_prefix(1);
  if (!text.empty() && std::from_chars(text.begin(), text.end(), size.number).ptr != text.end()) reject(text);
  return size;
}

ArgumentUse parseUse(std::string_view word) {
  std::string_view name = takeField(word, ':');
  const bool wide = name.ends_with('W');
  if (wide) name.remove_suffix(1);
  const auto* use = std::ranges::find(kUses, name);
  if (use == kUses.end()) reject(name);
  const bool sized = !word.empty();
  const Quantity count = parseQuantity(takeField(word, '*'));
  return {static_cast<Use>(use - kUses.begin()), wide, sized, count, parseQuantity(word)};
}

}  // namespace

Signature parseSignature(std::string_view words) {
  Signature signature;
  while (!words.empty()) {
    const std::string_view word = takeField(words, ' ');
    if (const auto* flag = std::ranges::find(kFlags, word, &Flag::first); flag != kFlags.end()) {
      signature.*flag->second = true;
    } else {
      signature.arguments.push_back(parseUse(word));
    }
  }
  return signature;
}

}  // namespace heddle
