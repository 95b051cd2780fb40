// The simulator's searches, on a simulation that is held in memory.
#include "reductions/simulation/depth_first_search.hpp"
#include "reductions/simulation/random_walk.hpp"
#include "reductions/simulation/shortest_path.hpp"
#include "reductions/simulation/timed_sampling.hpp"
#include "tests/simulation/toy_simulation.hpp"
#include "tests/support/catch.hpp"

namespace heddle::simulation {
namespace {

/// Runs slices as a coordinator would, until the work is done or something is found.
Progress searchAll(StateSpace& space, const Settings& settings = {}, const Slice& slice = {}) {
  DepthFirstSearch search(space, settings);
  Frontier work = Frontier::whole();
  Facts facts;
  std::uint64_t executions = 0;
  for (;;) {
    DepthFirstSearch::Result result = search.explore(work, facts, slice);
    const bool restarts = result.findings.empty() && std::exchange(facts, result.facts) != result.facts;
    executions = restarts ? 0 : executions + result.executions;
    work = restarts ? Frontier::whole() : result.rest;
    result.executions = executions;
    if (work.empty() || !result.findings.empty()) return result;
  }
}

Progress searchAll(Toy& toy, const Settings& settings = {}, const Slice& slice = {}) {
  StateSpace space(toy);
  return searchAll(space, settings, slice);
}

/// Each other node sends its number to node 0, which keeps the digits in order of arrival.
void gather(Toy& toy, int senders) {
  toy.size = senders + 1;
  toy.handle = [&toy](int node, int message) {
    if (message != Toy::kStart) toy.values[0] = toy.values[0] * 10 + message;
    if (node != 0) toy.send(node, 0, node);
  };
}

/// Node 0 sends 1, 2 and 3 to node 1, which keeps the digits likewise.
void stream(Toy& toy) {
  toy.size = 2;
  toy.handle = [&toy](int node, int message) {
    if (message != Toy::kStart) toy.values[1] = toy.values[1] * 10 + message;
    for (int digit = 1; node == 0 && digit <= 3; ++digit) toy.send(0, 1, digit);
  };
}

TEST_CASE("One execution is counted for each trace, however the work is sliced") {
  Toy toy;
  gather(toy, 4);
  CHECK(searchAll(toy).executions == 24);
  CHECK(searchAll(toy, {}, {.executions = 1}).executions == 24);
}

TEST_CASE("Nodes that never meet have one execution, and every interleaving without the reduction") {
  Toy toy;
  toy.size = 4;
  toy.handle = [](int /*node*/, int /*message*/) {};
  CHECK(searchAll(toy).executions == 1);
  CHECK(searchAll(toy, {.reduction = Reduction::None}).executions == 24);
}

TEST_CASE("A rule sees a state that only one order of independent steps passes through") {
  Toy toy;
  toy.size = 2;
  toy.handle = [&](int node, int /*message*/) { toy.values[node] = 1; };
  toy.rule = [&] { return toy.watch(0) >= toy.watch(1); };
  CHECK(searchAll(toy).findings.size() == 1);
}

TEST_CASE("Steps that write the history are taken in every order, and no others") {
  Toy toy;
  toy.size = 5;
  toy.handle = [&](int node, int /*message*/) {
    if (node % 2 == 0) toy.remember(node + 1);
  };
  CHECK(searchAll(toy).executions == 6);
  const int order = GENERATE(135, 153, 315, 351, 513, 531);
  toy.rule = [&] { return toy.history != order; };
  CHECK(searchAll(toy).findings.size() == 1);
}

TEST_CASE("Links keep their order only if they are FIFO") {
  Toy toy;
  stream(toy);
  CHECK(searchAll(toy).executions == 6);
  toy.isFifo = true;
  CHECK(searchAll(toy).executions == 1);
  toy.faults.drops = 1;
  CHECK(searchAll(toy).executions == 4);
}

TEST_CASE("A step that has been run is not run again") {
  Toy toy;
  toy.size = 8;
  toy.handle = [](int /*node*/, int /*message*/) {};
  CHECK(searchAll(toy, {.reduction = Reduction::None}).executions == 40320);
  CHECK(toy.stepsRun < 50);
}

TEST_CASE("A counterexample shrinks to the fewest faults, then the fewest steps") {
  Toy toy;
  gather(toy, 3);
  toy.faults = {.drops = 1, .duplicates = 1, .crashes = 1};
  toy.rule = [&] { return toy.watch(0) % 100 != 33; };
  StateSpace space(toy);
  const Progress progress = searchAll(space);
  REQUIRE(progress.findings.size() == 1);
  const ShortestPath shortest = shrinkPath(space, progress.findings[0], false, 60);
  CHECK(shortest.isMinimal);
  int faults = 0;
  for (const Move& move : shortest.path) faults += move.faults();
  CHECK(faults == 1);
  CHECK(shortest.path.size() == 5);  // The body, two starts and two deliveries.
}

TEST_CASE("A run that never goes quiet is a limit, and hides no short run") {
  Toy toy;
  toy.size = 2;
  toy.handle = [&](int node, int message) {
    if (node == 0) toy.send(0, 0, message + 1);
    if (node == 1) toy.values[1] = 1;
  };
  const Settings settings{.maxSteps = 20};
  const Progress clean = searchAll(toy, settings);
  CHECK(clean.limit == "An execution never goes quiet");
  CHECK(clean.findings.empty());
  toy.rule = [&] { return toy.watch(1) == 0; };
  CHECK(searchAll(toy, settings).findings.size() == 1);
}

TEST_CASE("The steps that are said to be checked are exactly those in which a bug would be found") {
  Toy toy;
  toy.size = 2;
  toy.handle = [&](int node, int message) {
    toy.values[node] = message + 2;
    toy.send(node, node, message + 1);
  };
  const Settings settings{.maxSteps = 6};
  CHECK(searchAll(toy, settings).coverage == "Every run was checked for its first 6 steps.");
  toy.rule = [&] { return toy.watch(1) < 6; };
  CHECK(searchAll(toy, settings).findings.size() == 1);
  toy.rule = [&] { return toy.watch(1) < 7; };
  CHECK(searchAll(toy, settings).findings.empty());
}

TEST_CASE("A limit of steps that is given holds, even if it is the default of other tests") {
  CHECK(maxExhaustiveSteps({}) == 2000);
  CHECK(maxExhaustiveSteps({.maxStepsGiven = true}) == Settings().maxSteps);
}

TEST_CASE("Random walks reach what needs a fault and one message held back") {
  Toy toy;
  gather(toy, 6);
  toy.faults.duplicates = 1;
  toy.rule = [&] { return toy.watch(0) < 1'000'000 || toy.watch(0) % 100 != 11; };
  StateSpace space(toy);
  Findings findings({}, false);
  for (std::uint64_t seed = 0; seed < 2000 && !findings.isFull(); ++seed)
    walkAtRandom(space, seed, 50, findings);
  REQUIRE(findings.isFull());
  CHECK(shrinkPath(space, findings.list()[0], false, 0).path.size() == 15);
}

TEST_CASE("Sampling stops at the first seed that fails, whose run shrinks to the fault that matters") {
  Toy toy;
  stream(toy);
  toy.faults.drops = 1;
  toy.rule = [&] { return toy.watch(1) != 3 && toy.watch(1) != 13; };
  Seeds seeds{1, 100};
  std::uint64_t lastSeed = 0;
  const Progress progress = sampleSeeds(toy, {}, seeds, {}, [&](std::uint64_t seed) { lastSeed = seed; });
  REQUIRE(progress.findings.size() == 1);
  CHECK(progress.executions == lastSeed);
  CHECK(seeds.count == 100 - lastSeed);

  const TimedRun run = shrinkDraws(toy, progress.findings[0], 100, 0);
  RandomChoices choices(run.seed, run.overrides);
  toy.begin(SimulationMode::Timed, choices);
  toy.runUpTo(run.steps);
  CHECK(toy.values[1] == 13);
}

}  // namespace
}  // namespace heddle::simulation
