#include "explorer/simulation/replay.hpp"

#include <fmt/core.h>

#include "explorer/script/script_text.hpp"
#include "explorer/simulation/dice.hpp"
#include "explorer/simulation/narrator.hpp"
#include "explorer/simulation/search.hpp"
#include "explorer/simulation/trace.hpp"

namespace heddle::simulation {
namespace {

constexpr std::size_t kStepsSuggested = 6;

struct Opening {
  Mode mode = Mode::Timed;
  std::uint64_t seed = 0;
};

Opening openingOf(const Script& script) {
  const Statement first = script.statements.empty() ? Statement{.line = 1} : script.statements.front();
  if (saysTheSame(first, openingStatement(Mode::Exhaustive, 0))) return {Mode::Exhaustive};
  const auto seed = first.arguments.empty() ? std::nullopt : numberIn(first.arguments.back());
  if (seed && saysTheSame(first, openingStatement(Mode::Timed, *seed))) return {Mode::Timed, *seed};
  throw Uncheckable(R"(the test is a simulation, so its script starts with sch.simulate("exhaustive"); or )"
                    R"(sch.simulate("timed", seed(1));)",
                    first.line);
}

/// Answers each draw from the statements that follow its step, and otherwise as the default schedule does.
class Prompter final : public Director {
 public:
  Prompter(const World& world, Opening opening, sim::Budget budget)
      : left(budget), world_(world), dice_(opening.seed) {}

  sim::Budget left;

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
    const std::uint64_t fallback = world_.isTimed() ? dice_.draw(draw) : 0;
    if (!isScripted_) return fallback;
    speller_.note(draw);
    if (draw.kind == Draw::Kind::Fate) return fate(draw);
    const Statement wanted = speller_.spell(world_, draw, 0);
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
    const bool isTimed = world_.isTimed();
    if ((isTimed ? draw.probability > 0 : left.drops > 0) && take(draw, kDropped))
      return --left.drops, kDropped;
    if ((isTimed ? draw.duplication > 0 : left.duplicates > 0) && take(draw, kDuplicated)) {
      return --left.duplicates, kDuplicated;
    }
    return kDelivered;
  }

  bool take(const Draw& draw, std::uint64_t value) {
    const Statement wanted = speller_.spell(world_, draw, value);
    const auto statement =
        std::ranges::find_if(unused_, [&](const Statement& one) { return saysTheSame(one, wanted); });
    if (statement == unused_.end()) return false;
    unused_.erase(statement);
    return true;
  }

  const World& world_;
  Dice dice_;
  bool isScripted_ = false;
  std::vector<Statement> unused_;
  DrawSpeller speller_;
};

std::vector<Step> possibleSteps(const Runner& runner, const sim::Budget& left) {
  using Status = NodeState::Status;
  const World& world = runner.world();
  if (world.isTimed()) return {runner.nextStep()};
  std::vector<Step> steps;
  std::map<std::pair<int, int>, std::uint32_t> onLink;
  for (const Task& task : world.agenda.tasks()) {
    Step step = task.step;
    if (step.kind == StepKind::Deliver) {
      step.index = onLink[{step.from, step.node}]++;
      if (world.nodes[step.node].status == Status::Starting || (step.index > 0 && world.options.fifo))
        continue;
    } else if (step.kind != StepKind::Start) {
      if (task.time > world.until || (step.isLocal() && world.nodes[step.node].status == Status::Starting))
        continue;
    }
    if (std::ranges::count(steps, step) == 0) steps.push_back(step);
  }
  if (steps.empty()) steps.emplace_back();
  const auto canPlace = [&](StepKind kind) { return affords(left, kind, world.cutOff); };
  for (int node = 0; node < std::ssize(world.nodes); ++node) {
    const Status status = world.nodes[node].status;
    if (status == Status::Running && canPlace(StepKind::Crash)) steps.push_back({StepKind::Crash, node});
    if (status == Status::Crashed && canPlace(StepKind::Restart)) steps.push_back({StepKind::Restart, node});
  }
  if (canPlace(StepKind::Heal)) steps.push_back({StepKind::Heal});
  for (std::uint32_t cutOff = 2; canPlace(StepKind::Partition) && cutOff < partitionLimit(world.nodes.size());
       cutOff += 2) {
    steps.push_back({.kind = StepKind::Partition, .index = cutOff});
  }
  return steps;
}

Step stepOf(const Statement& statement, const Runner& runner, const sim::Budget& left) {
  if (runner.hasEnded()) throw Uncheckable("the test has already ended", statement.line);
  const std::vector<Step> steps = possibleSteps(runner, left);
  std::string suggestions;
  for (std::size_t index = 0; index < steps.size(); ++index) {
    const Statement possible = statementOf(runner.world(), steps[index]);
    if (saysTheSame(possible, statement)) return steps[index];
    if (index < kStepsSuggested) suggestions += ' ' + formatStatement(possible);
  }
  throw Uncheckable(fmt::format("{} is not possible here. What is:{}{}", formatStatement(statement),
                                suggestions, steps.size() > kStepsSuggested ? " and more" : ""),
                    statement.line);
}

}  // namespace

reply::Replayed replayScript(Runner& runner, const Assignment& assignment, const request::Replay& request) {
  const Opening opening = openingOf(request.script);
  Prompter prompter(runner.world(), opening, runner.declared().budget);
  TraceWriter trace(prompter, runner, assignment, opening.seed);
  Narrator narrator(trace, runner, assignment, opening.seed, request.stopForDebugger);
  runner.beginOnlyRun(opening.mode, narrator, true);

  const std::vector<Statement>& statements = request.script.statements;
  const auto isStep = [](const Statement& statement) { return !isDrawVerb(statement.verb); };
  for (auto statement = statements.begin(); statement != statements.end();) {
    if (runner.hasEnded() && !machine.faults.empty()) break;
    const Step step = statement == statements.begin() ? Step() : stepOf(*statement, runner, prompter.left);
    const auto next = std::find_if(statement + 1, statements.end(), isStep);
    prompter.beginStep({statement + 1, next});
    if (opening.mode == Mode::Exhaustive) spend(prompter.left, step.kind);
    narrator.take(step);
    if (machine.faults.empty()) prompter.endStep();
    statement = next;
  }
  prompter.endScript();

  const Settings& settings = assignment.settings;
  const std::uint64_t limit = opening.mode == Mode::Timed ? settings.maxSteps : maxExhaustiveSteps(settings);
  while (!runner.hasEnded() && runner.world().steps < limit) narrator.take(runner.nextStep());
  trace.finish();

  reply::Replayed replayed{narrator.takeViolations()};
  replayed.tally.executions = 1;
  replayed.tally.dropped = machine.program.dropped ? 1 : 0;
  if (!runner.hasEnded() && replayed.violations.empty())
    replayed.tally.limits.insert("The run " + runner.describeUnrest());
  return replayed;
}

}  // namespace heddle::simulation
