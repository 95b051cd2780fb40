#include "explorer/worker/threaded_test.hpp"

#include "reductions/assumptions/facts.hpp"
#include "reductions/strategies/interleaving.hpp"
#include "reductions/strategies/minimiser.hpp"
#include "reductions/assumptions/pilot.hpp"
#include "explorer/counterexample/replay.hpp"
#include "explorer/counterexample/scripts.hpp"
#include "reductions/strategies/tree_search.hpp"
#include "reductions/assumptions/shortcuts.hpp"

namespace heddle {
namespace {

constexpr EventId kMaxProbedEvents = 10'000;

Facts withoutShortcuts(Facts facts) {
  std::erase_if(facts, isShortcutFact);
  std::erase_if(facts, isWritesFact);
  return facts;
}

class ThreadedTest final : public StartedTest {
 public:
  ThreadedTest(const Assignment& assignment, Symboliser& symboliser)
      : assignment_(assignment), execution_(assignment_.settings, symboliser, machine.options.explored) {}

  reply::Fingerprint probe() override {
    const std::uint64_t first = fingerprint();
    if (fingerprint() != first) {
      throw Uncheckable(
          "the test is not deterministic: it did something else when one schedule was run a second time. "
          "It may depend on a file, or on state inside the C library");
    }
    return {.hash = first};
  }

  reply::Progress explore(const request::Explore& request) override {
    learn(request.facts);
    if (wantsPilot(request)) {
      const std::string graphsFile = std::exchange(assignment_.settings.graphsFile, "");
      reply::Progress progress = runPilot(execution_, request);
      assignment_.settings.graphsFile = graphsFile;
      if (!progress.facts.empty() || !progress.findings.empty()) return progress;
    }
    Results results(execution_, request, settings().keepGoing);
    if (settings().strategy == StrategyKind::Exhaustive) {
      results.progress.rest.frontier = search().explore(request.work.frontier, results);
    } else {
      results.progress.rest = sample(execution_, request.work, results);
    }
    return std::move(results.progress);
  }

  reply::Forecast estimate(const request::Estimate& request) override {
    if (settings().strategy != StrategyKind::Exhaustive)
      return {.executions = static_cast<double>(request.work.seeds)};
    learn(request.facts);
    const std::string graphsFile = std::exchange(assignment_.settings.graphsFile, "");
    reply::Forecast result = forecast(execution_, search(), request);
    assignment_.settings.graphsFile = graphsFile;
    return result;
  }

  reply::Shrunk minimise(const request::Minimise& request) override {
    learn(request.facts);
    const Minimised best = heddle::minimise(execution_, request.finding, Deadline(request.seconds));
    reply::Shrunk result{.script = {.test = assignment_.test,
                                    .settings = settings(),
                                    .facts = factsForReplay(withoutShortcuts(request.facts))},
                         .minimal = best.minimal};
    result.script.statements = toStatements(execution_, best.plan);
    if (best.isWeak && settings().model != Model::Sc) result.alsoUnderSc = existsUnderSc(request);
    return result;
  }

  reply::Replayed replay(const request::Replay& request) override {
    learn(request.script.facts);
    return replayScript(execution_, request);
  }

  reply::Replayed runOnce() override { return runDefaultSchedule(execution_); }

 private:
  [[nodiscard]] const Settings& settings() const { return assignment_.settings; }

  void learn(const Facts& facts) {
    execution_.restart();
    execution_.settleGoals(false);
    if (facts == facts_) return;
    applyFacts(withoutShortcuts(facts_ = facts), execution_);
    applyShortcuts(facts, execution_);
    execution_.writeBounds() = writeBoundsIn(facts, execution_.symboliser().symbols());
  }

  [[nodiscard]] bool reduces() const {
    return settings().reduction != Reduction::None && !settings().preemptions;
  }

  [[nodiscard]] bool wantsPilot(const request::Explore& request) const {
    const auto& plans = request.work.frontier.entries();
    return settings().strategy == StrategyKind::Exhaustive && reduces() && plans.size() == 1 &&
           plans.front().rest.empty() && std::ranges::none_of(request.facts, isWritesFact);
  }

  Search& search() {
    if (!search_) search_ = reduces() ? makeOptimalSearch(execution_) : makeInterleavingSearch(execution_);
    search_->reset();
    return *search_;
  }

  // Addresses differ between processes, so only small values count.
  std::uint64_t fingerprint() {
    execution_.checkRulesAtEachStep(true);
    std::uint64_t hash = machine.soloSteps;
    while (execution_.size() < std::min(kMaxProbedEvents, settings().maxSteps) && machine.faults.empty()) {
      const Thread* thread = pickByDefault(execution_);
      if (thread == nullptr) break;
      const Pending pending = execution_.pending(*thread);
      const Decision decision = execution_.newest(pending);
      const Operation& operation = *pending.operation;
      const bool isData = operation.action == Action::Atomic && operation.size <= 4;
      hash = mix(mix(hash, decision.thread << 16 | decision.signature), isData ? operation.operand : 0);
      execution_.run(pending, decision);
    }
    return mix(hash, machine.faults.size());
  }

  std::optional<bool> existsUnderSc(const request::Minimise& request) {
    const Deadline deadline(request.seconds);
    assignment_.settings.graphsFile.clear();
    assignment_.settings.reduction = Reduction::Optimal;
    execution_.useModel(Model::Sc);
    search_ = makeOptimalSearch(execution_);
    search_->reset();
    request::Explore rest{.work = {Frontier::whole()}, .facts = request.facts, .seconds = 0.05};
    while (!rest.work.empty()) {
      if (deadline.passed()) return std::nullopt;
      Results results(execution_, rest, true);
      rest.work.frontier = search_->explore(rest.work.frontier, results);
      for (const Finding& finding : results.progress.findings) {
        if (isSame(finding, request.finding.kind, request.finding.where)) return true;
        rest.known.push_back(finding);
      }
      const Tally& tally = results.progress.tally;
      if (!results.progress.facts.empty() || !tally.limits.empty() || !tally.assumptions.empty())
        return std::nullopt;
    }
    return false;
  }

  Assignment assignment_;
  Execution execution_;
  Facts facts_;
  std::unique_ptr<Search> search_;
};

}  // namespace

std::unique_ptr<StartedTest> makeThreadedTest(const Assignment& assignment, Symboliser& symboliser) {
  return std::make_unique<ThreadedTest>(assignment, symboliser);
}

}  // namespace heddle
