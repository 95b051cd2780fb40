#include "reductions/strategies/determinism.hpp"

#include <algorithm>
#include "reductions/strategies/interleaving.hpp"

namespace heddle {
namespace {

constexpr EventId kMaxReferenceEvents = 10'000;

// Addresses differ between processes, so only small values count.
std::uint32_t digestOfEvent(Execution& execution, const ThreadView& thread) {
  const Pending pending = execution.pending(thread);
  const Operation& operation = *pending.operation;
  const bool isData = operation.action == Action::Atomic && operation.size <= 4;
  const std::uint64_t place = std::uint64_t{thread.id} << 16 | execution.newest(pending).signature;
  return static_cast<std::uint32_t>(mix(mix(place, 0), isData ? operation.operand : 0));
}

std::uint32_t digestOfStart(const Program& program) {
  return static_cast<std::uint32_t>(program.view().soloSteps);
}
std::uint32_t digestOfEnd(const Program& program) {
  return static_cast<std::uint32_t>(program.faults().size());
}

}  // namespace

void throwDifference(const Execution& execution, ThreadId thread, std::string_view other) {
  const Program& program = execution.program();
  std::uint64_t step = program.view().soloSteps + 1;
  for (EventId id = 1; id <= execution.size(); ++id)
    step += execution.trail().details[id].continuesStep ? 0 : 1;
  const auto fault = std::ranges::find(program.faults(), thread, &Fault::thread);
  std::string place;
  if (thread < program.status().threads && program.thread(thread).status == Status::Ready) {
    place = ", at " + shortLine(execution.lineOf(program.thread(thread)));
  } else if (fault != program.faults().end()) {
    place = ", at " + shortLine(execution.names().lineOf(*fault));
  }
  throw Uncheckable(
      "the test is not deterministic: on the same schedule, it first differs from " + std::string(other) +
      " in step " + std::to_string(step) + ", of " + threadName(thread) + place +
      ". Look for a file, a process id, a hardware counter or uninitialised memory that it depends on");
}

ReferenceRun::ReferenceRun(Execution& execution) : execution_(execution) {
  execution.checkRulesAtEachStep(true);
  digests_.push_back(digestOfStart(execution.program()));
  while (execution.size() < std::min(kMaxReferenceEvents, execution.settings().maxSteps) &&
         execution.view().faults.empty()) {
    const ThreadView* thread = pickByDefault(execution);
    if (thread == nullptr) break;
    const bool expired =
        thread->pending->isExpiry() || !hasWork(execution, *thread) || wouldTimeOut(execution, *thread);
    digests_.push_back(digestOfEvent(execution, *thread));
    const Pending pending = execution.pending(*thread);
    execution.run(pending, steps_.emplace_back(execution.newest(pending), expired).first);
  }
  digests_.push_back(digestOfEnd(execution.program()));
}

// The threads are not picked afresh. When a loop is first seen to spin, and so gives way, can depend on what
// an earlier run has left on its stack.
void ReferenceRun::compare(const std::vector<std::uint32_t>& expected, std::string_view other) {
  Program& program = execution_.program();
  execution_.checkRulesAtEachStep(true);
  std::size_t index = 0;
  const auto agrees = [&](std::uint32_t digest) {
    return index < expected.size() && expected[index++] == digest;
  };
  if (!agrees(digestOfStart(program))) throwDifference(execution_, kRootThread, other);
  for (const auto& [decision, expired] : steps_) {
    if (decision.thread >= program.status().threads || !program.thread(decision.thread).live())
      throwDifference(execution_, decision.thread, other);
    ThreadView& thread = program.thread(decision.thread);
    if (expired && (sleepsWithDeadline(thread) || program.pollsWithDeadline(thread))) program.expire(thread);
    if (!agrees(digestOfEvent(execution_, thread))) throwDifference(execution_, decision.thread, other);
    execution_.run(decision);
  }
  if (!agrees(digestOfEnd(program)) || index != expected.size())
    throwDifference(execution_, execution_.current().id, other);
}

}  // namespace heddle
