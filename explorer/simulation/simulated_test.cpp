#include "explorer/simulation/simulated_test.hpp"

#include "explorer/simulation/dice.hpp"
#include "explorer/simulation/relay.hpp"
#include "explorer/simulation/replay.hpp"
#include "explorer/simulation/search.hpp"
#include "explorer/simulation/shortest_path.hpp"
#include "explorer/simulation/statements.hpp"
#include "explorer/simulation/timed.hpp"

namespace heddle::simulation {
namespace {

constexpr std::uint64_t kDefaultSeeds = 100;
constexpr std::uint64_t kProbedSteps = 2000;

std::string describeFaults(const sim::Options& declared) {
  const sim::Budget& budget = declared.budget;
  std::string faults;
  const auto add = [&](int count, const char* one, const char* several) {
    if (count > 0)
      faults += (faults.empty() ? "" : ", ") + std::to_string(count) + (count == 1 ? one : several);
  };
  add(budget.drops, " drop", " drops");
  add(budget.duplicates, " duplicate", " duplicates");
  add(budget.crashes, " crash", " crashes");
  add(std::min(budget.restarts, budget.crashes), " restart", " restarts");
  add(budget.partitions, " partition", " partitions");
  return std::string(declared.fifo ? "FIFO" : "unordered") + " links and " +
         (faults.empty() ? "no budget of faults" : "at most " + faults);
}

/// What the options and the test's declaration come to together. Applying it again changes nothing.
Assignment settle(Assignment assignment, const sim::Options& declared) {
  Settings& settings = assignment.settings;
  const bool isSampled = declared.mode == Mode::Timed || settings.strategy != StrategyKind::Exhaustive;
  if (!settings.simulate) settings.simulate = isSampled ? SimulationMode::Timed : SimulationMode::Exhaustive;
  settings.preemptions.reset();
  if (settings.simulate == SimulationMode::Exhaustive) {
    settings.strategy = StrategyKind::Exhaustive;
    settings.simulatedFaults = describeFaults(declared);
    return assignment;
  }
  settings.strategy = StrategyKind::Random;
  if (!settings.seedGiven) settings.seed = declared.seed.value_or(1);
  if (!settings.iterationsGiven) settings.iterations = declared.seed ? 1 : kDefaultSeeds;
  return assignment;
}

class Digest final : public Relay {
 public:
  using Relay::Relay;

  void record(const Happening& happening) override {
    print.add(happening.kind).add(happening.node).add(happening.peer).add(happening.time.count());
    print.add(std::hash<std::string>()(happening.text));
  }

  Fingerprint print;
};

class SimulatedTest final : public StartedTest {
 public:
  SimulatedTest(const Assignment& assignment, Symboliser& symboliser)
      : runner_(symboliser),
        assignment_(settle(assignment, runner_.declared())),
        mode_(assignment_.settings.simulate == SimulationMode::Timed ? Mode::Timed : Mode::Exhaustive),
        space_(runner_),
        search_(runner_, space_, assignment_.settings) {}

  reply::Fingerprint probe() override {
    const std::uint64_t hash = digestOfDefaultRun();
    if (digestOfDefaultRun() != hash) {
      throw Uncheckable("the test is not deterministic: the same simulation ran differently a second time");
    }
    return {hash, assignment_.settings};
  }

  reply::Progress explore(const request::Explore& request) override {
    reply::Progress progress =
        mode_ == Mode::Timed ? exploreSeeds(runner_, assignment_, request) : search_.explore(request);
    for (const std::string_view sentence : runner_.world().assumptions)
      progress.tally.assumptions.emplace(sentence);
    return progress;
  }

  reply::Forecast estimate(const request::Estimate& request) override {
    return mode_ == Mode::Timed ? reply::Forecast{static_cast<double>(request.work.seeds)}
                                : search_.estimate(request);
  }

  reply::Shrunk minimise(const request::Minimise& request) override {
    return mode_ == Mode::Timed ? shrinkSeed(runner_, assignment_, request)
                                : shrinkPath(runner_, space_, assignment_, request);
  }

  reply::Replayed replay(const request::Replay& request) override {
    return replayScript(runner_, assignment_, request);
  }

  reply::Replayed runOnce() override {
    return replay({.script = {.statements = {openingStatement(mode_, assignment_.settings.seed)}}});
  }

 private:
  std::uint64_t digestOfDefaultRun() {
    Dice dice(assignment_.settings.seed);
    Answers answers;
    Digest digest(mode_ == Mode::Timed ? static_cast<Director&>(dice) : answers);
    space_.forgetPosition();
    runner_.begin(mode_, digest, true);
    while (!runner_.hasEnded() && runner_.world().steps < kProbedSteps) runner_.takeNext();
    return digest.print.add(machine.faults.size()).low;
  }

  Runner runner_;
  Assignment assignment_;
  Mode mode_;
  StateSpace space_;
  Search search_;
};

}  // namespace
}  // namespace heddle::simulation

namespace heddle {

std::unique_ptr<StartedTest> makeSimulatedTest(const Assignment& assignment, Symboliser& symboliser) {
  return std::make_unique<simulation::SimulatedTest>(assignment, symboliser);
}

}  // namespace heddle
