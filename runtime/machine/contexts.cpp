#include "runtime/machine/contexts.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <bit>

#include "runtime/arch/x86_64/dead_values/dead_values.hpp"
#include "runtime/machine/regions.hpp"
#include "runtime/memory/accesses.hpp"

namespace heddle {

std::deque<Context> contexts;

namespace {

// A context's address depends only on its name, as far as their hashes differ.
constexpr std::uintptr_t kFirstContext = 0x1000'0000'0000;
constexpr std::uintptr_t kContextSlots = 1 << 14;
constexpr std::uintptr_t kContextSlotBytes = std::uintptr_t{1} << 29;
constexpr std::size_t kMostContexts = kContextSlots / 2;

Context* contextAt(std::uintptr_t stackPointer) {
  const auto found = std::ranges::find_if(
      contexts, [&](const Context& context) { return context.stack.contains(stackPointer); });
  return found != contexts.end() ? &*found : nullptr;
}

Range mapStackFor(std::uintptr_t givenTop) {
  if (contexts.size() >= kMostContexts) refuse("the test makes more than 8192 stacks: make it smaller");
  const OutsideTest outside;
  std::uint64_t probe = mix(givenTop, 0);
  const auto topOf = [](std::uint64_t slot) {
    return kFirstContext + (slot % kContextSlots + 1) * kContextSlotBytes;
  };
  while (contextAt(topOf(probe) - 1) != nullptr) ++probe;
  const Range stack{topOf(probe) - alignUp(machine.options.stackBytes, kPageBytes), topOf(probe)};
  if (mmap(pointerTo(stack.begin), stack.size(), PROT_READ | PROT_WRITE,
           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1, 0) == MAP_FAILED) {
    lackAddressSpace("a context's stack");
  }
  return stack;
}

std::uint64_t digestOf(const CallState& call, Range stack) {
  const OutsideTest outside;
  static DeadValues analysis;
  std::uint64_t digest = call.stackPointer;
  for (std::size_t index = 0; index < call.registers.size(); ++index) {
    digest =
        mix(digest,
            analysis.isDead(call, stack.end, static_cast<SavedRegister>(index)) ? 0 : call.registers[index]);
  }
  for (std::uintptr_t word = call.stackPointer; word < stack.end; word += 8) {
    digest = mix(digest, wordAt(word) & ~byteMask(analysis.deadBytes(call, stack.end, word)));
  }
  return digest;
}

// A thread is back in an earlier state only if every context that it has run is too.
void setCall(Context& context, const CallState& call) {
  const std::uint64_t digest = call.stackPointer != 0 ? digestOf(call, context.stack) : 0;
  running->heapDrift += static_cast<std::uint32_t>(digest - context.digest);
  setJournaled(&context.digest, digest);
  setJournaled(&context.call.stackPointer, call.stackPointer);
  for (std::size_t index = 0; index < call.registers.size(); ++index) {
    setJournaled(&context.call.registers[index], call.registers[index]);
  }
}

/// A use of the context counts as a write of the test's memory, which shows a race or a stack that was freed.
void noteUse(const Context& context) {
  if (context.givenTop == 0 || running->quiet != 0) return;
  notePlainAccess({context.givenTop - 1, 1, true, wordAt(running->call.stackPointer)});
}

}  // namespace

Context& makeContext(std::uintptr_t givenTop) {
  const auto known = std::ranges::find(contexts, givenTop, &Context::givenTop);
  Context& context =
      known != contexts.end() ? *known : contexts.emplace_back(Context{mapStackFor(givenTop), givenTop});
  noteUse(context);
  return context;
}

Range ownStackOf(const Thread& thread) {
  const auto own = std::ranges::find_if(
      contexts, [&](const Context& context) { return thread.region.contains(context.stack.begin); });
  return own != contexts.end() ? own->stack : thread.stack;
}

void suspendAt(Context& context, const CallState& call) {
  femode_t mode{};
  fegetmode(&mode);
  setStateWord(&context.floatingPoint, std::bit_cast<std::uint64_t>(mode));
  setCall(context, call);
}

CallState switchStacks(std::uintptr_t stackPointer, Departure departure) {
  Thread& self = *running;
  if (self.stack.contains(stackPointer)) return {};
  if (!self.stack.contains(self.call.stackPointer)) refuseUnknownStack();
  if (machine.options.switchesExplicitly)
    refuse("a switch of stacks is not modelled under --switch-at explicit: leave that out");
  Context* target = contextAt(stackPointer);
  if (target != nullptr) noteUse(*target);
  if (target == nullptr || !target->isSuspended()) {
    fail(ViolationKind::Misuse, "switches to a context that is running, has ended, or was never made");
  }
  Context* own = contextAt(self.call.stackPointer);
  if (own == nullptr) own = &contexts.emplace_back(Context{self.stack});
  noteUse(*own);
  if (departure == Departure::Suspends) suspendAt(*own, self.call);
  const CallState call = target->call;
  setCall(*target, {});
  fesetmode(&target->floatingPoint);
  setJournaled(&self.stack.begin, target->stack.begin);
  setJournaled(&self.stack.end, target->stack.end);
  return call;
}

void refuseUnknownStack() {
  refuse(
      "a thread runs on a stack that it switched to in a way that is not modelled: "
      "use ucontext or Boost.Context, and make each context inside the test");
}

}  // namespace heddle
