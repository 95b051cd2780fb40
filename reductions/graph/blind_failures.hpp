// Lets a compare-exchange that ignores the value it finds fail in one way, where it could in many.
//
// Such an exchange is *blind*. An update is *alike* to the write that it reads, if the exchange would fail on
// both. Of a run of alike writes it reads only the oldest that it can see, and it counts as added maximally
// if that run reaches the newest write.
//
// Lemma (blind-failures): under RC11, move a blind failure from an update back to its alike source. Its
// thread goes on as before, and porf and happens-before lose edges, so coherence and each race remain. The
// new from-read edge is in psc only if the failure is seq_cst or follows a seq_cst fence, which is ruled out.
// The executions that allow no such move are closed under prefixes, and a new write either leaves the maximal
// choice as it was or becomes it. That is all TruSt needs in order to run each of them once.
#pragma once

#include <algorithm>

#include "reductions/graph/graph.hpp"

namespace heddle {

/// All but that its thread has to ignore the value.
inline bool mayBeBlind(const Graph& graph, ThreadId thread, const Operation& operation) {
  if (operation.action != Action::CompareExchange || operation.failureOrder == Order::SeqCst ||
      operation.fresh || operation.blocking)
    return false;
  const Clock before = graph.happensBefore(graph.last(thread));
  return std::ranges::none_of(graph.seqCstEvents(), [&](EventId id) {
    return graph[id].kind == OpKind::Fence && graph.contains(before, id);
  });
}

}  // namespace heddle
