#include "runtime/host/schedulers.hpp"

#include <fmt/format.h>

#include "runtime/kernel/kernel_thread.hpp"
#include "runtime/scripted/explicit_steps.hpp"

namespace heddle {

const ThreadView* viewOf(const Thread* thread) { return thread; }

const char* statusName(Phase phase) {
  constexpr std::array kNames = {"NOT_STARTED", "RUNNING", "WAITING", "FINISHED", "WAITING_EXTERNAL"};
  return kNames[static_cast<std::size_t>(phase)];
}

bool waitsBetweenSignals(const ThreadView& thread) {
  return kernel::peekAt(threadOf(thread)).awaited != nullptr;
}

const Operation& ownOperation(const ThreadView& thread) {
  if (waitsBetweenSignals(thread)) return *kernel::peekAt(threadOf(thread)).awaited;
  if (const Member* member = memberOf(thread); member != nullptr && member->stuckOn != nullptr)
    return *member->stuckOn;
  const Operation* awaited = awaitedBetweenSteps(threadOf(thread));
  return awaited != nullptr ? *awaited : *thread.pending;
}

bool waitsForTurn(const ThreadView& thread) {
  const Member* member = memberOf(thread);
  if (member == nullptr) return false;
  const Phase phase = currentHandOver(*member).phase;
  return phase == Phase::NotStarted || phase == Phase::Waiting;
}

std::string describeHandOverWait(const ThreadView& thread, const Operation& operation) {
  const Member& member = memberAt(operation);
  if (memberOf(thread) == &member) return "waits to be let go";
  std::string text = fmt::format("waits for the scheduler's thread {}", member.index);
  if (!operation.blocking || !std::has_single_bit(operation.operand)) return text;
  return text + " to be " + statusName(static_cast<Phase>(std::countr_zero(operation.operand)));
}

}  // namespace heddle
