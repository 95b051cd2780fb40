// Keeps history out of the stack, for the sake of fingerprints, and of telling that only time has passed.
//
// A local that is not yet initialised holds whatever an earlier call left there, and counts as live if its
// address is taken. Heddle's own calls leave the numbers of events, with which no state would ever recur.
// What an earlier execution has left would make the clock depend on that execution.
#pragma once

#include <algorithm>

#include "runtime/arch/x86_64/stack_scrub.hpp"
#include "runtime/machine/machine.hpp"

namespace heddle {

/// How deep Heddle's own calls go below a hook, as a rule. Deeper ones only cost states.
inline constexpr std::uintptr_t kScrubbedBytes = 512;

inline bool scrubsStacks() {
  return machine.findsLoopsByStates || (machine.hasReadClock && !machine.time.frozen);
}

/// Call at the end of a hook, from a function that has only passed its arguments on.
[[gnu::always_inline]] inline void scrubStack() {
  if (!scrubsStacks()) [[likely]]
    return;
  Thread& self = *running;
  const std::uintptr_t frame = addressOf(__builtin_frame_address(0));
  if (!self.stack.contains(frame) || !self.stack.contains(self.deepestFrame)) return;
  const std::uintptr_t deepest = std::min(frame, std::exchange(self.deepestFrame, frame));
  zeroStackDownTo(std::max(deepest - kScrubbedBytes, self.stack.begin + kPageBytes));
}

template <typename Work>
HEDDLE_SPANS_SWITCH [[gnu::noinline]] auto callApart(Work work) {
  return work();
}

/// For work that would leave its results in the hook's own frame.
template <typename Work>
[[gnu::always_inline]] inline auto scrubbed(Work work) {
  if (!scrubsStacks()) [[likely]]
    return work();
  const auto result = callApart(work);
  scrubStack();
  return result;
}

}  // namespace heddle
