#include "runtime/loops/bounded_spins.hpp"

#include "runtime/loops/visits.hpp"
#include "runtime/machine/extras.hpp"

namespace heddle {

struct BoundedSpin {
  std::uintptr_t stackPointer = 0;
  std::uintptr_t pc = 0;
  Operation operation;
  Performed result;
  const void* counterAt = nullptr;  ///< In the thread's stack or its saved registers.
  std::uint32_t counter = 0;
  std::uint32_t performedAt = 0;  ///< The counter at the last trial that was not just repeated.
  std::uint32_t stride = 0;       ///< From the trial before.
  std::uint32_t repeated = 0;
};

namespace {

/// A thread that has repeated this many is in a loop that may as well be endless.
constexpr std::uint32_t kMostRepeatedTrials = 1'000'000;

std::uint32_t counterOf(const BoundedSpin& trial) {
  std::uint32_t counter = 0;
  moveBytes(&counter, trial.counterAt, sizeof(counter));
  return counter;
}

bool isSameTrial(const BoundedSpin& trial, const Operation& operation) {
  const std::uintptr_t stackPointer = running->call.stackPointer;
  return stackPointer == trial.stackPointer && wordAt(stackPointer) == trial.pc &&
         operation.address == trial.operation.address && operation.operand == trial.operation.operand &&
         operation.expected == trial.operation.expected;
}

bool onlyCounterHasMoved(const BoundedSpin& trial, const Operation& operation) {
  void* place = pointerTo(addressOf(trial.counterAt));
  const std::uint32_t counter = counterOf(trial);
  moveBytes(place, &trial.performedAt, sizeof(counter));
  const bool same = isAsAtLastVisit(*running, operation);
  moveBytes(place, &counter, sizeof(counter));
  return same;
}

}  // namespace

void noteSpinAttempt(const Operation& operation, const Performed& result) {
  Thread& self = *running;
  if (!operation.accessesMemory() || result.wrote() || result.outcome.cause != Cause::Ordinary) return;
  const void* counterAt = spinCounterOf(self);
  if (counterAt == nullptr) return;
  BoundedSpin*& trial = extras().trial;
  if (trial == nullptr) trial = makeInternal(BoundedSpin{});
  const bool follows = isSameTrial(*trial, operation);
  const std::uint32_t before = trial->counter;
  *trial = {self.call.stackPointer, wordAt(self.call.stackPointer), operation, result, counterAt, 0, 0, 0,
            trial->repeated};
  trial->counter = trial->performedAt = counterOf(*trial);
  trial->stride = trial->counter - before;
  self.repeatsSpinAttempt = follows && trial->stride != 0;
}

// A counter that is out of step, or any other change, shows that the thread has left the loop and come back.
std::optional<Performed> repeatSpinAttempt(const Operation& operation) {
  if (operation.action == Action::Yield) return std::nullopt;
  BoundedSpin& trial = *extras().trial;
  running->repeatsSpinAttempt = isSameTrial(trial, operation) &&
                                counterOf(trial) == trial.counter + trial.stride &&
                                trial.repeated < kMostRepeatedTrials && onlyCounterHasMoved(trial, operation);
  if (!running->repeatsSpinAttempt) return std::nullopt;
  trial.counter += trial.stride;
  ++trial.repeated;
  machine.pruningUses.count(Pruning::BoundedSpins);
  return trial.result;
}

}  // namespace heddle
