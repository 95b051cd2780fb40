#include "explorer/simulation/replay.hpp"

#include <fmt/core.h>

#include "explorer/script/script_text.hpp"
#include "explorer/simulation/narrator.hpp"
#include "explorer/simulation/trace.hpp"
#include "reductions/simulation/depth_first_search.hpp"
#include "reductions/simulation/random_choices.hpp"

namespace heddle::simulation {
namespace {

constexpr std::size_t kStepsSuggested = 6;

struct Opening {
  SimulationMode mode = SimulationMode::Timed;
  std::uint64_t seed = 0;
};

Opening openingOf(const Script& script) {
  const Statement first = script.statements.empty() ? Statement{.line = 1} : script.statements.front();
  if (saysTheSame(first, openingStatement(SimulationMode::Exhaustive, 0)))
    return {SimulationMode::Exhaustive};
  const auto seed = first.arguments.empty() ? std::nullopt : numberIn(first.arguments.back());
  if (seed && saysTheSame(first, openingStatement(SimulationMode::Timed, *seed)))
    return {SimulationMode::Timed, *seed};
  throw Uncheckable(R"(the test is a simulation, so its script starts with sch.simulate("exhaustive"); or )"
                    R"(sch.simulate("timed", seed(1));)",
                    first.line);
}

/// EnumeratedChoices each draw from the statements that follow its step, and otherwise as the default
/// schedule does.
class ScriptedChoices final : public Chooser {
 public:
  ScriptedChoices(const SimulationHost& host, Opening opening)
      : left(host.budget()), host_(host), random_(opening.seed) {}

  FaultBudget left;

  void beginStep(std::span<const Statement> draws) {
    unused_.assign(draws.begin(), draws.end());
    speller_ = {};
    isScripted_ = true;
  }
  void endScript() { isScripted_ = false; }

  void endStep() const {
    if (unused_.empty()) return;
    throw Uncheckable(
        fmt::format("the step before it has no place for {} It draws less, sends no such message, or "
                    "the value is beyond a bound or a budget",
                    formatStatement(unused_.front())),
        unused_.front().line);
  }

  std::uint64_t draw(const Draw& draw) override {
    const std::uint64_t fallback = host_.isTimed() ? random_.draw(draw) : 0;
    if (!isScripted_) return fallback;
    speller_.note(draw);
    if (draw.kind == Draw::Kind::Fate) return fate(draw);
    const Statement wanted = speller_.spell(host_, draw, 0);
    const auto statement = std::ranges::find_if(unused_, [&](const Statement& candidate) {
      return candidate.verb == wanted.verb && candidate.arguments.size() == wanted.arguments.size() &&
             std::equal(wanted.arguments.begin(), wanted.arguments.end() - 1, candidate.arguments.begin());
    });
    if (statement == unused_.end()) return fallback;
    const std::optional<std::uint64_t> number = numberIn(statement->arguments.back());
    const std::uint64_t value = number.value_or(0) - (draw.kind == Draw::Kind::Latency ? draw.least : 0);
    return number && value <= draw.last && take(draw, value) ? value : fallback;
  }

 private:
  std::uint64_t fate(const Draw& draw) {
    const bool isTimed = host_.isTimed();
    if ((isTimed ? draw.probability > 0 : left.drops > 0) && take(draw, kDropped))
      return --left.drops, kDropped;
    if ((isTimed ? draw.duplication > 0 : left.duplicates > 0) && take(draw, kDuplicated)) {
      return --left.duplicates, kDuplicated;
    }
    return kDelivered;
  }

  bool take(const Draw& draw, std::uint64_t value) {
    const Statement wanted = speller_.spell(host_, draw, value);
    const auto statement =
        std::ranges::find_if(unused_, [&](const Statement& one) { return saysTheSame(one, wanted); });
    if (statement == unused_.end()) return false;
    unused_.erase(statement);
    return true;
  }

  const SimulationHost& host_;
  RandomChoices random_;
  bool isScripted_ = false;
  std::vector<Statement> unused_;
  DrawSpeller speller_;
};

Step stepOf(const Statement& statement, const SimulationHost& host, const FaultBudget& left) {
  if (host.hasEnded()) throw Uncheckable("the test has already ended", statement.line);
  const std::vector<Step> steps = host.enabledSteps(left);
  std::string suggestions;
  for (std::size_t index = 0; index < steps.size(); ++index) {
    const Statement possible = statementOf(host, steps[index]);
    if (saysTheSame(possible, statement)) return steps[index];
    if (index < kStepsSuggested) suggestions += ' ' + formatStatement(possible);
  }
  throw Uncheckable(fmt::format("{} is not possible here. What is:{}{}", formatStatement(statement),
                                suggestions, steps.size() > kStepsSuggested ? " and more" : ""),
                    statement.line);
}

}  // namespace

reply::Replayed replayScript(SimulationHost& host, Symboliser& symboliser, const Assignment& assignment,
                             const request::Replay& request) {
  const Opening opening = openingOf(request.script);
  ScriptedChoices choices(host, opening);
  TraceWriter trace(host, assignment);
  trace.beginRun(opening.seed);
  Narrator narrator(choices, trace, host, symboliser, assignment, opening.seed, request.stopForDebugger);
  host.beginOnlyRun(opening.mode, narrator);

  const std::vector<Statement>& statements = request.script.statements;
  const auto isStep = [](const Statement& statement) { return !isDrawVerb(statement.verb); };
  for (auto statement = statements.begin(); statement != statements.end();) {
    if (host.hasEnded() && host.failures() > 0) break;
    const Step step = statement == statements.begin() ? Step() : stepOf(*statement, host, choices.left);
    const auto next = std::find_if(statement + 1, statements.end(), isStep);
    choices.beginStep({statement + 1, next});
    if (opening.mode == SimulationMode::Exhaustive) choices.left.spend(step.kind);
    narrator.take(step);
    if (host.failures() == 0) choices.endStep();
    statement = next;
  }
  choices.endScript();

  const Settings& settings = assignment.settings;
  const std::uint64_t limit =
      opening.mode == SimulationMode::Timed ? settings.maxSteps : maxExhaustiveSteps(settings);
  while (!host.hasEnded() && host.steps() < limit) narrator.take(host.defaultStep());
  trace.finish();

  reply::Replayed replayed{narrator.takeViolations()};
  replayed.tally.executions = 1;
  replayed.tally.dropped = host.ending() == Ending::Dropped ? 1 : 0;
  if (!host.hasEnded() && replayed.violations.empty())
    replayed.tally.limits.insert("The run " + host.describeUnrest());
  return replayed;
}

}  // namespace heddle::simulation
