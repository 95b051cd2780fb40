#include "explorer/worker/threaded_test.hpp"

#include "explorer/counterexample/phrases.hpp"
#include "explorer/counterexample/replay.hpp"
#include "explorer/counterexample/scripts.hpp"
#include "explorer/worker/helpers.hpp"
#include "reductions/assumptions/assumption.hpp"
#include "reductions/shrinking/minimiser.hpp"
#include "reductions/strategies/determinism.hpp"
#include "reductions/strategies/interleaving.hpp"
#include "reductions/strategies/strategy.hpp"

namespace heddle {
namespace {

/// The search explores every race that may be suppressed. The runtime then reports those that are not.
Assignment forSearch(Assignment assignment) {
  if (assignment.settings.suppressesRaces()) assignment.settings.races = Races::Explore;
  return assignment;
}

class ThreadedTest final : public StartedTest {
 public:
  ThreadedTest(const Assignment& assignment, Symboliser& symboliser)
      : assignment_(forSearch(assignment)),
        askedRaces_(assignment.settings.races),
        symboliser_(symboliser),
        execution_(assignment_.settings, symboliser.program(), symboliser, !isDirectRun()) {}

  reply::Fingerprint probe() override {
    ReferenceRun& run = reference_.emplace(execution_);
    run.compare(run.digests(), "an earlier run");
    return atBeginning(
        reply::Fingerprint{.steps = run.digests(), .changesFiles = execution_.program().view().changesFiles});
  }

  void compareSteps(const std::vector<std::uint32_t>& steps) override {
    if (reference_) reference_->compare(steps, "another process");
    execution_.restart();
  }

  reply::Progress explore(const request::Explore& request) override {
    learn(request.facts);
    freezeClockIfUnused(execution_, request.facts);
    Results results(execution_, request, settings().keepGoing, handBackWanted);
    Helpers helpers(execution_, request, results);
    if (request.helpers != 0 || request.mayGetHelpers) results.crew = &helpers;
    return atBeginning(results.answer(strategy().explore(request.work, results)));
  }

  reply::Forecast estimate(const request::Estimate& request) override {
    learn(request.facts);
    freezeClockIfUnused(execution_, request.facts);
    return atBeginning(strategy().estimate(request));
  }

  reply::Shrunk minimise(const request::Minimise& request) override {
    learn(request.facts);
    const Minimised best =
        heddle::minimise(execution_, request.finding, request.seconds,
                         [&](bool withStale, bool withSpurious, const Deadline& deadline) {
                           return searchWithout(request, !withStale, !withSpurious, deadline);
                         });
    reply::Shrunk result{
        .script = {.test = assignment_.test, .settings = settings(), .facts = factsForReplay(request.facts)},
        .minimal = best.minimal};
    result.script.settings.races = askedRaces_;
    result.script.statements = toStatements(execution_, best.plan);
    if (best.needsWeakMemory) result.alsoUnderSc = false;
    result.minimalWithout = listed(best.minimalWithout, "or");
    return atBeginning(std::move(result));
  }

  reply::Replayed replay(const request::Replay& request) override {
    learn(request.script.facts);
    return replayScript(execution_, symboliser_, request);
  }

  reply::Replayed runOnce() override { return runDefaultSchedule(execution_, symboliser_); }

 private:
  [[nodiscard]] const Settings& settings() const { return assignment_.settings; }

  // A worker may be killed once it has replied, and the next has to find the test's files as they were.
  template <typename Reply>
  Reply atBeginning(Reply reply) {
    execution_.restart();
    return reply;
  }

  void learn(const Facts& facts) {
    execution_.restart();
    execution_.settleGoals(false);
    execution_.program().view().time.frozen = false;
    execution_.stutters().slowPaths.forgetUnexamined();
    if (facts != facts_) applyFacts(facts_ = facts, execution_);
  }

  Strategy& strategy() {
    if (!strategy_) strategy_ = makeStrategy(execution_);
    return *strategy_;
  }

  ReducedAnswer searchWithout(const request::Minimise& request, bool stale, bool spurious,
                              const Deadline& deadline) {
    const Settings given = settings();
    Settings& changed = assignment_.settings;
    changed.strategy = StrategyKind::Exhaustive;
    changed.reduction = Reduction::Optimal;
    changed.preemptions.reset();
    if (spurious) changed.spurious = 0;
    if (stale) execution_.useModel(Model::Sc);
    ReducedAnswer answer = searchFor(request, deadline);
    changed = given;
    execution_.useModel(given.model);
    return answer;
  }

  ReducedAnswer searchFor(const request::Minimise& request, const Deadline& deadline) {
    const std::unique_ptr<Strategy> search = makeStrategy(execution_);
    request::Explore rest{.work = {Frontier::whole()}, .facts = request.facts, .seconds = 0.02};
    while (!rest.work.empty()) {
      if (deadline.passed()) return {};
      Results results = Results(execution_, rest, true).trial(true);
      rest.work = search->explore(rest.work, results);
      for (const Finding& finding : results.progress.findings) {
        if (sameViolation(finding, request.finding)) return {.plan = finding.plan};
        rest.known.push_back(finding);
      }
      const Tally& tally = results.progress.tally;
      if (!results.progress.facts.empty() || !tally.limits.empty() || !tally.assumptions.empty()) return {};
    }
    return {.isComplete = true};
  }

  Assignment assignment_;
  Races askedRaces_;
  Symboliser& symboliser_;
  Execution execution_;
  std::optional<ReferenceRun> reference_;
  Facts facts_;
  std::unique_ptr<Strategy> strategy_;
};

}  // namespace

std::unique_ptr<StartedTest> makeThreadedTest(const Assignment& assignment, Symboliser& symboliser) {
  return std::make_unique<ThreadedTest>(assignment, symboliser);
}

}  // namespace heddle
