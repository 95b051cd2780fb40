#include "reductions/states/teamwork.hpp"

#include <sched.h>

#include <ctime>

namespace heddle::states {
namespace {

/// A smaller graph is searched in less time than a helper takes to start.
constexpr StateId kStatesToShare = 500;
/// Unless its runs are so dear that this much work has gone into a tenth as many.
constexpr std::uint64_t kWorkToShare = 1'000'000;
/// Between two new helpers, and two looks for ones that have ended. A fork costs about a fifth of it.
constexpr std::uint64_t kWorkPerHelper = 40'000;
constexpr std::uint32_t kStepsPerLook = 64;

/// Lets the others know for as long as this process has nothing to do.
class Idleness {
 public:
  explicit Idleness(Backlog& backlog) : backlog_(backlog) {}
  Idleness(const Idleness&) = delete;
  Idleness& operator=(const Idleness&) = delete;
  ~Idleness() { end(); }

  void wait() {
    static constexpr timespec kNap{0, 100'000};
    if (waits_++ == 0) backlog_.noteIdle(true);
    waits_ < kYields ? sched_yield() : nanosleep(&kNap, nullptr);
  }
  void end() {
    if (std::exchange(waits_, 0) != 0) backlog_.noteIdle(false);
  }

 private:
  static constexpr std::uint64_t kYields = 200;

  Backlog& backlog_;
  std::uint64_t waits_ = 0;
};

void help(Exploration& exploration, Results& results) {
  Backlog& backlog = exploration.backlog();
  exploration.becomeHelper();
  Idleness idleness(backlog);
  while (!backlog.isRecalled()) {
    try {
      if (!exploration.step(results, false)) {
        idleness.wait();
        continue;
      }
    } catch (const Crew::Lost&) {
      throw;
    } catch (...) {
      exploration.giveBackStep();
      results.progress.findings.clear();
      break;
    }
    idleness.end();
    if (backlog.isWanted()) exploration.shareOldestEdge();
    if (results.wantsAnswer()) break;
  }
  exploration.giveBackStack();
}

class Leader {
 public:
  Leader(Execution& execution, Exploration& exploration, Results& results)
      : view_(execution.view()),
        trials_(execution.clockTrials()),
        exploration_(exploration),
        results_(results) {}
  Leader(const Leader&) = delete;
  Leader& operator=(const Leader&) = delete;
  ~Leader() {
    trials_.sharers = 1;
    if (!exploration_.isShared()) return;
    crew_->dismiss();
    exploration_.share(false);
  }

  bool lead(StateId pauseAt) {
    const bool isOver = work(pauseAt);
    recallHelpers();
    return isOver && results_.progress.facts.empty();
  }

 private:
  bool work(StateId pauseAt) {
    Idleness idleness(backlog_);
    while (!wantsPause(pauseAt)) {
      if (crew_ != nullptr && view_.work() >= nextHiring_) fillVacancy();
      while (!step()) {
        if (backlog_.isOver()) return true;
        if (!exploration_.isShared()) continue;
        crew_->collect(false);
        if (wantsPause(pauseAt)) return false;
        idleness.wait();
      }
      idleness.end();
      if (exploration_.isShared() && backlog_.isWanted()) exploration_.shareOldestEdge();
    }
    return false;
  }

  // The others keep changing the graph's size, which makes it dear to read.
  bool wantsPause(StateId pauseAt) {
    const bool looks = !exploration_.isShared() || ++steps_ % kStepsPerLook == 0;
    return results_.wantsAnswer() || (looks && exploration_.graph().size() >= pauseAt);
  }

  bool step() {
    try {
      return exploration_.step(results_, true);
    } catch (const OutOfRoom&) {
      recallHelpers();
      exploration_.giveBackStep();
      return true;
    }
  }

  void fillVacancy() {
    if (exploration_.graph().size() < kStatesToShare / (view_.work() < kWorkToShare ? 1 : 10)) return;
    nextHiring_ = view_.work() + kWorkPerHelper;
    crew_->collect(false);
    if (crew_->vacancies() == 0 || !exploration_.mayBeShared()) return;
    if (!exploration_.isShared()) {
      trials_.sharers = 1 + crew_->vacancies();
      exploration_.share(true);
    }
    crew_->hire([&](Results& own) { help(exploration_, own); });
  }

  void recallHelpers() {
    if (!exploration_.isShared()) return;
    backlog_.recall(true);
    crew_->collect(true);
    backlog_.recall(false);
    exploration_.share(false);
    nextHiring_ = 0;
  }

  const ProgramView& view_;
  ClockTrialBudget& trials_;
  Exploration& exploration_;
  Backlog& backlog_ = exploration_.backlog();
  Results& results_;
  Crew* crew_ = results_.crew;
  std::uint64_t nextHiring_ = 0;
  std::uint32_t steps_ = 0;
};

}  // namespace

bool explore(Execution& execution, Exploration& exploration, Results& results, StateId pauseAt) {
  const ScopedObserver observer(execution.program(), &exploration.stepper());
  exploration.resume();
  if (!Leader(execution, exploration, results).lead(pauseAt)) return false;
  exploration.finishGraph();
  return true;
}

void runJobs(Crew* crew, std::size_t count, const std::function<void(std::size_t)>& job,
             const std::function<void()>& meanwhile) {
  const Pages counter(sizeof(std::size_t), crew != nullptr);
  const auto work = [&] {
    auto& next = *counter.as<std::atomic<std::size_t>>();
    for (std::size_t index = next++; index < count; index = next++) job(index);
  };
  for (std::size_t busy = meanwhile ? 0 : 1; crew != nullptr && busy < count && crew->vacancies() != 0;
       ++busy)
    crew->hire([&](Results& /*own*/) { work(); });
  if (meanwhile) meanwhile();
  work();
  if (crew != nullptr) crew->collect(true);
}

}  // namespace heddle::states
