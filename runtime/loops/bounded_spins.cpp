#include "runtime/loops/bounded_spins.hpp"

#include <deque>

#include "runtime/loops/visits.hpp"
#include "runtime/machine/checkpoints.hpp"

namespace heddle {
namespace {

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

/// A thread that has repeated this many is in a loop that may as well be endless.
constexpr std::uint32_t kMostRepeatedTrials = 1'000'000;

/// By the thread's token. Journaled.
std::deque<BoundedSpin> latestTrials;

BoundedSpin& latestTrialOf(const Thread& thread) {
  if (thread.token >= latestTrials.size()) {
    const OutsideTest outside;
    latestTrials.resize(thread.token + 1);
  }
  return latestTrials[thread.token];
}

void remember(const BoundedSpin& trial) {
  const std::uintptr_t kept = addressOf(&latestTrialOf(*running));
  for (std::size_t offset = 0; offset < sizeof trial; offset += sizeof(Word)) {
    const Word word = wordAt(addressOf(&trial) + offset);
    if (wordAt(kept + offset) != word) setJournaled(pointerTo(kept + offset), word);
  }
}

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
  const BoundedSpin& last = latestTrialOf(self);
  BoundedSpin trial{self.call.stackPointer, wordAt(self.call.stackPointer), operation, result, counterAt};
  trial.counter = trial.performedAt = counterOf(trial);
  trial.stride = trial.counter - last.counter;
  trial.repeated = last.repeated;
  self.repeatsSpinAttempt = isSameTrial(last, operation) && trial.stride != 0;
  remember(trial);
}

// A counter that is out of step, or any other change, shows that the thread has left the loop and come back.
std::optional<Performed> repeatSpinAttempt(const Operation& operation) {
  if (operation.action == Action::Yield) return std::nullopt;
  BoundedSpin trial = latestTrialOf(*running);
  running->repeatsSpinAttempt = isSameTrial(trial, operation) &&
                                counterOf(trial) == trial.counter + trial.stride &&
                                trial.repeated < kMostRepeatedTrials && onlyCounterHasMoved(trial, operation);
  if (!running->repeatsSpinAttempt) return std::nullopt;
  trial.counter += trial.stride;
  ++trial.repeated;
  remember(trial);
  machine.pruningUses.count(Pruning::BoundedSpins);
  return trial.result;
}

std::uint64_t repeatedValueOf(const Thread& thread) { return latestTrialOf(thread).result.read; }

}  // namespace heddle
