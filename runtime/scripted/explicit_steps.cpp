#include "runtime/scripted/explicit_steps.hpp"

#include <unordered_map>
#include <utility>

#include "runtime/loops/visits.hpp"
#include "runtime/machine/extras.hpp"
#include "runtime/memory/accesses.hpp"
#include "runtime/scripted/scheduled_threads.hpp"

namespace heddle {

struct DeferredStart {
  Thread* const* thread;
  const DeferredStart* next;
};

/// Another thread reads `blockedOn` only in a step that conflicts with the one that set it.
struct StepState {
  StepKey key = 0;
  std::uintptr_t lock = 0;  ///< Of its class; 0 if it has none.
  EventId began = 0;        ///< Earlier visits to a loop point are no sign of a spin.
  std::uint32_t releasedChildren = 0;
  const DeferredStart* starts = nullptr;
  bool owesSwitch = false;  ///< It is in a wait that will end without a notification.
  bool ended = false;
  EventId endedAt = 0;
  EventId racedAt = 0;
  const Operation* awaited = nullptr;
  const Operation* blockedOn = nullptr;
  LocationId blockedAt = 0;
  const Thread* waker = nullptr;  ///< Has written there in its running step.
};

namespace {

/// Lies above every address of the test.
constexpr std::uintptr_t kClassLocks = kVirtualBit | std::uintptr_t{1} << 48;

/// From each step that has a class to the class's lowest key.
std::unordered_map<StepKey, StepKey> stepClasses;
std::set<std::pair<StepKey, StepKey>> conflictsOfRun;
Pool<StepKey> stepOfEvent;

StepState& ownStep() {
  ThreadExtras& own = extras();
  if (own.step == nullptr) own.step = makeInternal(StepState{});
  return *own.step;
}

StepState* stepOf(const Thread& thread) { return thread.extras == nullptr ? nullptr : thread.extras->step; }

Performed askHost(const Operation& operation, LoopPoint loopPoint = LoopPoint::No) {
  const Performed performed = performOnHost(operation, loopPoint);
  if (running->epoch >= stepOfEvent.size()) stepOfEvent.extend(running->epoch + 1 - stepOfEvent.size());
  stepOfEvent[running->epoch] = ownStep().key;
  return performed;
}

Outcome raising(const Operation& /*operation*/, Value /*read*/, std::uint32_t /*variant*/) {
  return {.written = 1, .effect = Effect::Writes};
}

Outcome lowering(const Operation& /*operation*/, Value /*read*/, std::uint32_t /*variant*/) {
  return {.written = 0, .effect = Effect::Writes};
}

/// Waits for the flag to be `expected`, and flips it.
Outcome flipping(const Operation& operation, Value read, std::uint32_t /*variant*/) {
  if (read != operation.expected) return {.effect = Effect::Blocks};
  return {.written = 1 - read, .effect = Effect::Writes};
}

Operation onFlag(std::uintptr_t flag, Transition transition) {
  return {.kind = OpKind::Update,
          .order = Order::Release,
          .fresh = true,
          .continuesStep = true,
          .action = Action::Internal,
          .size = 4,
          .address = flag,
          .transition = transition};
}

Operation awaitingFlag(std::uintptr_t flag, Value expected) {
  Operation wait = onFlag(flag, flipping);
  wait.order = Order::Acquire;
  wait.blocking = true;
  wait.expected = expected;
  return wait;
}

std::uintptr_t goFlag(const Thread& thread) { return (thread.stack.end - 16) | kVirtualBit; }
std::uintptr_t endFlag(const Thread& thread) { return (thread.stack.end - 24) | kVirtualBit; }

/// With no `switchPoint` the thread has just passed one.
void openStep(std::optional<Action> switchPoint) {
  StepState& step = ownStep();
  const bool inCall = running->stack.contains(running->call.stackPointer);
  step.key = static_cast<StepKey>(mix(running->pathHash, inCall ? callSite(*running) : 0) >> 32);
  const auto known = stepClasses.find(step.key);
  step.lock = known == stepClasses.end() ? 0 : kClassLocks | std::uintptr_t{known->second} << 3;
  Operation begin = step.lock != 0 ? awaitingFlag(step.lock, 0) : Operation{};
  begin.continuesStep = !switchPoint;
  begin.action = switchPoint.value_or(Action::Internal);
  if (step.lock != 0 || switchPoint) askHost(begin, switchPoint && inCall ? LoopPoint::Yes : LoopPoint::No);
  stepOfEvent[running->epoch] = step.key;
  step.began = running->epoch;
}

/// In an order that does not depend on the schedule.
Thread* nextToWake() {
  Thread* next = nullptr;
  for (Thread* thread : std::span(machine.threads.data(), machine.program.threads)) {
    const StepState* step = stepOf(*thread);
    if (step != nullptr && step->waker == running && (next == nullptr || precedes(thread, next)))
      next = thread;
  }
  return next;
}

void closeStep() {
  StepState& step = ownStep();
  while (Thread* sleeper = nextToWake()) {
    StepState& other = *stepOf(*sleeper);
    other.waker = nullptr;
    if (other.blockedOn->outcome(locationAt(other.blockedAt).load(), 0).effect == Effect::Blocks) continue;
    other.blockedOn = nullptr;
    askHost(onFlag(goFlag(*sleeper), raising));
  }
  while (step.releasedChildren < running->children) {
    const Thread& child = *running->offspring[step.releasedChildren++];
    if (child.body != runMember) askHost(onFlag(goFlag(child), raising));
  }
  for (; step.starts != nullptr; step.starts = step.starts->next) {
    askHost(onFlag(goFlag(**step.starts->thread), raising));
  }
  if (step.lock == 0) return;
  Operation unlock = onFlag(std::exchange(step.lock, 0), lowering);
  unlock.action = Action::Unlock;
  askHost(unlock);
}

void switchSteps(Action action) {
  closeStep();
  openStep(action);
}

void noteInFootprint(const Location& location, bool writes) {
  // The observer is told of the operation instead, unless this access ends the thread.
  Observer* const observer = machine.observer;
  if (!location.page->isFreed(location.address)) machine.observer = nullptr;
  if (isVirtual(location.address)) {
    notePlainAccess({addressOf(&location.virtualValue), sizeof(Value), writes});
  } else {
    notePlainAccess({location.address, location.size, writes, wordAt(running->call.stackPointer)});
  }
  machine.observer = observer;
}

void writeAtOnce(LocationId id, Value read, Value written) {
  locationAt(id).store(written);
  running->drift += mix(id, written) - mix(id, read);
  for (const Thread* thread : std::span(machine.threads.data(), machine.program.threads)) {
    StepState* step = stepOf(*thread);
    if (step != nullptr && step->blockedOn != nullptr && step->blockedAt == id) step->waker = running;
  }
}

/// False if the host let a deadline pass.
bool sleepBetweenSteps(const Operation& operation, LocationId location, const Operation& awaited) {
  StepState& step = ownStep();
  step.awaited = &awaited;
  step.blockedOn = &operation;
  step.blockedAt = location;
  closeStep();
  Operation sleep = awaitingFlag(goFlag(*running), 1);
  sleep.continuesStep = false;
  if (operation.action == Action::Sleep) sleep.action = Action::Sleep, sleep.operand = operation.operand;
  const bool woken = askHost(sleep).wrote();
  step.awaited = step.blockedOn = nullptr;
  openStep(std::nullopt);
  return woken;
}

/// Lets the search pick among the variants of an access, such as whom a notification wakes.
std::uint32_t chooseVariant(const Operation& operation, LocationId location, Value read) {
  struct Variants : Operation {
    const Operation* access;
  };
  const auto transition = [](const Operation& choice, Value, std::uint32_t variant) {
    const Outcome outcome = static_cast<const Variants&>(choice).access->outcome(choice.expected, variant);
    return Outcome{.variants = outcome.variants, .cause = outcome.cause};
  };
  const Variants choice{{.kind = OpKind::Choose,
                         .continuesStep = true,
                         .action = operation.action,
                         .operand = operation.operand,
                         .expected = read,
                         .transition = transition},
                        &operation};
  running->location = location;
  const std::uint32_t variant = askHost(choice).variant;
  if (variant != 0) ownStep().began = running->epoch;
  return variant;
}

Performed accessInStep(const Operation& operation, const Operation& awaited) {
  const LocationId id = locate(operation);
  const Location& location = locationAt(id);
  for (bool waited = false;; waited = true) {
    Performed result{.read = location.load()};
    result.outcome = operation.outcome(result.read, 0);
    if (result.outcome.variants > 1) {
      noteInFootprint(location, false);
      result.variant = chooseVariant(operation, id, result.read);
      result.outcome = operation.outcome(result.read, result.variant);
    }
    noteInFootprint(location, result.wrote());
    if (result.outcome.effect == Effect::Blocks) {
      if (!sleepBetweenSteps(operation, id, awaited)) return {};
    } else if (result.outcome.cause == Cause::TimeOut && !waited) {
      switchSteps(Action::Internal);
    } else {
      if (machine.observer != nullptr) machine.observer->onOperation(operation, result);
      if (result.wrote()) writeAtOnce(id, result.read, result.outcome.written);
      ++running->events;
      return result;
    }
  }
}

// Whether a join blocks depends on the order of this step and the other thread's last. A step with no
// class may always come first, so that order need not be explored.
void joinInStep(const Operation& join) {
  const Thread& other = *machine.threads[join.operand];
  const StepState* last = stepOf(other);
  if (last != nullptr && last->ended && last->endedAt < machine.happensBefore[other.id]) return;
  if (ownStep().lock != 0) {
    accessInStep(awaitingFlag(endFlag(other), 1), join);
    return;
  }
  closeStep();
  askHost(join);
  openStep(std::nullopt);
}

void endLastStep() {
  accessInStep(onFlag(endFlag(*running), raising), {});
  ownStep().ended = true;
  ownStep().endedAt = running->epoch;
  closeStep();
}

bool spinsInStep(const Operation& operation) {
  endStep();
  running->repeat.since = kNoVisit;
  visitLoopPoint(*running, operation);
  const Repeat& repeat = running->repeat;
  return repeat.since != kNoVisit && repeat.since >= ownStep().began && repeat.sameState;
}

}  // namespace

Performed performInStep(const Operation& operation, LoopPoint loopPoint) {
  StepState& step = ownStep();
  if (operation.action == Action::SwitchContext) return switchSteps(Action::SwitchContext), Performed{};
  if (operation.kind == OpKind::Join) return joinInStep(operation), Performed{};
  if (operation.accessesMemory() || operation.kind == OpKind::Fence || operation.action == Action::Yield) {
    if (loopPoint == LoopPoint::Yes && spinsInStep(operation)) switchSteps(Action::Internal);
    if (!operation.accessesMemory()) return {};
    const Performed performed = accessInStep(operation, operation);
    if (std::exchange(step.owesSwitch, false)) switchSteps(Action::Internal);
    return performed;
  }
  if (operation.kind == OpKind::End) endLastStep();
  Operation within = operation;
  within.continuesStep = true;
  const Performed performed = askHost(within, operation.action == Action::Choice ? loopPoint : LoopPoint::No);
  if (operation.action == Action::Choice) step.began = running->epoch;
  // Such a wait makes one more operation, which lets go of its lock, and then does not sleep.
  if (operation.action == Action::Patience) step.owesSwitch = performed.variant != 0;
  return performed;
}

void beginFirstStep() {
  askHost(awaitingFlag(goFlag(*running), 1));
  openStep(std::nullopt);
}

void startAfterStep(Thread* const& thread) {
  ownStep().starts = makeInternal(DeferredStart{&thread, ownStep().starts});
}

void noteConflict(ThreadId thread, EventId event) {
  if (StepState* other = stepOf(*machine.threads[thread])) other->racedAt = std::max(other->racedAt, event);
  const StepKey own = ownStep().key;
  const OutsideTest outside;
  if (!std::exchange(machine.program.conflicted, true)) conflictsOfRun.clear();
  conflictsOfRun.insert(std::minmax(own, stepOfEvent[event]));
}

bool wasRacedSince(const Thread& thread, EventId event) {
  const StepState* step = stepOf(thread);
  return step != nullptr && step->racedAt > event;
}

const std::set<std::pair<StepKey, StepKey>>& conflictingSteps() { return conflictsOfRun; }

void uniteSteps(StepKey first, StepKey second) {
  const StepKey one = stepClasses.try_emplace(first, first).first->second;
  const StepKey other = stepClasses.try_emplace(second, second).first->second;
  for (auto& [key, lowest] : stepClasses) {
    if (lowest == std::max(one, other)) lowest = std::min(one, other);
  }
}

const Operation* awaitedBetweenSteps(const Thread& thread) {
  const StepState* step = stepOf(thread);
  return step == nullptr ? nullptr : step->awaited;
}

}  // namespace heddle
