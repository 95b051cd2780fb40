#include "runtime/loops/endless_steps.hpp"

#include "runtime/arch/x86_64/interrupted.hpp"
#include "runtime/machine/fiber.hpp"
#include "runtime/machine/modules.hpp"
#include "runtime/objects/clock.hpp"

namespace heddle {
namespace {

/// A library call may make progress that no hook sees, so one iteration proves nothing.
constexpr std::uint64_t kWatchedAccesses = 100'000;
constexpr std::size_t kMaxWatchedStackBytes = 4096;
constexpr std::uint64_t kAccessesBeforeGivingWay = 10'000'000;
/// A step that works through a large heap is likely to end, and may make so many more for each of its bytes.
constexpr std::uint64_t kAccessesPerHeapByte = 4;
constexpr std::uint64_t kMostAccessesBeforeGivingWay = 100'000'000;

bool hasRunTooLong(const Thread& thread) {
  const std::uint64_t heapBytes = replaysFormatOne() ? 0 : thread.heapTop - thread.heap.begin;
  return machine.plainAccesses - machine.accessesBeforeStep >=
         std::clamp(kAccessesPerHeapByte * heapBytes, kAccessesBeforeGivingWay, kMostAccessesBeforeGivingWay);
}

bool mayPause() {
  return machine.options.explored && !machine.cooperative && running->quiet == 0 && !inRule();
}

void pauseHere(Action action) { perform({.kind = OpKind::Pause, .action = action}, LoopPoint::Yes); }

/// The second pause finds the thread as the first did, which marks it as spinning. A signal's handler that
/// runs at the first may have ended the loop.
void spinHere() {
  const std::uint32_t progress = running->progress;
  pauseHere(Action::Internal);
  if (running->progress == progress) pauseHere(Action::Internal);
}

/// Looks like a loop that goes on changing, which the search follows only when no other thread can run.
void giveWay(Thread& thread) {
  thread.gaveWay = true;
  pauseHere(Action::Yield);
  ++thread.progress;
  thread.inEndlessStep = true;
  pauseHere(Action::Yield);
  thread.inEndlessStep = false;
}

std::uint64_t hashOfState(const Thread& thread, std::size_t stackBytes) {
  std::uint64_t hash = thread.progress + thread.heapDrift;
  for (const std::uint64_t value : thread.call.registers) hash = mix(hash, value);
  const std::uintptr_t end = std::min(thread.stack.end, thread.call.stackPointer + stackBytes);
  for (std::uintptr_t word = thread.call.stackPointer; word < end; word += 8)
    hash = hash * 8191 + wordAt(word);
  return hash;
}

[[gnu::force_align_arg_pointer, noreturn]] void spinForEver() {
  for (;;) spinHere();
}

}  // namespace

void watchLongStep(const MemoryAccess& access) {
  static std::uintptr_t place = 0;
  static std::uint64_t state = 0;
  static std::uint64_t wholeState = 0;  // With the rest of the stack, where a local may change with no hook.
  Thread& self = *running;
  const std::uint64_t watched = machine.plainAccesses - machine.watchFrom;
  const auto lookLater = [] { machine.watchFrom = machine.plainAccesses + kAccessesBeforeWatch; };
  // Only the hooks for single reads and writes save the caller's registers.
  const bool isSaved =
      self.stack.contains(self.call.stackPointer) && wordAt(self.call.stackPointer) == access.pc;
  const bool writesFar = access.writes && access.address - self.call.stackPointer >= kMaxWatchedStackBytes;
  // A rule must not see the middle of a step.
  if (hasRunTooLong(self) && isSaved && mayPause() && !self.gaveWay && !machine.solo &&
      machine.program.rules == nullptr) {
    return giveWay(self);
  }
  if (!mayPause() || writesFar || watched > 2 * kWatchedAccesses) return lookLater();
  if (watched == 0) place = 0;
  if (!isSaved || (place != 0 && access.pc != place)) return;
  if (place == 0) {
    place = access.pc;
    state = hashOfState(self, kMaxWatchedStackBytes);
    wholeState = hashOfState(self, self.stack.size());
  } else if (hashOfState(self, kMaxWatchedStackBytes) != state) {
    lookLater();
  } else if (watched >= kWatchedAccesses) {
    if (hashOfState(self, self.stack.size()) != wholeState) return lookLater();
    spinHere();
  }
}

void leaveEmptyLoop(ucontext_t& interrupted) {
  static std::uintptr_t lastLoop = 0;
  static std::array<std::uint64_t, 2> lastCounts{};
  if (!mayPause() || !running->stack.contains(stackPointerOf(interrupted)) ||
      modules.isSystem(pcOf(interrupted)))
    return;
  const std::uintptr_t loop = [&] {
    const OutsideTest outside;
    return emptyLoopAt(pcOf(interrupted));
  }();
  // Such a loop ends at once or never.
  const std::array counts{machine.stepsTaken + machine.soloSteps, machine.plainAccesses};
  const bool isStuck = loop != 0 && loop == lastLoop && counts == lastCounts;
  lastLoop = loop;
  lastCounts = counts;
  if (!isStuck) return;

  running->call = divertToCall(interrupted, loop, spinForEver);
}

}  // namespace heddle
