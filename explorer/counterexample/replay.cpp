#include "explorer/counterexample/replay.hpp"

#include "explorer/counterexample/delay_notes.hpp"
#include "explorer/counterexample/narrator.hpp"
#include "explorer/counterexample/scheduler_lines.hpp"
#include "explorer/counterexample/scheduler_text.hpp"
#include "explorer/counterexample/scripts.hpp"
#include "explorer/worker/output.hpp"

namespace heddle {
namespace {

/// A first, silent run, which finds the plain memory worth telling of: what one thread writes and another,
/// or a rule, touches.
class Rehearsal final : public Audience, Observer {
 public:
  explicit Rehearsal(Execution& execution) : execution_(execution) {}

  void beginTurn(ThreadView& /*thread*/, const Statement* /*turn*/) override {}
  bool step(const Pending& pending, const Decision& decision) override {
    execution_.run(pending, decision);
    return !execution_.hasStoppedThread();
  }

  [[nodiscard]] std::set<std::uintptr_t> sharedWords() const {
    std::set<std::uintptr_t> words;
    for (const auto& [word, use] : uses_) {
      if (isRacyWord(word) || (use.written && (use.shared || execution_.program().isReadByRule(word, 1))))
        words.insert(word);
    }
    return words;
  }

 private:
  struct Use {
    const ThreadView* first = nullptr;
    bool written = false;  ///< By a thread that was not merely preparing it for one that it then started.
    bool shared = false;
  };

  void onAccess(const MemoryAccess& access) override {
    const ThreadView* thread = &execution_.current();
    Use& use = uses_.try_emplace(alignDown(access.address, 8), Use{thread}).first->second;
    use.shared |= use.first != thread;
    const ThreadOrigin origin = execution_.program().originOf(*thread);
    const bool prepares =
        !use.shared && (origin.region.contains(access.address) || origin.heap.contains(access.address));
    use.written |= access.writes && !prepares;
  }
  void onFault(const Fault& fault) override {
    if (fault.size != 0) uses_[alignDown(fault.address, 8)] = {nullptr, true, true};
  }

  Execution& execution_;
  std::map<std::uintptr_t, Use> uses_;
  ScopedObserver observing_{execution_.program(), this};
};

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
      narrator_->addFailure(violation);
      violation.story = narrator_->story();
      violation.notes.insert(violation.notes.end(), narrator_->staleNotes().begin(),
                             narrator_->staleNotes().end());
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
  std::set<std::uintptr_t> sharedWords;
  if (!execution.hasStoppedThread()) {
    const MutedOutput muted;
    Rehearsal rehearsal(execution);
    followScript(execution, request.script.statements, rehearsal);
    sharedWords = rehearsal.sharedWords();
  }
  execution.restart();
  keepCallChains();
  Narrator narrator(execution, symboliser, std::move(sharedWords));
  Performance performance(execution, symboliser, &narrator);
  performance.stopsForDebugger = request.stopForDebugger;
  reply::Replayed result = performance.run(request.script.statements);

  Script script = request.script;
  for (Statement& statement : script.statements) statement.comment.clear();
  if (performance.turns.empty() && !narrator.story().empty() && !script.statements.empty()) {
    script.statements.front().comment = narrator.summary(0);
  }
  for (std::size_t turn = 0; turn < performance.turns.size() && performance.turns[turn] != nullptr; ++turn) {
    script.statements[performance.turns[turn] - request.script.statements.data()].comment =
        narrator.summary(turn);
  }
  for (Violation& violation : result.violations) violation.script = script;
  return result;
}

reply::Replayed runDefaultSchedule(Execution& execution, Symboliser& symboliser) {
  execution.checkRulesAtEachStep(true);
  return Performance(execution, symboliser, nullptr).run({});
}

}  // namespace heddle
