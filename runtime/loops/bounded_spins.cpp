#include "runtime/loops/bounded_spins.hpp"

#include <deque>
#include <map>
#include <utility>

#include "runtime/loops/visits.hpp"
#include "runtime/machine/checkpoints.hpp"
#include "runtime/machine/fingerprint.hpp"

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

/// Repetitions in a row with no step or plain access between them. They depend only on the thread's locals
/// and on the value, so those that have been checked once from a state need not be again.
class Stretches {
 public:
  /// Call at each repetition that is checked. Returns how many more are known to follow it.
  std::uint32_t note(const BoundedSpin& trial) {
    const bool continues = machine.work() == work_ && trial.repeated == repeated_ + 1;
    checked_ = continues ? checked_ + 1 : 0;
    std::uint32_t known = 0;
    if (checked_ < kShort) {
      length_ = nullptr;
    } else if (checked_ == kShort) {
      length_ = lengthAfter(trial);
      known = length_ != nullptr ? std::min(*length_, kMostRepeatedTrials - trial.repeated) : 0;
    } else if (length_ != nullptr) {
      ++*length_;
    }
    work_ = machine.work();
    repeated_ = trial.repeated + known;
    return known;
  }

 private:
  static constexpr std::uint32_t kShort = 4;
  static constexpr std::size_t kMostLocals = 1024;
  static constexpr std::size_t kMostKept = 1024;

  std::uint32_t* lengthAfter(const BoundedSpin& trial) {
    if (running->stack.end - trial.stackPointer > kMostLocals * sizeof(Word)) return nullptr;
    const Thread& self = *running;
    const OutsideTest outside;
    std::vector<std::uint64_t> key = localsOf(self).words;
    key.insert(key.end(), {trial.pc, trial.stackPointer, trial.counter, trial.result.read});
    if (lengths_.size() == kMostKept) lengths_.clear();
    return &lengths_[std::move(key)];
  }

  std::map<std::vector<std::uint64_t>, std::uint32_t> lengths_;
  std::uint32_t* length_ = nullptr;
  std::uint64_t work_ = 0;
  std::uint32_t repeated_ = 0;
  std::uint32_t checked_ = 0;
};
Stretches stretches;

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

KnownSpinAttempts knownSpinAttempts;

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
  knownSpinAttempts = {stretches.note(trial), trial.result, machine.stepsTaken, machine.work()};
  trial.counter += knownSpinAttempts.count * trial.stride;
  trial.repeated += knownSpinAttempts.count;
  remember(trial);
  machine.pruningUses.count(Pruning::BoundedSpins);
  return trial.result;
}

// The loop may end sooner than last time if its limit is read with no hook, as a constant is.
bool takeKnownSpinAttempt(const Operation& operation) {
  KnownSpinAttempts& known = knownSpinAttempts;
  const std::uint32_t left = std::exchange(known.count, 0);
  if (machine.stepsTaken != known.step) return false;
  const BoundedSpin& last = latestTrialOf(*running);
  if (machine.work() == known.work && isSameTrial(last, operation) &&
      counterOf(last) == last.counter - (left - 1) * last.stride) {
    known.count = left - 1;
    machine.pruningUses.count(Pruning::BoundedSpins);
    return true;
  }
  BoundedSpin trial = last;
  trial.counter -= left * trial.stride;
  trial.repeated -= left;
  remember(trial);
  return false;
}

std::uint64_t repeatedValueOf(const Thread& thread) { return latestTrialOf(thread).result.read; }

}  // namespace heddle
