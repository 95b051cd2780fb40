#include "reductions/results.hpp"

#include <algorithm>

#include "reductions/assumptions/facts.hpp"
#include "explorer/worker/started_test.hpp"

namespace heddle {
namespace {

constexpr std::uint64_t kStepsBetweenLooks = 2048;
/// After a longer run than this has hit the limit, each of its alternatives would too.
constexpr std::uint32_t kLongRun = 10'000;

}  // namespace

Results::Results(Execution& execution, const request::Explore& request, bool keepGoing)
    : execution_(execution), request_(request), keepGoing_(keepGoing), deadline_(request.seconds) {}

bool Results::recordFrom(const Fault* fault) {
  for (; fault != nullptr; fault = execution_.takeFault()) {
    if (record(*fault)) return true;
  }
  return false;
}

bool Results::record(const Fault& fault) {
  if (fault.kind == ViolationKind::DataRace && execution_.settings().races == Races::Explore) {
    const std::string fact = racyFact(fault.address, fault.size, execution_.symboliser().symbols());
    if (!request_.facts.contains(fact)) return progress.facts.insert(fact), true;
  }
  const SourceLine where = execution_.symboliser().lineOf(fault);
  const auto same = [&](const Finding& finding) { return isSame(finding, fault.kind, where); };
  if (std::ranges::none_of(request_.known, same) && std::ranges::none_of(progress.findings, same)) {
    progress.findings.push_back({fault.kind, where, execution_.trail().plan()});
  }
  return !keepGoing_;
}

std::string Results::lineOf(const Thread& thread) {
  return shortLine(execution_.symboliser().symbols().userLine(stackOf(*machine.threads[thread.id])));
}

void Results::judgeLoops() {
  Stutters& stutters = execution_.stutters();
  for (const Thread* thread : Execution::threads()) {
    const Iteration* iteration = execution_.stopping(*thread);
    if (iteration == nullptr || !iteration->isCut || !describedSites_.insert(thread->repeat.site).second)
      continue;
    progress.tally.assumptions.insert(
        "The loop at " + lineOf(*thread) +
        " waits while its own state keeps changing, so it was followed for only a few "
        "idle iterations.");
  }
  const Iteration* needed = stutters.neededRetry();
  if (needed == nullptr) return;
  if (stutters.allowedRetries < Stutters::kMaxRetries) {
    progress.facts.insert(retriesFact(stutters.allowedRetries + 1));
  } else if (describedSites_.insert(~needed->thread->repeat.site).second) {
    progress.tally.assumptions.insert("Other threads see what the failed iterations of the loop at " +
                                      lineOf(*needed->thread) + " write, and only " +
                                      std::to_string(Stutters::kMaxRetries) + " in a row were explored.");
  }
}

void Results::noteSkippedTime() {
  const std::uintptr_t pc = machine.program.skippedTimeAt;
  if (!describedSites_.insert(static_cast<std::uint32_t>(mix(pc, 0))).second) return;
  progress.tally.assumptions.insert(
      "The loop at " + shortLine(execution_.symboliser().symbols().userLine({Frame{.pc = pc}})) +
      " keeps renewing a deadline, so a year was let pass at once. The clock is also read elsewhere, and a "
      "branch on a shorter time since then was not explored.");
}

Ending Results::finish() {
  if (!execution_.stutters().empty()) judgeLoops();
  if (machine.program.skippedTimeAt != 0) noteSkippedTime();
  const Ending ending = machine.program.futile ? Ending::Blocked : execution_.ending();
  const bool counts = ending != Ending::Blocked && ending != Ending::Dropped;
  ++(counts ? progress.tally.executions : progress.tally.blocked);
  if (ending == Ending::Dropped) ++progress.tally.dropped;
  if (ending == Ending::Deadlock || ending == Ending::Livelock) record(execution_.standstill(ending));
  return ending;
}

bool Results::noteOverrun(const Thread& thread) {
  if (execution_.size() < execution_.settings().maxSteps) {
    if (thread.repeat.since == kNoVisit || execution_.stutters().cutSites.contains(thread.repeat.site))
      return false;
    progress.facts.insert(cutFact(thread.repeat.site));
    return true;
  }
  if (machine.program.exited) return false;
  if (progress.tally.limits.empty()) {
    progress.tally.limits.insert("An execution reached --max-steps " +
                                 std::to_string(execution_.settings().maxSteps) +
                                 (thread.status == Status::Ready ? ", at " + lineOf(thread) : "") + ".");
  }
  abandons_ = execution_.settings().maxSteps > kLongRun;
  countBlocked();
  return true;
}

bool Results::wantsAnswer() {
  if (!progress.findings.empty() || !progress.facts.empty() || abandons_ || handBackWanted()) return true;
  if (request_.executions != 0 && progress.tally.executions + progress.tally.blocked >= request_.executions)
    return true;
  if (request_.seconds == 0 || machine.stepsTaken < nextLookAtClock_) return false;
  nextLookAtClock_ = machine.stepsTaken + kStepsBetweenLooks;
  return deadline_.passed();
}

}  // namespace heddle
