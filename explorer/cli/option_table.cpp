#include "explorer/cli/option_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <map>
#include <set>
#include <sstream>
#include <stdexcept>

#include "explorer/coordinator/errors.hpp"
#include "explorer/protocol/duration.hpp"
#include "explorer/protocol/names.hpp"
#include "explorer/protocol/pruning_names.hpp"
#include "explorer/reports/reports.hpp"
#include "explorer/script/suppression_file.hpp"

namespace heddle {
namespace {

/// `orders` is many runs, so it takes their options, but for those that describe a single search.
constexpr unsigned kOneRun = bit(Command::kRun);
constexpr unsigned kRun = kOneRun | bit(Command::kOrders);
constexpr unsigned kOneRunOrReplay = kOneRun | bit(Command::kReplay);
constexpr unsigned kRunOrReplay = kRun | bit(Command::kReplay);
constexpr unsigned kReporting = kRunOrReplay | bit(Command::kMerge);
constexpr unsigned kAny = ~0U;

constexpr std::uint32_t kMaxCount = 1'000'000'000;
/// Each allocation looks at so many offers.
constexpr std::uint32_t kMaxReuse = 100;
constexpr std::uint64_t kMaxSeed = std::numeric_limits<std::int64_t>::max();
constexpr unsigned kMaxWorkers = 1024;
constexpr std::uint32_t kMaxShards = 1024;
constexpr std::uint64_t kMinStackBytes = std::uint64_t{64} << 10;

using Text = const std::string&;

template <typename Number>
std::optional<Number> numberIn(std::string_view text, Number least, Number most) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error == std::errc() && end == text.end() && number >= least && number <= most) return number;
  return std::nullopt;
}

template <typename Value>
Value expect(std::optional<Value> value, Text expected) {
  if (!value) throw std::invalid_argument(expected);
  return *value;
}

template <typename Number>
Number whole(Text text, std::type_identity_t<Number> least, Number most) {
  return expect(numberIn(text, least, most), fmt::format("a whole number from {} to {}", least, most));
}

double seconds(Text text, double least) {
  return expect(numberIn<double>(text, least, kMaxCount),
                fmt::format("a number of seconds from {} to {}", least, kMaxCount));
}

template <NamedEnum Enum>
Enum choice(Text text) {
  return expect(named<Enum>(text), fmt::format("one of {}", fmt::join(namesOf(Enum{}), ", ")));
}

/// The enumeration's words with bars between them, as a string that lasts.
template <NamedEnum Enum>
constexpr auto kChoices = [] {
  std::array<char, 100> text{};
  char* end = text.data();
  for (const std::string_view word : namesOf(Enum{})) {
    if (end != text.data()) *end++ = '|';
    end = std::ranges::copy(word, end).out;
  }
  return text;
}();

std::uint64_t bytes(std::string_view text, std::uint64_t fewest, std::uint64_t most, Text expected) {
  const std::size_t unit = std::string_view("KMG").find(text.back());
  const std::size_t shift = unit == std::string_view::npos ? 0 : 10 * (unit + 1);
  if (shift > 0) text.remove_suffix(1);
  const std::uint64_t least = std::max<std::uint64_t>(1, fewest >> shift);
  return expect(numberIn(text, least, most >> shift), expected) << shift;
}

Shard shard(Text text) {
  const std::string expected = fmt::format("I/N, with I from 1 to N and N at most {}", kMaxShards);
  const std::size_t slash = text.find('/');
  if (slash == std::string::npos) throw std::invalid_argument(expected);
  const std::uint32_t count = expect(numberIn(text.substr(slash + 1), 1U, kMaxShards), expected);
  return {expect(numberIn(text.substr(0, slash), 1U, count), expected), count};
}

Text fact(Text text) {
  if (text.find_first_of("; \t\n") != std::string::npos) throw std::invalid_argument("one word without ';'");
  return text;
}

void ignore(Options& options, Text kinds) {
  std::istringstream words(kinds + ',');
  for (std::string kind; std::getline(words, kind, ',');) {
    if (kind != "leak" && kind != "exit") throw std::invalid_argument("leak, exit or leak,exit");
    (kind == "leak" ? options.settings.ignoresLeaks : options.settings.ignoresExit) = true;
  }
}

void suppress(Options& options, Text path) {
  // A replay applies its options again for each script, and the file may be a pipe.
  static std::map<std::string, std::set<std::string>> files;
  try {
    if (!files.contains(path)) files.emplace(path, loadSuppressions(path));
  } catch (const std::runtime_error& error) {
    throw CheckError(fmt::format("--suppressions {}", error.what()));
  }
  options.settings.suppressions.insert(files[path].begin(), files[path].end());
}

constexpr Option kCoverage[] = {
    {"test", "GLOB", kRun | bit(Command::kList), "Only the tests whose whole name matches; may be repeated",
     [](Options& o, Text v) { o.testGlobs.push_back(v); }},
    {"model", kChoices<Model>.data(), kRunOrReplay, "Which values a load may return (rc11)",
     [](Options& o, Text v) { o.settings.model = choice<Model>(v); }},
    {"switch-at", "all|explicit", kRunOrReplay,
     "Where threads switch; explicit means at switchContext(), on blocking and on ending (all)",
     [](Options& o, Text v) { o.settings.switchAt = choice<SwitchAt>(v); }},
    {"races", "report|explore", kRunOrReplay, "Whether a data race is a violation or a switch point (report)",
     [](Options& o, Text v) { o.settings.races = choice<Races>(v); }},
    {"suppressions", "FILE", kRunOrReplay,
     "Races and leaks not to report, in the sanitizers' format; may be repeated", suppress},
    {"ignore", "KIND,...", kRunOrReplay, "What not to check: leak, or exit for the exit status", ignore},
    {"spurious", "N", kRunOrReplay, "Spurious wake-ups and weak compare-exchange failures per execution (1)",
     [](Options& o, Text v) { o.settings.spurious = whole(v, 0, kMaxCount); }},
    {"stalls", "N", kRunOrReplay, "Clock readings per execution before which the thread is held up (1)",
     [](Options& o, Text v) { o.settings.stalls = whole(v, 0, kMaxCount); }},
    {"patience", "DURATION", kRunOrReplay, "No thread is held up this long, as in 1s or 500ms (no limit)",
     [](Options& o, Text v) { o.settings.patience = expect(parseDuration(v), std::string(kDurationShape)); }},
    {"reuse", "N", kRunOrReplay,
     "Allocations and thread starts per execution that get a freed address or a joined thread's id (0)",
     [](Options& o, Text v) { o.settings.reuse = whole(v, 0, kMaxReuse); }},
    {"simulate", "timed|exhaustive", kOneRun, "How to run a simulation (as the test declares)",
     [](Options& o, Text v) { o.settings.simulate = choice<SimulationMode>(v); }},
    {"keep-going", "", kOneRunOrReplay, "Report every distinct violation, not only the first",
     [](Options& o, Text /*none*/) { o.settings.keepGoing = true; }},
    {"require", "verified", kReporting, "Exit with 3 if a test is only bounded",
     [](Options& o, Text v) {
       o.requiresVerified = expect(v == "verified" ? std::optional(true) : std::nullopt, "the word verified");
     }},
};

constexpr Option kSearch[] = {
    {"reduction", "none|optimal|states|auto", kRun,
     "No partial-order reduction, one execution per trace, each state once, or whichever is done first "
     "(auto)",
     [](Options& o, Text v) { o.settings.reduction = choice<Reduction>(v); }},
    {"disable", "NAME,...|all", kRunOrReplay, "Turn off these prunings, which are listed below",
     [](Options& o, Text v) {
       o.settings.disabled |= expect(pruningsNamed(v), "all, or some of " + pruningNames(kAllPrunings, ", "));
     }},
    {"strategy", kChoices<StrategyKind>.data(), kRun,
     "Only cover all schedules, or only sample them (cover all, and sample beside a long search)",
     [](Options& o, Text v) {
       o.settings.strategy = choice<StrategyKind>(v);
       o.auxiliarySearches = false;
     }},
    {"seed", "N", kRun, "The first seed of a sample (1)",
     [](Options& o, Text v) {
       o.settings.seed = whole(v, 0, kMaxSeed);
       o.settings.seedGiven = true;
     }},
    {"iterations", "N", kRun, "How many seeds a sample runs (10000; 100 for a timed simulation)",
     [](Options& o, Text v) {
       o.settings.iterations = whole(v, 1, kMaxSeed);
       o.settings.iterationsGiven = true;
     }},
    {"preemptions", "K", kRun, "Only the schedules with at most K preemptions",
     [](Options& o, Text v) { o.settings.preemptions = whole(v, 0, kMaxCount); }},
    {"thread-order", "oldest|newest|shuffled", kRun, "Which thread the search runs first (oldest)",
     [](Options& o, Text v) { o.settings.threadOrder = choice<ThreadOrder>(v); }},
    {"workers", "N", kRun, "Worker processes (all cores; under mpirun, 1 for each rank)",
     [](Options& o, Text v) { o.workers = whole(v, 1, kMaxWorkers); }},
    {"checkpoint", "FILE", kOneRun, "Save progress there, and resume from it",
     [](Options& o, Text v) { o.checkpointFile = v; }},
    {"shard", "I/N", kOneRun, "Search part I of N, for 'explorer merge'",
     [](Options& o, Text v) { o.shard = shard(v); }},
    {"fact", "WORD", kOneRun, "Start with a fact that 'explorer merge' asks for; may be repeated",
     [](Options& o, Text v) { o.facts.insert(fact(v)); }},
};

constexpr Option kLimits[] = {
    {"time-limit", "SECONDS", kRunOrReplay, "Stop after this long; the tests share the time",
     [](Options& o, Text v) { o.timeLimit = seconds(v, 0.001); }},
    {"budget", "SECONDS", kRun,
     "For each test: verify it in this time, or else cover what fits and end as bounded",
     [](Options& o, Text v) { o.budget = seconds(v, 0.001); }},
    {"max-steps", "N", kRunOrReplay, "Give up an execution after this many steps (1000000)",
     [](Options& o, Text v) {
       o.settings.maxSteps = whole(v, 1, kMaxCount);
       o.settings.maxStepsGiven = true;
     }},
    {"step-time-limit", "SECONDS", kRunOrReplay, "CPU time after which one step counts as stuck (10)",
     [](Options& o, Text v) { o.settings.stepSeconds = seconds(v, 0.001); }},
    {"minimise-seconds", "SECONDS", kOneRun, "Time for proving each script minimal (10)",
     [](Options& o, Text v) { o.minimiseSeconds = seconds(v, 0); }},
    {"stack-size", "BYTES", kRunOrReplay, "Each thread's stack, with K, M or G (8M)",
     [](Options& o, Text v) {
       o.settings.stackBytes =
           bytes(v, kMinStackBytes, kMaxStackBytes, "a size from 64K to 256M, such as 16M");
     }},
    {"memory", "BYTES", kRun, "What the state search may use, with K, M or G (a quarter of what is allowed)",
     [](Options& o, Text v) {
       o.settings.stateBytes = bytes(v, 1, kMaxStateBytes, "a size up to 128G, such as 2G");
     }},
};

template <std::size_t... kIndex>
constexpr auto reportRows(std::index_sequence<kIndex...> /*formats*/) {
  return std::array{Option{kReportFormats[kIndex].name, "FILE", kReporting, kReportFormats[kIndex].help,
                           [](Options& o, Text v) { o.reports[kReportFormats[kIndex].name] = v; }}...};
}
constexpr auto kReports = reportRows(std::make_index_sequence<std::size(kReportFormats)>());

constexpr Option kOther[] = {
    {"scripts", "DIR", kRun, "Where counterexamples go (heddle-out)",
     [](Options& o, Text v) { o.scriptsFolder = v; }},
    {"story", "short|full", kReporting,
     "The steps that matter, or every step with the libraries' frames (short)",
     [](Options& o, Text v) {
       o.fullStory =
           expect(v == "short" || v == "full" ? std::optional(v == "full") : std::nullopt, "short or full");
     }},
    {"graphs", "FILE", kOneRun, "Write each complete execution's graph as a line",
     [](Options& o, Text v) { o.settings.graphsFile = v; }},
    {"trace", "FILE", kOneRunOrReplay, "Write a timed simulation's trace as JSON Lines, on one worker",
     [](Options& o, Text v) { o.settings.traceFile = v; }},
    {"allow-unfit", "", bit(Command::kReplay), "Pass a script whose schedule is no longer possible",
     [](Options& o, Text /*none*/) { o.allowUnfit = true; }},
    {"gdb", "", bit(Command::kReplay), "Replay under gdb, and stop at the failing step",
     [](Options& o, Text /*none*/) { o.gdb = true; }},
    {"help", "", kAny, "Print this help", [](Options& o, Text /*none*/) { o.command = Command::kHelp; }},
    {"version", "", kAny, "Print the version",
     [](Options& o, Text /*none*/) { o.command = Command::kVersion; }},
};

constexpr OptionGroup kGroups[] = {{"What is checked", kCoverage},
                                   {"How it is searched", kSearch},
                                   {"Limits", kLimits},
                                   {"Reports (FILE may be - for standard output)", kReports},
                                   {"Other", kOther}};

}  // namespace

std::span<const OptionGroup> optionGroups() { return kGroups; }

std::span<const Option> reportOptions() { return kReports; }

}  // namespace heddle
