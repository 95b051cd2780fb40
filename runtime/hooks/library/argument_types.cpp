#include "runtime/hooks/library/argument_types.hpp"

#include <cxxabi.h>
#include <fnmatch.h>

#include <cstring>
#include <ctime>
#include <memory>

#include "runtime/calls/table.hpp"
#include "runtime/hooks/hook.hpp"
#include "runtime/hooks/library/stream_buffers.hpp"
#include "runtime/hooks/ranges.hpp"
#include "runtime/machine/notices.hpp"

namespace heddle {
namespace {

constexpr std::string_view kCppCalls =
#include "runtime/calls/cpp_library.def"
    ;

/// How many bytes at its start stand for an object. For a string or a path, its text's address and length.
// clang-format off
constexpr std::array<std::pair<std::string_view, std::size_t>, 24> kSizesOfTypes{{
    {"filesystem::path", 16}, {"basic_string", 16}, {"error_code", 16}, {"locale", 8}, {"tm", sizeof(std::tm)},
    {"filesystem::recursive_directory_iterator", 16}, {"_Ios_Iostate", 4}, {"bool", 1}, {"wchar_t", 4},
    {"short", 2}, {"unsigned short", 2}, {"int", 4}, {"unsigned int", 4}, {"long", 8}, {"unsigned long", 8},
    {"long long", 8}, {"unsigned long long", 8}, {"float", 4}, {"double", 8}, {"long double", 10}, {"void*", 8},
    {"logic_error", 16}, {"runtime_error", 16}, {"complex", 8}}};
// clang-format on

/// As "filesystem::remove(filesystem::path const&, error_code&)".
std::string plainDeclaration(const char* symbol) {
  const std::unique_ptr<char, void (*)(void*)> text(abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr),
                                                    std::free);
  std::string plain;
  int depth = 0;
  for (std::string_view rest = text ? text.get() : symbol; !rest.empty();) {
    std::size_t length = 1;
    if (rest.starts_with("std::") || rest.starts_with("__cxx11::")) {
      length = rest.find(':') + 2;
    } else if (rest.starts_with("operator<<") || rest.starts_with("operator>>")) {
      length = std::string_view("operator<<").size();
      plain += rest.substr(0, length);
      if (rest.substr(length).starts_with(' ')) ++length;
    } else if (rest[0] == '<' || rest[0] == '>') {
      depth += rest[0] == '<' ? 1 : -1;
    } else if (depth == 0) {
      plain += rest[0];
    }
    rest.remove_prefix(length);
  }
  return plain;
}

/// The demangler writes the commonest streams by their short names, and a template after its result's type.
std::string nameIn(std::string_view declaration) {
  std::string name(declaration.substr(0, declaration.find('(')));
  if (name.find("operator ") == std::string::npos && name.find("thunk") == std::string::npos)
    name.erase(0, name.rfind(' ') + 1);
  for (const char* stream : {"istream::", "ostream::", "iostream::", "string::"}) {
    if (name.starts_with(stream)) return "basic_" + name;
  }
  return name;
}

/// What follows the patterns. Empty if no row matches.
std::optional<std::string_view> rowFor(const std::string& name, bool hasParameters) {
  for (std::string_view lines = kCppCalls; !lines.empty();) {
    std::string_view line = takeField(lines, '\n');
    if (line.starts_with('[')) continue;
    for (std::string_view patterns = takeField(line, '|'); !patterns.empty();) {
      std::string_view pattern = takeField(patterns, ' ');
      if (!hasParameters && pattern.ends_with("()")) pattern.remove_suffix(2);
      if (fnmatch(std::string(pattern).c_str(), name.c_str(), 0) == 0) return takeField(line, '|');
    }
  }
  return std::nullopt;
}

void addParameter(TypedCall& call, std::string_view type, std::size_t argument) {
  if (!type.ends_with('&') && (!type.ends_with('*') || type.starts_with("wchar_t"))) return;
  type.remove_suffix(type.ends_with("&&") ? 2 : 1);
  const bool isConstant = type.ends_with(" const");
  if (isConstant) type.remove_suffix(std::string_view(" const").size());
  for (const auto& [known, size] : kSizesOfTypes) {
    if (known == type) call.accesses.push_back({argument, 0, size, !isConstant, type == "basic_string"});
  }
}

}  // namespace

std::optional<TypedCall> describeCppCall(const char* symbol) {
  const std::string declaration = plainDeclaration(symbol);
  TypedCall call{.name = nameIn(declaration)};
  const std::optional<std::string_view> row = rowFor(call.name, declaration.find("()") == std::string::npos);
  if (!row) return call;
  if (row->empty()) return std::nullopt;
  call.isChecked = true;
  const bool isConstant = declaration.ends_with("const") || declaration.ends_with("const &");
  std::size_t argument = 0;
  std::size_t halves = 0;
  for (std::string_view words = *row; !words.empty();) {
    std::string_view word = takeField(words, ' ');
    const std::string_view kind = takeField(word, ':');
    if (kind == "this") {
      const std::size_t offset = std::stoul(std::string(takeField(word, ':')));
      call.accesses.push_back({argument, offset, std::stoul(std::string(word)), !isConstant});
    }
    call.usesBuffer |= kind == "buffer";
    call.returnsFacet |= kind == "facet";
    call.setsGlobal |= kind == "global";
    call.isChecked &= kind != "partly";
    halves += kind == "value" ? 1 : 0;
    argument += kind == "-" || kind == "facet" || kind == "global" || kind == "partly" ? 0 : 1;
  }
  // The constructor of a base that has a virtual base is also given a table of virtual tables.
  if (call.name.find("stream::basic_") != std::string::npos && std::strstr(symbol, "C2E") != nullptr)
    ++argument;
  std::string_view parameters = declaration;
  parameters.remove_prefix(parameters.rfind('(') + 1);
  parameters = takeField(parameters, ')');
  for (; halves != 0; halves -= 2) takeField(parameters, ',');
  for (; !parameters.empty(); ++argument) addParameter(call, takeField(parameters, ','), argument);
  if (call.accesses.empty() && !call.usesBuffer && !call.returnsFacet && !call.setsGlobal)
    return std::nullopt;
  return call;
}

void noteCppCall(const TypedCall& call, const CallFrame& frame) {
  if (!call.isChecked && running->quiet == 0 && liveThreads() > 1)
    noteCaveat("{line} calls std::" + call.name + ", whose accesses to its arguments are not checked");
  if (call.returnsFacet && running->quiet == 0)
    noteCaveat("{line} uses a locale's facet, whose accesses to the text that it is given are not checked");
  if (call.setsGlobal && running->quiet == 0 && liveThreads() > 1)
    noteCaveat("{line} calls std::" + call.name +
               ", which is not ordered against other threads' use of what it sets");
  if (call.usesBuffer) noteBufferUse(frame.returnAddress, pointerTo<char>(frame.integers[0]));
  for (const TypedCall::Access& access : call.accesses) {
    const std::size_t registers = frame.integers.size();
    const std::uintptr_t address = access.argument < registers
                                       ? frame.integers[access.argument]
                                       : wordAt(frame.stackArguments() + 8 * (access.argument - registers));
    if (address == 0) continue;
    noteRange(pointerTo(address + access.offset), access.size, access.writes, frame.returnAddress);
    if (access.isString) noteRange(pointerTo(wordAt(address)), 1, false, frame.returnAddress);
  }
}

}  // namespace heddle
