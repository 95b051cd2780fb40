#include "reductions/assumptions/shortcuts.hpp"

#include <algorithm>
#include <map>
#include <sstream>

#include "runtime/memory/split_locations.hpp"

namespace heddle {
namespace {

constexpr std::string_view kShortcutPrefix = "auto:";
constexpr const char* kExactFact = "auto:exact";
constexpr const char* kSymmetricFact = "auto:symmetric";
/// Followed by the size and the writers' path hashes, each ended by a colon, and by `@` and the place.
constexpr std::string_view kSplitPrefix = "auto:split:";

SplitLocation parseSplit(const std::string& fact, Symbols& symbols) {
  SplitLocation split;
  std::istringstream text(fact.substr(kSplitPrefix.size()));
  char separator = 0;
  text >> split.size >> separator;
  for (std::uint64_t writer = 0; text.peek() != '@' && text >> writer >> separator;)
    split.writers.push_back(writer);
  std::string place;
  text >> separator >> place;
  split.address = symbols.globalAddress(place).value_or(std::strtoull(place.c_str(), nullptr, 10));
  return split;
}

void surveyLocations(Execution& execution, Facts& facts) {
  struct Use {
    std::set<std::uint64_t> writers;
    unsigned loads = 0;
    bool suits = true;
  };
  const Trail& trail = execution.trail();
  const Graph& graph = trail.graph;
  std::map<LocationId, Use> uses;
  for (EventId id = 1; id <= graph.size(); ++id) {
    const Event& event = graph[id];
    if (!event.reads && !event.writes) continue;
    Use& use = uses[event.location];
    use.suits &= event.kind != OpKind::Update && trail.details[id].action == Action::Atomic;
    use.loads += event.reads ? 1 : 0;
    if (!event.writes) continue;
    use.writers.insert(trail.details[id].thread->pathHash);
    // Each writer has a copy of its own, which would tell twins apart.
    use.suits &= !facts.contains(kSymmetricFact) || !execution.symmetry().hasTwin(*trail.details[id].thread);
    const EventId before = graph.writes(event.location)[event.rank - 1].event;
    use.suits &= before == 0 || graph[before].thread() == event.thread() ||
                 !graph.contains(graph.happensBefore(id), before);
  }
  for (const auto& [id, use] : uses) {
    const Location& location = locationAt(id);
    if (!use.suits || location.size > sizeof(Value) || !splittingPays(use.writers.size(), use.loads))
      continue;
    std::string fact = std::string(kSplitPrefix) + std::to_string(location.size) + ":";
    for (const std::uint64_t writer : use.writers) fact += std::to_string(writer) + ":";
    facts.insert(
        fact + "@" +
        execution.symboliser().symbols().globalName(location.address).value_or(std::to_string(location.address)));
  }
}

}  // namespace

bool isShortcutFact(const std::string& fact) { return fact.starts_with(kShortcutPrefix); }

void applyShortcuts(const Facts& facts, Execution& execution) {
  const bool exact = facts.contains(kExactFact);
  std::vector<SplitLocation> split;
  for (const std::string& fact : facts) {
    if (!exact && fact.starts_with(kSplitPrefix))
      split.push_back(parseSplit(fact, execution.symboliser().symbols()));
  }
  setSplitLocations(std::move(split));
  execution.useSymmetry(!exact && facts.contains(kSymmetricFact) ? SymmetryUse::Used : SymmetryUse::Unused);
}

bool usesShortcuts(const Execution& execution) {
  return machine.options.splitsLocations || execution.symmetryUse() == SymmetryUse::Used;
}

void beginSurvey(Execution& execution, const Results& results) {
  const Settings& settings = execution.settings();
  if (settings.reduction == Reduction::Auto && settings.switchAt == SwitchAt::All &&
      settings.races == Races::Report && machine.observer == nullptr && !machine.cooperative &&
      std::ranges::none_of(results.knownFacts(), isShortcutFact)) {
    execution.useSymmetry(SymmetryUse::Surveyed);
  }
}

void endSurvey(Execution& execution, Results& results, bool complete) {
  if (execution.symmetryUse() != SymmetryUse::Surveyed) return;
  if (complete && !machine.cooperative && results.progress.findings.empty() && results.progress.facts.empty()) {
    if (execution.symmetry().hasTwins() && execution.symmetry().holds(true))
      results.progress.facts.insert(kSymmetricFact);
    // A goal could be met by a behaviour that is not real.
    if (machine.goals.empty() && execution.stutters().empty()) surveyLocations(execution, results.progress.facts);
  }
  execution.useSymmetry(SymmetryUse::Unused);
}

void checkShortcuts(Execution& execution, PermutationCheck& roles, Results& results, bool complete, bool sawRule) {
  reply::Progress& progress = results.progress;
  const bool splitFails =
      machine.options.splitsLocations && (machine.splitNeedsOrder || !machine.goals.empty() ||
                                          !execution.stutters().empty() || machine.program.dropped);
  const bool symmetric = execution.symmetryUse() == SymmetryUse::Used;
  if (splitFails || sawRule || !progress.findings.empty() || !progress.tally.limits.empty() ||
      (symmetric && !(execution.symmetry().holds(complete) && roles.holds()))) {
    abandonShortcuts(results);
  }
}

void abandonShortcuts(Results& results) {
  results.progress.findings.clear();
  results.progress.facts.insert(kExactFact);
}

}  // namespace heddle
