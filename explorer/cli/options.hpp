// The command line.
#pragma once

#include <map>

#include "explorer/coordinator/search_state.hpp"

namespace heddle {

enum class Command : std::uint8_t { kRun, kReplay, kOrders, kList, kMerge, kHelp, kVersion };

struct Options {
  Command command = Command::kRun;
  std::string explorer;               ///< As it was invoked.
  std::vector<std::string> operands;  ///< The binary and any scripts, or the reports to merge.
  std::optional<std::vector<std::string>> programArguments;

  std::vector<std::string> testGlobs;
  Settings settings;
  Facts facts;
  std::optional<unsigned> workers;
  std::optional<double> timeLimit;
  std::optional<double> budget;
  bool requiresVerified = false;
  bool auxiliarySearches = true;  ///< Unless a strategy is named.
  double minimiseSeconds = 10;
  std::string scriptsFolder = "heddle-out";
  std::string checkpointFile;
  std::optional<Shard> shard;
  bool gdb = false;
  bool allowUnfit = false;
  bool fullStory = false;
  std::map<std::string, std::string> reports;  ///< Paths, by the option's name.

  /// The options as given, so that they can be applied again over a script's header.
  std::vector<std::pair<std::string, std::string>> given;
};

/// Throws `CheckError`, but first fills in the reports if it can, so that they can carry the error.
void parseOptions(const std::vector<std::string>& words, Options& options);

/// `settings`, changed by those that the command line gave.
Settings overridden(const Settings& settings, const Options& options);

std::string helpText();

}  // namespace heddle
