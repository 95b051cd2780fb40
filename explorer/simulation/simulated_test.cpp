#include "explorer/simulation/simulated_test.hpp"

#include "explorer/simulation/replay.hpp"
#include "explorer/simulation/script_writer.hpp"
#include "explorer/simulation/trace.hpp"
#include "reductions/simulation/depth_first_search.hpp"
#include "reductions/simulation/random_choices.hpp"
#include "reductions/simulation/shortest_path.hpp"
#include "reductions/simulation/timed_sampling.hpp"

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
  const bool isSampled = declared.mode == sim::Mode::Timed || settings.strategy != StrategyKind::Exhaustive;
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

class Digest final : public Listener {
 public:
  void record(const TraceEvent& event) override {
    print.add(event.kind).add(event.node).add(event.peer).add(event.time.count());
    print.add(std::hash<std::string>()(event.text));
  }

  Fingerprint print;
};

Slice sliceOf(const request::Explore& request) {
  Slice slice{request.seconds, request.executions, handBackWanted};
  for (const Finding& known : request.known) slice.known.push_back({known.kind, known.where});
  return slice;
}

reply::Progress replyOf(const Progress& progress, Work rest, Facts facts = {}) {
  reply::Progress reply{
      {progress.executions, progress.dropped, progress.dropped}, std::move(rest), {}, std::move(facts)};
  for (const auto& [failure, plan] : progress.findings)
    reply.findings.push_back({failure.kind, failure.where, plan});
  reply.tally.states = progress.states;
  if (progress.limit) reply.tally.limits.insert(*progress.limit);
  if (progress.coverage) reply.tally.assumptions.insert(*progress.coverage);
  return reply;
}

class SimulatedTest final : public StartedTest, private SourceLines {
 public:
  SimulatedTest(const Assignment& assignment, Symboliser& symboliser)
      : symboliser_(symboliser),
        host_(hostSimulation(*this)),
        assignment_(settle(assignment, host_->declared())),
        mode_(assignment_.settings.simulate.value_or(SimulationMode::Timed)),
        space_(*host_),
        search_(space_, assignment_.settings) {}

  reply::Fingerprint probe() override {
    const std::uint64_t hash = digestOfDefaultRun();
    if (digestOfDefaultRun() != hash) {
      throw Uncheckable("the test is not deterministic: the same simulation ran differently a second time");
    }
    return {hash, assignment_.settings};
  }

  reply::Progress explore(const request::Explore& request) override {
    reply::Progress progress = isTimed() ? sample(request) : search(request);
    for (const std::string_view sentence : host_->assumptions()) progress.tally.assumptions.emplace(sentence);
    return progress;
  }

  reply::Forecast estimate(const request::Estimate& request) override {
    return {isTimed() ? static_cast<double>(request.work.seeds)
                      : search_.estimate(request.work.frontier, request.facts, request.seconds)};
  }

  reply::Shrunk minimise(const request::Minimise& request) override {
    const Counterexample found{{request.finding.kind, request.finding.where}, request.finding.plan};
    const Settings& settings = assignment_.settings;
    if (isTimed()) return {scriptOf(shrinkDraws(*host_, found, settings.maxSteps, request.seconds))};
    const ShortestPath shortest = shrinkPath(space_, found, settings.keepGoing, request.seconds);
    return {scriptOf(shortest.path), shortest.isMinimal};
  }

  reply::Replayed replay(const request::Replay& request) override {
    return replayScript(*host_, symboliser_, assignment_, request);
  }

  reply::Replayed runOnce() override {
    return replay({.script = {.statements = {openingStatement(mode_, assignment_.settings.seed)}}});
  }

 private:
  SourceLine userLine(const Backtrace& stack) override { return symboliser_.symbols().userLine(stack); }

  [[nodiscard]] bool isTimed() const { return mode_ == SimulationMode::Timed; }

  reply::Progress search(const request::Explore& request) {
    const DepthFirstSearch::Result result =
        search_.explore(request.work.frontier, request.facts, sliceOf(request));
    return replyOf(result, {result.rest}, result.facts);
  }

  reply::Progress sample(const request::Explore& request) {
    TraceWriter trace(*host_, assignment_);
    host_->listen(trace.isOpen() ? &trace : nullptr);
    Seeds seeds{request.work.firstSeed, request.work.seeds};
    const Progress progress = sampleSeeds(*host_, assignment_.settings, seeds, sliceOf(request),
                                          [&](std::uint64_t seed) { trace.beginRun(seed); });
    host_->listen(nullptr);
    trace.finish();
    return replyOf(progress, {{}, seeds.first, seeds.count});
  }

  Script scriptOf(const Path& path) {
    EnumeratedChoices choices;
    ScriptWriter writer(choices, *host_, 0);
    space_.forgetPosition();
    host_->begin(mode_, writer);
    for (const Move& move : path) {
      choices.expect(move.transition->answers);
      writer.take(move.step);
    }
    return writer.script(assignment_);
  }

  Script scriptOf(const TimedRun& run) {
    RandomChoices choices(run.seed, run.overrides);
    ScriptWriter writer(choices, *host_, run.seed);
    host_->begin(mode_, writer);
    do {
      writer.take(host_->defaultStep());
    } while (host_->steps() < run.steps && !host_->hasEnded());
    return writer.script(assignment_);
  }

  std::uint64_t digestOfDefaultRun() {
    RandomChoices random(assignment_.settings.seed);
    EnumeratedChoices first;
    Digest digest;
    space_.forgetPosition();
    host_->listen(&digest);
    host_->begin(mode_, isTimed() ? static_cast<Chooser&>(random) : first);
    host_->runUpTo(kProbedSteps);
    host_->listen(nullptr);
    return digest.print.add(host_->failures()).low;
  }

  Symboliser& symboliser_;
  std::unique_ptr<SimulationHost> host_;
  Assignment assignment_;
  SimulationMode mode_;
  StateSpace space_;
  DepthFirstSearch search_;
};

}  // namespace
}  // namespace heddle::simulation

namespace heddle {

std::unique_ptr<StartedTest> makeSimulatedTest(const Assignment& assignment, Symboliser& symboliser) {
  return std::make_unique<simulation::SimulatedTest>(assignment, symboliser);
}

}  // namespace heddle
