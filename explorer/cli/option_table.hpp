// Every option: its name, its help, and what it does.
#pragma once

#include <span>
#include <string_view>

#include "explorer/cli/options.hpp"

namespace heddle {

struct Option {
  const char* name;
  const char* value;  ///< As the help shows it; empty for a switch.
  unsigned commands;  ///< The bits of those that take it.
  const char* help;
  /// Throws `std::invalid_argument` with what was expected.
  void (*apply)(Options& options, const std::string& value);
};

struct OptionGroup {
  const char* title;
  std::span<const Option> options;
};

constexpr unsigned bit(Command command) { return 1U << static_cast<unsigned>(command); }

std::span<const OptionGroup> optionGroups();
std::span<const Option> reportOptions();

}  // namespace heddle
