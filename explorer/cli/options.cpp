#include "explorer/cli/options.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>
#include <boost/program_options/value_semantic.hpp>
#include <sstream>

#include "explorer/cli/option_table.hpp"
#include "explorer/coordinator/errors.hpp"

namespace heddle {
namespace {

namespace po = boost::program_options;
using Words = std::vector<std::string>;

constexpr std::array<std::string_view, 6> kCommandNames = {"run",  "replay", "orders",
                                                           "list", "merge",  "help"};
constexpr unsigned kHelpWidth = 100;
constexpr unsigned kDescriptionWidth = 60;

constexpr const char* kUsage = R"(Runs a C or C++ test under every schedule of its threads.

Usage:
  explorer [run] BINARY [options] [-- program arguments]
  explorer replay BINARY SCRIPT... [options]     SCRIPT may be a folder of *.script files
  explorer orders BINARY [options]               Find memory orders that repair it, or weaker ones
  explorer list BINARY                           Print the names of its tests
  explorer merge REPORT...                       Join the --json reports of a search's shards
  explorer doctor [c] [compiler flags]           Check that planted bugs are found with your toolchain

Examples:
  heddle-c++ -std=c++20 -O1 queue.cpp -o queue && explorer ./queue
  explorer replay ./queue heddle-out/queue.main.1.script --gdb
  explorer ./queue --test 'push*' --preemptions 2 --junit report.xml
  explorer ./queue --time-limit 600 --checkpoint queue.checkpoint

Exit status: 0 verified or bounded, 1 violation, 2 error, 3 incomplete.
Defaults are in parentheses.
)";

po::options_description describe(const OptionGroup& group) {
  po::options_description description(group.title, kHelpWidth, kDescriptionWidth);
  for (const Option& option : group.options) {
    const std::string name = option.name == std::string_view("help") ? "help,h" : option.name;
    if (*option.value == '\0') {
      description.add_options()(name.c_str(), option.help);
    } else {
      description.add_options()(name.c_str(), po::value<std::string>()->value_name(option.value),
                                option.help);
    }
  }
  return description;
}

po::options_description describeAll() {
  po::options_description all(kHelpWidth, kDescriptionWidth);
  for (const OptionGroup& group : optionGroups()) all.add(describe(group));
  return all;
}

const Option& optionNamed(const std::string& name) {
  for (const OptionGroup& group : optionGroups()) {
    for (const Option& option : group.options) {
      if (option.name == name) return option;
    }
  }
  throw std::logic_error("an option is missing from the table");
}

/// An abbreviation that works today would break when an option is added, so there are none.
po::command_line_parser parserFor(const Words& words, const po::options_description& description) {
  return po::command_line_parser(words)
      .options(description)
      .style(po::command_line_style::unix_style & ~po::command_line_style::allow_guessing);
}

void findReports(const Words& words, Options& options) {
  const po::options_description reports = describe({"", reportOptions()});
  for (const po::option& parsed : parserFor(words, reports).allow_unregistered().run().options) {
    if (parsed.position_key >= 0) {
      options.operands.push_back(parsed.value.front());
    } else if (!parsed.unregistered && !parsed.value.front().starts_with("--")) {
      options.reports[parsed.string_key] = parsed.value.front();
    }
  }
}

void apply(const std::string& name, const std::string& value, Options& options) {
  const Option& option = optionNamed(name);
  if ((option.commands & bit(options.command)) == 0) {
    throw CheckError(fmt::format("--{} is not an option of 'explorer {}'", name,
                                 kCommandNames.at(static_cast<std::size_t>(options.command))));
  }
  if (*option.value != '\0' && (value.empty() || value.starts_with("--"))) {
    throw CheckError(fmt::format("--{} needs a value: {}", name, option.value));
  }
  try {
    option.apply(options, value);
  } catch (const std::invalid_argument& expected) {
    throw CheckError(fmt::format("--{} takes {}, not '{}'", name, expected.what(), value));
  }
}

void requireConsistent(const Options& options) {
  const std::size_t count = options.operands.size();
  const auto require = [](bool holds, const std::string& message) {
    if (!holds) throw CheckError(message);
  };
  if (options.command == Command::kMerge) {
    require(count > 0, "'explorer merge' needs the shards' --json reports");
    require(!options.programArguments, "'explorer merge' runs no program, so it takes no arguments for one");
    return;
  }
  require(count > 0, "no test binary was named; see 'explorer --help'");
  if (options.command == Command::kReplay) {
    require(count > 1, "'explorer replay' needs a binary and a script");
  } else if (count > 1) {
    throw CheckError(
        fmt::format("unexpected '{}' after the binary '{}'; arguments for the program go after --",
                    options.operands[1], options.operands[0]));
  }
  require(!options.settings.preemptions || options.settings.strategy == StrategyKind::Exhaustive,
          "--preemptions bounds an exhaustive search, so it can't go with a --strategy that samples");
}

void parseWords(Words words, Options& options) {
  const auto command = std::ranges::find(kCommandNames, words.empty() ? "" : words.front());
  if (command != kCommandNames.end()) {
    options.command = static_cast<Command>(command - kCommandNames.begin());
    words.erase(words.begin());
  }
  findReports(words, options);
  const po::options_description all = describeAll();
  const std::vector<po::option> parsedWords = parserFor(words, all).run().options;
  options.operands.clear();
  for (const po::option& parsed : parsedWords) {
    const std::string value = parsed.value.empty() ? "" : parsed.value.front();
    if (parsed.position_key >= 0) {
      options.operands.push_back(value);
    } else {
      options.given.emplace_back(parsed.string_key, value);
    }
  }
  const auto onlyPrints = [&] { return options.command >= Command::kHelp; };
  for (const auto& [name, value] : options.given) {
    if (!onlyPrints()) apply(name, value, options);
  }
  if (!onlyPrints()) requireConsistent(options);
}

}  // namespace

void parseOptions(const Words& words, Options& options) {
  const auto dashes = std::find(words.begin(), words.end(), "--");
  if (dashes != words.end()) options.programArguments.emplace(dashes + 1, words.end());
  try {
    parseWords({words.begin(), dashes}, options);
  } catch (const po::error& error) {
    throw CheckError(fmt::format("{}; see 'explorer --help'", error.what()));
  }
}

Settings overridden(const Settings& settings, const Options& options) {
  Options changed{options.command};
  changed.settings = settings;
  for (const auto& [name, value] : options.given) apply(name, value, changed);
  return changed.settings;
}

std::string helpText() {
  std::ostringstream text;
  text << kUsage << describeAll() << "\nPrunings:\n";
  for (const PruningRow& row : kPrunings) text << fmt::format("  {:<20}{}\n", row.name, row.summary);
  return text.str();
}

}  // namespace heddle
