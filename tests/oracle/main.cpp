// heddle_oracle: compares the engine with brute force on generated programs. See docs/testing.md.
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <filesystem>
#include <utility>

#include "explorer/protocol/pruning_names.hpp"
#include "tests/oracle/comparison/families.hpp"
#include "tests/oracle/program/shrink.hpp"

namespace oracle {
namespace {

constexpr int kMismatchesShown = 3;
constexpr std::uint64_t kSeedsForEachPruning = 50;

struct Options {
  const Family* family = nullptr;
  bool searchesStates = false;
  std::uint64_t firstSeed = 1;
  std::uint64_t lastSeed = 100;
};

std::uint64_t parseSeed(std::string_view text) {
  std::uint32_t seed = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), seed);
  if (error != std::errc() || end != text.end()) {
    throw std::invalid_argument(fmt::format("'{}' is not a seed from 0 to {}", text, ~std::uint32_t{0}));
  }
  return seed;
}

Options parseOptions(std::span<char*> words) {
  Options options;
  for (; !words.empty(); words = words.subspan(2)) {
    const std::string_view option = words[0];
    if (option != "--family" && option != "--seeds" && option != "--search")
      throw std::invalid_argument(fmt::format("unknown option '{}'", option));
    if (words.size() == 1) throw std::invalid_argument(fmt::format("{} needs a value", option));
    const std::string_view value = words[1];
    if (option == "--family") {
      const auto found = std::ranges::find(families(), value, &Family::name);
      if (found == families().end()) throw std::invalid_argument(fmt::format("unknown family '{}'", value));
      options.family = &*found;
    } else if (option == "--search") {
      options.searchesStates = value == "states";
      if (value != "states" && value != "graphs")
        throw std::invalid_argument(fmt::format("unknown search '{}'", value));
    } else {
      const std::size_t dots = value.find("..");
      options.firstSeed = parseSeed(value.substr(0, dots));
      options.lastSeed =
          dots == std::string_view::npos ? options.firstSeed : parseSeed(value.substr(dots + 2));
    }
  }
  if (options.family == nullptr) throw std::invalid_argument("--family is missing");
  if (options.lastSeed < options.firstSeed) throw std::invalid_argument("the range of seeds is empty");
  return options;
}

/// Empty if the engine agrees or the case is unsuitable.
std::string mismatchOf(Engine& engine, const Family& family, const Case& given) {
  try {
    Counts ignored;
    family.check(engine, given, ignored);
  } catch (const Mismatch& mismatch) {
    return mismatch.what();
  } catch (const Unsuitable&) {
  }
  return {};
}

void reportShrunk(Engine& engine, const Family& family, Case given, const std::string& message) {
  // The opening words tell one kind of mismatch from another.
  const std::string kind = message.substr(0, std::string_view("the engine misses the graph").size());
  given.program = shrink(given.program, [&](const Program& smaller) {
    return mismatchOf(engine, family, {smaller, given.settings}).starts_with(kind);
  });
  const std::string shrunk = mismatchOf(engine, family, given);
  fmt::print("{}\n{}{}\n\n", shrunk.empty() ? message + "\n(but not on a second run)" : shrunk,
             listing(withEpilogues(given.program)), engine.latestCommand());
}

/// Half of the seeds turn some prunings off, but not those without which a loop has no end. And half leave
/// the state search no random runs, so that its analysis has to find all that is contended.
Case withRandomSwitches(Case given, std::uint64_t seed) {
  Dice dice(~seed);
  const bool switches = dice.percent(50);
  for (std::size_t row = 0; switches && row < heddle::kPrunings.size(); ++row) {
    const auto pruning = static_cast<heddle::Pruning>(row);
    const bool endsLoops = pruning == heddle::Pruning::Stutter || pruning == heddle::Pruning::IdleLoops;
    if (dice.percent(30) && !endsLoops) given.settings.disabled |= bitOf(pruning);
  }
  if (dice.percent(50)) given.settings.iterations = 0;
  return given;
}

/// Calls `use` on the programs that the seed's dice give, until one is suitable.
template <typename Use>
void withCaseOf(const Family& family, std::uint64_t seed, Counts& counts, Use use) {
  for (Dice dice(seed);; ++counts["unsuitable programs replaced"]) {
    try {
      return use(withRandomSwitches(family.make(dice), seed));
    } catch (const Unsuitable&) {
    }
  }
}

/// Returns the number of mismatches.
int compareOne(Engine& engine, const Family& family, std::uint64_t seed, Counts& counts) {
  int mismatches = 0;
  withCaseOf(family, seed, counts, [&](const Case& given) {
    try {
      family.check(engine, given, counts);
    } catch (const Mismatch& mismatch) {
      ++mismatches;
      fmt::print("MISMATCH: heddle_oracle --family {} --seeds {}\n", family.name, seed);
      reportShrunk(engine, family, given, mismatch.what());
      std::fflush(stdout);
    }
  });
  return mismatches;
}

int compareBatch(Engine& engine, const Family& family, std::uint64_t first, std::uint64_t last,
                 Counts& counts) {
  GraphBatch batch;
  for (std::uint64_t seed = first; seed <= last; ++seed) {
    withCaseOf(family, seed, counts, [&](const Case& given) { batch.add(given); });
  }
  try {
    batch.check(engine, counts);
    return 0;
  } catch (const Mismatch& mismatch) {
    fmt::print("MISMATCH: heddle_oracle --family {} --seeds {}..{}\n{}\n", family.name, first, last,
               mismatch.what());
    Counts ignored;
    while (first <= last && compareOne(engine, family, first, ignored) == 0) ++first;
    return 1;
  }
}

bool usedEach(const Engine& engine, heddle::PruningSet tested) {
  heddle::PruningSet unused = tested;
  for (const auto& entry : engine.pruned()) unused &= ~*heddle::pruningsNamed(entry.first);
  if (unused != 0) fmt::print("NEVER USED: {}\n", heddle::pruningNames(unused));
  return unused == 0;
}

int compare(const Options& options) {
  Family family = *options.family;
  if (options.searchesStates) {
    const heddle::PruningSet withoutRules = family.name == "rules" ? 0 : bitOf(heddle::Pruning::Diamonds);
    family = {family.name, family.make, checkStates, bitOf(heddle::Pruning::States) | withoutRules};
  }
  Engine engine(std::filesystem::read_symlink("/proc/self/exe").replace_filename("heddle_interpreter"));
  Counts counts;
  int mismatches = 0;
  std::uint64_t seed = options.firstSeed;
  while (seed <= options.lastSeed && mismatches < kMismatchesShown) {
    // What does not fill a batch runs alone, where the program's root is the test's.
    const std::uint64_t last = seed + GraphBatch::kCapacity - 1;
    if (family.check == checkGraphs && last <= options.lastSeed) {
      mismatches += compareBatch(engine, family, std::exchange(seed, last + 1), last, counts);
    } else {
      mismatches += compareOne(engine, family, seed++, counts);
    }
  }
  fmt::print("{}: {} programs, {} mismatches\n", options.family->name, seed - options.firstSeed, mismatches);
  for (const auto& [what, number] : counts) fmt::print("  {} {}\n", number, what);
  for (const auto& [name, uses] : engine.pruned()) fmt::print("  {} uses of {}\n", uses, name);
  const bool isLong = options.lastSeed - options.firstSeed + 1 >= kSeedsForEachPruning;
  return mismatches == 0 && (!isLong || usedEach(engine, family.tested)) ? 0 : 1;
}

}  // namespace
}  // namespace oracle

int main(int argc, char** argv) {
  try {
    return oracle::compare(oracle::parseOptions({argv + 1, argv + argc}));
  } catch (const std::exception& error) {
    fmt::print(stderr,
               "heddle_oracle: {}\nusage: heddle_oracle --family FAMILY [--search graphs|states] [--seeds "
               "FIRST..LAST]\nfamilies:",
               error.what());
    for (const oracle::Family& family : oracle::families()) fmt::print(stderr, " {}", family.name);
    fmt::print(stderr, "\n");
    return 2;
  }
}
