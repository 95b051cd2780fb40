// The searches of reductions/, on programs in memory.
#include <fmt/core.h>

#include <catch2/catch.hpp>
#include <random>

#include "reductions/assumptions/assumption.hpp"
#include "reductions/strategies/strategy.hpp"
#include "tests/searches/memory_program.hpp"

namespace heddle::testing {
namespace {

using enum Instruction::Kind;
constexpr Order kRelaxed = Order::Relaxed;

struct Searched {
  Tally tally;
  std::set<Reads> outcomes;
  std::optional<ViolationKind> violation;
};

/// Asks for an answer after every few executions, as a coordinator may.
Searched search(const std::vector<Body>& bodies, const Settings& settings) {
  MemoryProgram program(bodies);
  Execution execution(settings, program, program, true);
  const auto strategy = makeStrategy(execution);
  const Work whole = settings.strategy == StrategyKind::Exhaustive
                         ? Work{Frontier::whole()}
                         : Work{{}, settings.seed, settings.iterations};
  Searched searched;
  for (request::Explore request{.work = whole, .executions = 3};
       !request.work.empty() && !searched.violation;) {
    applyFacts(request.facts, execution);
    Results results(execution, request, false);
    reply::Progress progress = results.answer(strategy->explore(request.work, results));
    searched.tally.merge(progress.tally);
    if (!progress.findings.empty()) searched.violation = progress.findings.front().kind;
    request.work = progress.facts.empty() ? progress.rest : whole;
    if (!progress.facts.empty()) searched = {};
    request.facts.merge(progress.facts);
  }
  searched.outcomes = program.outcomes;
  return searched;
}

Settings with(Reduction reduction, Model model = Model::Rc11) {
  return {.model = model, .reduction = reduction};
}

std::vector<Body> storeBuffering(Order order) {
  return {{{Store, 0, 1, order}, {Load, 1, 0, order}}, {{Store, 1, 1, order}, {Load, 0, 0, order}}};
}

std::vector<Body> messagePassing(Order release, Order acquire) {
  return {{{Write}, {Store, 0, 1, release}}, {{Await, 0, 1, acquire}, {Read}}};
}

const Reads kBothZero{{0}, {0}};

TEST_CASE("the optimal search runs each trace once") {
  CHECK(search(storeBuffering(kRelaxed), with(Reduction::Optimal, Model::Sc)).tally.executions == 3);
  CHECK(search(storeBuffering(kRelaxed), with(Reduction::Optimal, Model::Tso)).tally.executions == 4);
  CHECK(search(storeBuffering(Order::SeqCst), with(Reduction::Optimal)).tally.executions == 3);
  CHECK(search(std::vector<Body>(4, {{Add}}), with(Reduction::Optimal)).tally.executions == 24);
}

TEST_CASE("with no reduction every interleaving runs") {
  Settings settings = with(Reduction::None, Model::Sc);
  settings.disabled = kAllPrunings;
  // The root's second spawn, the two threads' starts and ends, and the first join, in all orders that can be.
  CHECK(search({{}, {}}, settings).tally.executions == 19);
}

TEST_CASE("each search finds each kind of violation") {
  const Settings settings = GENERATE(with(Reduction::Optimal), with(Reduction::States),
                                     Settings{.strategy = StrategyKind::Random, .iterations = 300},
                                     Settings{.strategy = StrategyKind::Pct, .iterations = 300});
  CHECK(search({{{Add}}, {{Load}, {SkipUnless}, {Fail}}}, settings).violation == ViolationKind::Assertion);
  CHECK(search({{{Lock, 0}, {Lock, 1}, {Unlock, 1}, {Unlock, 0}},
                {{Lock, 1}, {Lock, 0}, {Unlock, 0}, {Unlock, 1}}},
               settings)
            .violation == ViolationKind::Deadlock);
  CHECK(search({{{Store, 0, 1}, {Store, 0, 2}}, {{Await, 0, 1}}}, settings).violation ==
        ViolationKind::Livelock);
  CHECK(search(messagePassing(Order::Release, kRelaxed), settings).violation == ViolationKind::DataRace);
  CHECK(!search(messagePassing(Order::Release, Order::Acquire), settings).violation);
}

TEST_CASE("a pruning that is switched off is not used") {
  const Pruning pruning = GENERATE(Pruning::Parking, Pruning::EagerSteps, Pruning::Robustness);
  Settings settings = with(pruning == Pruning::Parking ? Reduction::Optimal : Reduction::States);
  const std::vector<Body> bodies{{{Await, 0, 1, Order::Acquire}}, {{Store, 0, 1, Order::Release}}};
  const std::string name(rowOf(pruning).name);
  CHECK(search(bodies, settings).tally.pruned.contains(name));
  settings.disabled = bitOf(pruning);
  const Searched without = search(bodies, settings);
  CHECK(!without.tally.pruned.contains(name));
  CHECK(without.outcomes.size() == 1);
}

TEST_CASE("closing diamonds keeps every state and outcome") {
  const std::vector<Body> bodies{{{Store, 0, 1}, {Load, 1}, {Store, 0, 2}, {Load, 1}},
                                 {{Store, 1, 1}, {Load, 0}, {Store, 1, 2}, {Load, 0}}};
  Settings settings = with(Reduction::States);
  const Searched closed = search(bodies, settings);
  settings.disabled = bitOf(Pruning::Diamonds);
  const Searched run = search(bodies, settings);
  CHECK(closed.tally.pruned.contains("diamonds"));
  CHECK(!run.tally.pruned.contains("diamonds"));
  CHECK(closed.tally.states == run.tally.states);
  CHECK(closed.outcomes == run.outcomes);
}

TEST_CASE("critical sections cost their states, not their orders") {
  Body body;
  for (int round = 0; round < 6; ++round) body.insert(body.end(), {{Lock}, {Write}, {Unlock}});
  const Searched searched = search(std::vector(4, body), with(Reduction::States));
  CHECK(searched.tally.limits.empty());
  CHECK(searched.tally.states < 7 * 7 * 7 * 7);
}

TEST_CASE("additions whose results are dead run in one order") {
  CHECK(search(std::vector(4, Body(4, {Count})), with(Reduction::States)).tally.executions == 1);
  CHECK(search({{{Count, 0, 1}}, {{Count, 0, 2}}, {{Load}}}, with(Reduction::States)).outcomes.size() == 4);
  // Only one order of the additions orders the plain accesses.
  CHECK(search({{{Write}, {Count}}, {{Count}, {Read}}}, with(Reduction::States)).violation ==
        ViolationKind::DataRace);
  CHECK(search({{{Count}, {Read}}, {{Write}, {Count}}}, with(Reduction::States)).violation ==
        ViolationKind::DataRace);
}

TEST_CASE("the state search has stale reads only where they add something") {
  const Searched strong = search(storeBuffering(Order::SeqCst), with(Reduction::States));
  CHECK(strong.tally.pruned.contains("robustness"));
  CHECK(!strong.outcomes.contains(kBothZero));
  CHECK(search(storeBuffering(kRelaxed), with(Reduction::States)).outcomes.contains(kBothZero));
}

TEST_CASE("the state search hands over a violation that psc forbids") {
  const std::vector<Body> bodies{
      {{Store, 0, 1, kRelaxed}, {Fence}, {Load, 1, 0, kRelaxed}, {SkipUnless, 0, 0}, {Write}},
      {{Store, 1, 1, kRelaxed}, {Fence}, {Load, 0, 0, kRelaxed}, {SkipUnless, 0, 0}, {Write}}};
  const Searched searched = search(bodies, with(Reduction::States));
  CHECK(!searched.violation);
  CHECK(searched.tally.limits.size() == 1);
}

TEST_CASE("the state search stops at its share of memory") {
  Settings settings = with(Reduction::States);
  settings.stateBytes = 1;
  CHECK(search(storeBuffering(kRelaxed), settings).tally.limits.size() == 1);
}

Body randomBody(std::mt19937& random, bool hasPlain) {
  const auto below = [&](std::uint32_t bound) { return static_cast<std::uint32_t>(random() % bound); };
  const auto anyOrder = [&](Order own) { return std::array{kRelaxed, own, own, Order::SeqCst}[below(4)]; };
  Body body;
  for (std::uint32_t left = 2 + below(2); left > 0; --left) {
    const std::uint32_t mutex = below(2);
    const bool locks = below(3) == 0;
    if (locks) body.push_back({Lock, mutex});
    const std::array<Instruction, 8> choices{{{Count, 2, 1, anyOrder(Order::AcqRel)},
                                              {Count, 1 + below(2), 1, anyOrder(Order::AcqRel)},
                                              {Load, below(2), 0, anyOrder(Order::Acquire)},
                                              {Load, below(2), 0, anyOrder(Order::Acquire)},
                                              {Store, below(2), 1 + below(2), anyOrder(Order::Release)},
                                              {Store, below(2), 1 + below(2), anyOrder(Order::Release)},
                                              {Add, below(2), below(2), anyOrder(Order::AcqRel)},
                                              {Fence, 0, 0, static_cast<Order>(1 + below(4))}}};
    body.push_back(choices[below(choices.size())]);
    if (hasPlain && below(3) == 0) {
      if (below(4) != 0) body.push_back({SkipUnless, 0, 1 + below(2)});
      body.push_back({below(2) == 0 ? Read : Write, locks ? mutex : below(2)});
    }
    if (locks) body.push_back({Unlock, mutex});
  }
  return body;
}

std::string listing(const std::vector<Body>& bodies) {
  std::string text;
  for (const Body& body : bodies) {
    for (const auto& [kind, object, value, order] : body)
      text +=
          fmt::format("{{{}, {}, {}, {}}} ", static_cast<int>(kind), object, value, static_cast<int>(order));
    text += '\n';
  }
  return text;
}

TEST_CASE("the state search agrees with the optimal one") {
  const char* const wanted = std::getenv("HEDDLE_SEEDS");
  const unsigned seeds = wanted != nullptr ? std::stoul(wanted) : 600;
  std::map<std::string, unsigned> seen;
  for (unsigned seed = 0; seed < seeds; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    std::vector<Body> bodies(2 + seed / 6 % 2);
    for (Body& body : bodies) body = randomBody(random, seed % 2 == 0);
    Settings settings = with(Reduction::Optimal, std::array{Model::Sc, Model::Tso, Model::Rc11}[seed % 3]);
    const Searched expected = search(bodies, settings);
    settings.reduction = Reduction::States;
    settings.iterations = 0;
    const Searched found = search(bodies, settings);
    CAPTURE(listing(bodies), settings.model, found.violation.has_value());
    if (!found.violation && !found.tally.limits.empty()) {
      ++seen["handed over"];
      continue;
    }
    REQUIRE(found.violation == expected.violation);
    ++seen[found.violation ? "race" : found.tally.pruned.contains("robustness") ? "robust" : "other"];
    if (found.violation) continue;
    REQUIRE(std::ranges::includes(found.outcomes, expected.outcomes));
    if (settings.model == Model::Sc) REQUIRE(found.outcomes == expected.outcomes);
  }
  CHECK(seen["race"] > seeds / 50);
  CHECK(seen["robust"] > seeds / 50);
  CHECK(seen["handed over"] < seeds / 20);
}

}  // namespace
}  // namespace heddle::testing
