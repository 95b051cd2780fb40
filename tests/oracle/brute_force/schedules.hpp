// Cheapest schedules, as shortest paths through a state space that switches `AtSwitchPoints`.
#pragma once

#include <map>

#include "tests/oracle/brute_force/state_space.hpp"

namespace oracle {

/// What a plain schedule does without, as bits. The least welcome is the highest.
enum Oddity : unsigned { kTimeOuts = 1, kSpuriousEvents = 2, kStaleReads = 4, kAllOddities = 7 };

/// The lower the better.
struct ScriptLength {
  unsigned oddities = 0;
  std::uint32_t turns = 0;
  std::uint32_t staleReads = 0;

  auto operator<=>(const ScriptLength&) const = default;
};

/// With as few kinds of oddity as can be. Under `Memory::Sc` a schedule is an interleaving. Otherwise it may
/// also read and store out of order.
std::map<Fault, ScriptLength> shortestScripts(const StateSpace& space, Memory memory);

/// What the schedules show that switch away from a runnable thread at most `bound` times.
Behaviour withinPreemptions(const StateSpace& space, Memory memory, std::uint32_t bound);

}  // namespace oracle
