#include "tests/oracle/comparison/checks.hpp"

#include <fmt/core.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "explorer/protocol/names.hpp"
#include "explorer/script/script_text.hpp"
#include "tests/oracle/brute_force/graph_line.hpp"
#include "tests/oracle/brute_force/schedules.hpp"

namespace oracle {
namespace {

using heddle::Model;
using heddle::Reduction;
using heddle::Settings;

Memory memoryOf(Model model) {
  return model == Model::Sc ? Memory::Sc : model == Model::Tso ? Memory::Tso : Memory::Rc11;
}

std::string describe(const std::string& graph) { return "the graph " + graph; }
std::string describe(std::uint64_t outcome) { return fmt::format("the outcome {:#x}", outcome); }
std::string describe(const Fault& fault) { return fmt::format("the {} (line {})", fault.kind, fault.line); }

/// Both are sorted, and only what the engine found may have repeats.
template <typename Expected, typename Found>
void requireSame(const Expected& expected, const Found& found) {
  const auto [left, right] = std::mismatch(expected.begin(), expected.end(), found.begin(), found.end());
  if (left == expected.end() && right == found.end()) return;
  const std::string sizes =
      fmt::format("\n(brute force has {}, the engine {})", expected.size(), found.size());
  if (right == found.end() || (left != expected.end() && *left < *right)) {
    throw Mismatch("the engine misses " + describe(*left) + sizes);
  }
  throw Mismatch((expected.contains(*right) ? "the engine repeats " : "the engine invents ") +
                 describe(*right) + sizes);
}

bool races(const Behaviour& behaviour) { return behaviour.faults.contains({"data-race"}); }

void requireSameBehaviour(const Behaviour& expected, Behaviour found, Reduction reduction) {
  found.faults.insert(expected.aftermath.begin(), expected.aftermath.end());
  requireSame(expected.faults, found.faults);
  // `auto` may run more than the model allows, as long as that ends in no violation.
  if (reduction == Reduction::Auto)
    std::erase_if(found.outcomes,
                  [&](std::uint64_t outcome) { return !expected.outcomes.contains(outcome); });
  // What follows a race is undefined.
  if (!races(expected)) requireSame(expected.outcomes, found.outcomes);
}

/// For a search that may stop at any violation.
void requireSameFirstFault(const Behaviour& expected, const Behaviour& found) {
  if (found.faults.empty() || expected.faults.empty()) {
    requireSame(expected.faults, found.faults);
    requireSame(expected.outcomes, found.outcomes);
  } else if (!races(expected) && !expected.faults.contains(*found.faults.begin())) {
    throw Mismatch("the engine invents " + describe(*found.faults.begin()));
  }
}

void requireOneExecutionEach(const StateSpace& space, const Search& search) {
  requireSameBehaviour(space.behaviour, search.behaviour, Reduction::Optimal);
  if (search.tally.executions != space.graphs.size()) {
    throw Mismatch(fmt::format("the engine counts {} executions for {} graphs", search.tally.executions,
                               space.graphs.size()));
  }
}

void requireSameGraphs(const StateSpace& space, const Search& search) {
  requireSame(space.graphs, search.graphs);
  requireOneExecutionEach(space, search);
}

constexpr std::array kWeakestFirst = {Model::Rc11, Model::Tso, Model::Sc};

SpaceOfEachModel enumerateUnderEachModel(Case given) {
  SpaceOfEachModel spaces;
  for (const Model model : kWeakestFirst) {
    given.settings.model = model;
    spaces[model] = enumerate(given, Switching::AtAccesses);
    if (!spaces[model].behaviour.faults.empty()) throw Unsuitable();
  }
  return spaces;
}

void compareGraphs(Engine& engine, const Program& program, const Settings& given,
                   const SpaceOfEachModel& spaces, Counts& counts) {
  std::vector<std::string> weaker;
  for (const Model model : kWeakestFirst) {
    Settings settings = given;
    settings.model = model;
    const StateSpace& space = spaces.at(model);
    Search search = engine.logGraphs(program, settings);
    requireSameGraphs(space, search);
    if (model != Model::Rc11 &&
        !std::includes(weaker.begin(), weaker.end(), search.graphs.begin(), search.graphs.end())) {
      throw Mismatch(fmt::format("{} allows a graph that a weaker model forbids", name(model)));
    }
    counts[fmt::format("{} graphs", name(model))] += space.graphs.size();
    weaker = std::move(search.graphs);
    if (model != given.model) continue;
    requireOneExecutionEach(space, engine.search(program, settings));
    settings.threadOrder = heddle::ThreadOrder::Newest;
    requireSameGraphs(space, engine.logGraphs(program, settings));
    settings.threadOrder = heddle::ThreadOrder::Shuffled;
    requireSameGraphs(space, engine.logGraphs(program, settings, 1 + space.graphs.size() % 4));
  }
}

void count(const Behaviour& behaviour, Counts& counts) {
  counts["outcomes"] += behaviour.outcomes.size();
  if (behaviour.faults.empty()) ++counts["clean programs"];
  for (const Fault& fault : behaviour.faults) ++counts[fault.kind + " violations"];
}

bool has(const Program& program, Op op) {
  return std::any_of(program.begin(), program.end(), [&](const Body& body) {
    return std::any_of(body.begin(), body.end(), [&](const Instruction& one) { return one.op == op; });
  });
}

/// A thread that is switched out at a fence has not yet failed the assertion behind it.
bool needsEveryState(const Program& program) {
  return has(program, Op::BeginRule) || (has(program, Op::Fence) && has(program, Op::Assert));
}

Behaviour expectedBehaviour(const Case& given) {
  const Settings& settings = given.settings;
  if (settings.switchAt == heddle::SwitchAt::Explicit) return enumerate(given, Switching::Explicit).behaviour;
  if (settings.races == heddle::Races::Explore) return enumerate(given, Switching::AtPlainToo).behaviour;
  const bool everyState = settings.preemptions || needsEveryState(given.program);
  const StateSpace space = enumerate(given, everyState ? Switching::AtSwitchPoints : Switching::AtAccesses);
  const bool racesAlone = !everyState && space.behaviour.faults.size() == 1;
  if (races(space.behaviour) && !racesAlone) throw Unsuitable();
  return settings.preemptions ? withinPreemptions(space, memoryOf(settings.model), *settings.preemptions)
                              : space.behaviour;
}

bool hasTimedLock(const Program& program) {
  return std::ranges::any_of(program, [](const Body& body) {
    return std::ranges::any_of(body, [](const Instruction& one) {
      return (one.op == Op::TryLock || one.op == Op::TryLockShared) && one.style == Style::Timed;
    });
  });
}

ScriptLength lengthOf(const heddle::Script& script) {
  ScriptLength length{.turns = static_cast<std::uint32_t>(heddle::countSwitches(script))};
  for (const heddle::Statement& statement : script.statements) {
    if (statement.verb == "readStale" || statement.verb == "storeBehind")
      length.oddities |= kStaleReads, ++length.staleReads;
    if (statement.verb == "spurious") length.oddities |= kSpuriousEvents;
    if (statement.verb == "timeOut") length.oddities |= kTimeOuts;
  }
  return length;
}

}  // namespace

StateSpace enumerate(const Case& given, Switching switching) {
  return enumerate(withEpilogues(given.program),
                   {memoryOf(given.settings.model), switching, static_cast<int>(given.settings.spurious)});
}

void checkGraphs(Engine& engine, const Case& given, Counts& counts) {
  compareGraphs(engine, withEpilogues(given.program), given.settings, enumerateUnderEachModel(given), counts);
}

// The batch's root chooses a program and runs it as its one child, so every path in it gains a step.
void GraphBatch::add(const Case& given) {
  const SpaceOfEachModel spaces = enumerateUnderEachModel(given);
  const auto choice = static_cast<std::uint8_t>(cases_.size());
  for (const auto& [model, space] : spaces) {
    for (const std::string& graph : space.graphs) {
      std::string line = fmt::format("r/0:C:{}:-:- ", choice);
      for (const char letter : graph) letter == 'r' ? line += "r.0" : line += letter;
      spaces_[model].graphs.insert(canonicalGraph(line));
    }
    for (const std::uint64_t outcome : space.behaviour.outcomes) {
      Registers root;
      root.note(choice);
      root.append(outcome);
      spaces_[model].behaviour.outcomes.insert(root.history);
    }
  }
  for (const Model model : kWeakestFirst) spaces_.try_emplace(model);
  cases_.push_back(given);
}

void GraphBatch::check(Engine& engine, Counts& counts) const {
  Program batch = {{{.op = Op::Choose, .value = static_cast<std::uint8_t>(cases_.size())}}};
  for (std::uint32_t choice = 0; choice < cases_.size(); ++choice) {
    const auto first = static_cast<std::uint8_t>(batch.size());
    batch[0].push_back({.op = Op::Spawn, .value = first, .guard = Guard::IfEqual, .guardValue = choice});
    for (Body& body : withEpilogues(cases_[choice].program)) {
      for (Instruction& instruction : body) instruction.value += instruction.op == Op::Spawn ? first : 0;
      batch.push_back(std::move(body));
    }
  }
  batch[0].push_back({.op = Op::Join, .style = Style::TakesResult});
  compareGraphs(engine, batch, cases_.front().settings, spaces_, counts);
}

void checkBehaviour(Engine& engine, const Case& given, Counts& counts) {
  const Behaviour expected = expectedBehaviour(given);
  Settings settings = given.settings;
  settings.keepGoing = !races(expected);
  requireSameBehaviour(expected, engine.search(withEpilogues(given.program), settings).behaviour,
                       settings.reduction);
  count(expected, counts);
}

void checkPreemptions(Engine& engine, const Case& given, Counts& counts) {
  const Behaviour expected = expectedBehaviour(given);
  Settings settings = given.settings;
  settings.keepGoing = !races(expected);
  const Program program = withEpilogues(given.program);
  requireSameBehaviour(expected, engine.search(program, settings).behaviour, Reduction::Optimal);
  settings.keepGoing = false;
  requireSameFirstFault(expected, engine.search(program, settings, 3).behaviour);
  count(expected, counts);
}

void checkTurns(Engine& engine, const Case& given, Counts& counts) {
  const Program program = withEpilogues(given.program);
  Settings settings = given.settings;
  settings.reduction = Reduction::Optimal;
  settings.keepGoing = true;
  Settings unreduced = settings;
  unreduced.disabled |= bitOf(heddle::Pruning::EquivalentTurns) | bitOf(heddle::Pruning::IdleTurns);
  const Search all = engine.logGraphs(program, unreduced);
  const std::set<std::string> graphs(all.graphs.begin(), all.graphs.end());
  for (const bool keepGoing : {true, false}) {
    settings.keepGoing = keepGoing;
    const Search reduced = engine.logGraphs(program, settings, keepGoing ? 0 : 3);
    if (keepGoing) requireSame(all.behaviour.faults, reduced.behaviour.faults);
    requireSameFirstFault(all.behaviour, reduced.behaviour);
    if (keepGoing || all.behaviour.faults.empty())
      requireSame(graphs, std::set<std::string>(reduced.graphs.begin(), reduced.graphs.end()));
    if (!keepGoing) continue;
    counts["executions with the reduction"] += reduced.tally.executions;
    counts["executions without it"] += all.tally.executions;
    counts["graphs"] += graphs.size();
  }
  count(all.behaviour, counts);
}

void checkGraphsOrBehaviour(Engine& engine, const Case& given, Counts& counts) {
  const StateSpace space = enumerate(given, Switching::AtAccesses);
  if (!space.behaviour.faults.empty()) return checkBehaviour(engine, given, counts);
  Settings settings = given.settings;
  using enum heddle::ThreadOrder;
  for (const heddle::ThreadOrder order : {Oldest, Newest, Shuffled}) {
    settings.threadOrder = order;
    const Search search = engine.logGraphs(withEpilogues(given.program), settings, order == Shuffled ? 3 : 0);
    requireSameGraphs(space, search);
    counts["searches that found writes unordered"] += search.facts.count("unordered:atomics+0");
  }
  requireOneExecutionEach(space, engine.search(withEpilogues(given.program), given.settings));
  counts["graphs"] += space.graphs.size();
}

void checkWriteBounds(Engine& engine, const Case& given, Counts& counts) {
  const Behaviour expected = expectedBehaviour(given);
  const Program program = withEpilogues(given.program);
  const Search unbounded = engine.search(program, given.settings, 0, {"writes:any"});
  const auto shortcutsOf = [](heddle::Facts facts) {
    std::erase_if(facts, [](const std::string& fact) { return !fact.starts_with("auto:"); });
    return facts;
  };
  std::vector<heddle::Facts> guesses{{}};
  for (int bound = 1; bound <= 3; ++bound) {
    const auto atMost = [&](int offset) {
      return fmt::format("writes:at-most:{}@atomics+{}", bound, offset);
    };
    guesses.insert(guesses.end(), {{atMost(0)}, {atMost(4)}, {atMost(4), "writes:distinct:atomics+0"}});
  }
  for (const heddle::Facts& guess : guesses) {
    const Search search = engine.search(program, given.settings, 0, guess);
    requireSameBehaviour(expected, search.behaviour, given.settings.reduction);
    if (search.tally.executions != unbounded.tally.executions &&
        shortcutsOf(search.facts) == shortcutsOf(unbounded.facts))
      throw Mismatch(fmt::format("the number of executions changes with {}", search.facts));
    const auto withdraws = [](const std::string& fact) { return fact.starts_with("writes:any-at"); };
    counts["searches that found a bound wrong"] += std::ranges::any_of(search.facts, withdraws) ? 1 : 0;
    if (search.tally.blocked >= unbounded.tally.blocked) continue;
    ++counts[search.facts.contains("auto:symmetric") ? "symmetric searches with fewer runs"
                                                     : "other searches with fewer runs"];
  }
  count(expected, counts);
}

void checkReductions(Engine& engine, const Case& given, Counts& counts) {
  const Behaviour expected = expectedBehaviour(given);
  // Each thread multiplies the interleavings too often for more than two.
  const bool fewThreads = std::count_if(given.program[0].begin(), given.program[0].end(),
                                        [](const Instruction& one) { return one.op == Op::Spawn; }) <= 2;
  for (const Reduction reduction : {Reduction::Auto, Reduction::Optimal, Reduction::None}) {
    if (reduction == Reduction::None && !fewThreads) continue;
    Settings settings = given.settings;
    settings.reduction = reduction;
    try {
      const Search search = engine.search(withEpilogues(given.program), settings);
      requireSameBehaviour(expected, search.behaviour, reduction);
      if (reduction == Reduction::Auto && !search.facts.empty() && !search.facts.contains("auto:exact"))
        ++counts["programs on which auto took a shortcut"];
      counts[fmt::format("executions under {}", name(reduction))] += search.tally.executions;
      if (reduction == Reduction::None) ++counts["programs also run under none"];
    } catch (const Unsuitable&) {
      ++counts["programs too large for none"];
    }
  }
  count(expected, counts);
}

void checkStates(Engine& engine, const Case& given, Counts& counts) {
  const bool needsSc = given.settings.races == heddle::Races::Explore;
  Case each = given;
  Settings& settings = each.settings;
  settings.reduction = Reduction::States;
  settings.preemptions.reset();
  std::map<Model, Behaviour> expectations;
  for (const Model model : kWeakestFirst) {
    settings.model = model;
    if (model == Model::Sc || !needsSc) expectations[model] = expectedBehaviour(each);
  }
  for (const auto& [model, expected] : expectations) {
    settings.model = model;
    const Search search = engine.search(withEpilogues(given.program), settings, 5);
    const Behaviour& found = search.behaviour;
    if (!found.faults.empty()) {
      if (!expected.faults.contains(*found.faults.begin()) && !races(expected))
        throw Mismatch("the engine invents " + describe(*found.faults.begin()));
      ++counts[found.faults.begin()->kind + " violations"];
    } else if (!search.handOver.empty()) {
      ++counts["hand-overs: " + search.handOver];
    } else {
      // Its views allow more than a weak model does, as long as that ends in no violation.
      const bool isExact = model == Model::Sc || search.tally.pruned.contains("robustness");
      requireSameBehaviour(expected, found, isExact ? Reduction::Optimal : Reduction::Auto);
      ++counts["searches that verified"];
    }
  }
}

void checkScripts(Engine& engine, const Case& given, Counts& counts) {
  const StateSpace space = enumerate(given, Switching::AtSwitchPoints);
  if (space.behaviour.faults.size() != 1 || races(space.behaviour)) throw Unsuitable();
  const auto [fault, shortest] = *shortestScripts(space, memoryOf(given.settings.model)).begin();
  const Program program = withEpilogues(given.program);
  const Search search = engine.search(program, given.settings);
  requireSame(space.behaviour.faults, search.behaviour.faults);

  // A deadlock has a line for each place where a thread may be left waiting.
  std::optional<heddle::Script> best;
  for (const heddle::Finding& finding : search.findings) {
    const auto shrunk = engine.minimise(program, given.settings, finding, search.facts);
    const std::string text = heddle::formatScript(shrunk.script);
    if (!shrunk.minimal) throw Mismatch("the script was not proved minimal:\n" + text);
    if (!engine.replay(program, shrunk.script).contains(fault))
      throw Mismatch("the script does not fail:\n" + text);
    if (!best || lengthOf(shrunk.script) < lengthOf(*best)) best = shrunk.script;
  }
  // A script does not say when a timed lock finds its mutex held.
  if (hasTimedLock(program) && (shortest.oddities & kTimeOuts) != 0) throw Unsuitable();
  if (lengthOf(*best) != shortest) {
    throw Mismatch(fmt::format("the script differs from the best, of {} turns and {} stale reads:\n{}",
                               shortest.turns, shortest.staleReads, heddle::formatScript(*best)));
  }
  ++counts[fault.kind + " scripts"];
  counts["turns"] += shortest.turns;
  counts["stale reads"] += shortest.staleReads;
}

}  // namespace oracle
