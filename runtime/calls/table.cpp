#include "runtime/calls/table.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <cctype>

namespace heddle {
namespace {

constexpr std::string_view kPure =
#include "runtime/calls/pure.def"
    ;
constexpr std::string_view kWatched =
#include "runtime/calls/watched.def"
    ;
constexpr std::string_view kModelled =
#include "runtime/calls/modelled.def"
    ;
constexpr std::string_view kRefused =
#include "runtime/calls/refused.def"
    ;

using Table = std::unordered_map<std::string_view, CallRow>;

void addRows(Table& table, Treatment treatment, std::string_view lines) {
  while (!lines.empty()) {
    std::string_view line = takeField(lines, '\n');
    if (line.starts_with('[')) continue;
    std::string_view names = takeField(line, '|');
    const std::string_view accesses = takeField(line, '|');
    const std::string_view values = takeField(line, '|');
    while (!names.empty()) {
      std::string_view form = takeField(names, ' ');
      const std::string_view name = takeField(form, '=');
      table.try_emplace(name, CallRow{treatment, accesses, values, form});
    }
  }
}

}  // namespace

std::string_view takeField(std::string_view& text, char separator) {
  const auto length = static_cast<std::size_t>(std::ranges::find(text, separator) - text.begin());
  std::string_view field = text.substr(0, length);
  text.remove_prefix(std::min(length + 1, text.size()));
  while (!field.empty() && field.front() == ' ') field.remove_prefix(1);
  while (!field.empty() && field.back() == ' ') field.remove_suffix(1);
  return field;
}

std::string adviceOn(const char* name) {
  std::string advice;
  for (std::string_view lines = kRefused; !lines.empty();) {
    std::string_view line = takeField(lines, '\n');
    if (line.starts_with('[')) {
      takeField(line, '.');
      advice = takeField(line, ']');
      if (!advice.empty()) advice[0] = static_cast<char>(std::tolower(advice[0]));
    }
    for (std::string_view names = takeField(line, '|'); !names.empty() && !advice.empty();) {
      if (fnmatch(std::string(takeField(names, ' ')).c_str(), name, 0) == 0) return advice;
    }
  }
  return "call it outside heddle::explore, or put a stand-in for it in the test";
}

const Table& callTable() {
  // Never destroyed: the test's exit handlers make calls too.
  static const Table& table = *[] {
    auto* rows = new Table(2048);
    addRows(*rows, Treatment::Pure, kPure);
    addRows(*rows, Treatment::Watched, kWatched);
    addRows(*rows, Treatment::Modelled, kModelled);
    addRows(*rows, Treatment::Refused, kRefused);
    return rows;
  }();
  return table;
}

}  // namespace heddle
