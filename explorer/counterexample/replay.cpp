#include "explorer/counterexample/replay.hpp"

#include "explorer/counterexample/cause.hpp"
#include "explorer/counterexample/delay_notes.hpp"
#include "explorer/counterexample/rehearsal.hpp"
#include "explorer/counterexample/scheduler_lines.hpp"
#include "explorer/counterexample/scheduler_text.hpp"
#include "explorer/counterexample/scripts.hpp"
#include "explorer/counterexample/short_story.hpp"
#include "explorer/worker/output.hpp"

namespace heddle {
namespace {

/// The time for a story whose run waits for a person.
constexpr double kPatientSeconds = 1e6;

class Performance final : public Audience {
 public:
  Performance(Execution& execution, Symboliser& symboliser, Narrator* narrator)
      : execution_(execution), symboliser_(symboliser), narrator_(narrator) {}

  reply::Replayed run(const std::vector<Statement>& statements) {
    const bool finished = takeFaults() && followScript(execution_, statements, *this);
    if (const Ending ending = finished ? judgeEnding() : Ending::Complete;
        ending == Ending::Deadlock || ending == Ending::Livelock) {
      report(execution_.standstill());
    }
    result_.tally.executions = 1;
    result_.tally.dropped = execution_.program().status().dropped ? 1 : 0;
    if (!finished && execution_.size() >= execution_.settings().maxSteps) {
      result_.tally.limits.insert("The run reached " + std::to_string(execution_.size()) +
                                  " steps without ending.");
    }
    return result_;
  }

  void beginTurn(ThreadView& thread, const Statement* turn) override {
    if (narrator_ == nullptr) return;
    narrator_->beginTurn(thread);
    turns.push_back(turn);
  }

  bool step(const Pending& pending, const Decision& decision) override {
    if (narrator_ == nullptr) {
      execution_.run(pending, decision);
    } else {
      schedulerLines_.beforeEvent(pending, decision);
      narrator_->run(pending, decision);
      schedulerLines_.afterEvent();
    }
    return takeFaults();
  }

  std::vector<const Statement*> turns;
  std::vector<Evidence> evidence;  ///< For the first few violations.
  bool stopsForDebugger = false;

 private:
  // The turns that this may try are no part of the story.
  Ending judgeEnding() {
    if (narrator_ == nullptr) return execution_.ending();
    const ScopedObserver unobserved(execution_.program(), nullptr);
    const MutedOutput muted;
    return execution_.ending();
  }

  bool takeFaults() {
    while (const Fault* fault = execution_.takeFault()) report(*fault);
    return !execution_.hasStoppedThread();
  }

  void report(const Fault& fault) {
    if (std::exchange(stopsForDebugger, false)) stopInDebugger(fault, execution_.current().id);
    Violation violation = symboliser_.describe(fault);
    addSchedulerNotes(symboliser_, fault, violation);
    addDelayNotes(execution_.program(), symboliser_, violation);
    if (narrator_ != nullptr) {
      violation.schedulerLines = schedulerLines_.text(fault.kind);
      narrator_->addFailure(fault, violation);
      const std::size_t number = result_.violations.size();
      violation.cause = explainCause(execution_, *narrator_, fault,
                                     number < evidence.size() ? evidence[number] : Evidence{});
      violation.story = narrator_->story().inFull();
      const ShortStory shortStory(narrator_->story());
      violation.shortStory = shortStory.turns();
      violation.foldedSteps = shortStory.foldedSteps();
    }
    result_.violations.push_back(std::move(violation));
  }

  Execution& execution_;
  Symboliser& symboliser_;
  Narrator* narrator_;
  SchedulerLines schedulerLines_{execution_, symboliser_};
  reply::Replayed result_;
};

}  // namespace

reply::Replayed replayScript(Execution& execution, Symboliser& symboliser, const request::Replay& request) {
  execution.checkRulesAtEachStep(true);
  // A debugger would stop at its breakpoints in each experiment.
  Rehearsed rehearsed =
      rehearse(execution, request.script.statements, request.stopForDebugger ? 0 : request.seconds / 2);
  execution.checkRulesAtEachStep(true);
  keepCallChains();
  Narrator narrator(execution, symboliser, std::move(rehearsed.outline),
                    request.stopForDebugger ? kPatientSeconds : request.seconds / 2);
  Performance performance(execution, symboliser, &narrator);
  performance.evidence = std::move(rehearsed.evidence);
  performance.stopsForDebugger = request.stopForDebugger;
  reply::Replayed result = performance.run(request.script.statements);

  const ShortStory told(narrator.story());
  Script script = request.script;
  for (Statement& statement : script.statements) statement.comment.clear();
  if (performance.turns.empty() && !narrator.story().turns.empty() && !script.statements.empty()) {
    script.statements.front().comment = told.summary(0);
  }
  for (std::size_t turn = 0; turn < performance.turns.size() && performance.turns[turn] != nullptr; ++turn) {
    script.statements[performance.turns[turn] - request.script.statements.data()].comment =
        told.summary(turn);
  }
  for (Violation& violation : result.violations) violation.script = script;
  return result;
}

reply::Replayed runDefaultSchedule(Execution& execution, Symboliser& symboliser) {
  execution.checkRulesAtEachStep(true);
  return Performance(execution, symboliser, nullptr).run({});
}

}  // namespace heddle
