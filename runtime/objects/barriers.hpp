// Barriers. Each is a wait queue, which the last thread to arrive empties.
//
// Lemma (ordered-arrivals): if a barrier for n is used by just n threads, each of which waits there and does
// not ask whether it was the last, then none can tell when another has arrived until all have. So each may
// wait for its turn to arrive (compare BAM: Kokologiannakis and Vafeiadis, NETYS 2021).
#pragma once

#include "runtime/machine/fiber.hpp"

namespace heddle {

enum class BarrierKind : bool { Posix, Standard };

/// True for the last of the party.
bool meet(std::uintptr_t queue, std::uint32_t party);

/// Call before an arrival, which is then the running thread's next operation unless this has made it and
/// waited. `word` is what that would update.
bool meetInTurn(Range word, std::uint32_t party, BarrierKind kind);

/// See `Program::partyOfArrival`.
std::uint32_t partyOfArrival(const Thread& thread);

}  // namespace heddle
