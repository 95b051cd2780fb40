#include "runtime/memory/paired_counts.hpp"

#include <bit>

#include "runtime/loops/visits.hpp"
#include "runtime/machine/checkpoints.hpp"
#include "runtime/memory/locations.hpp"

namespace heddle {
namespace {

/// One thread's.
struct Pairs {
  std::uint16_t open;
  std::uint16_t thread;
  EventId epoch;  ///< Of its latest half of one; 0 if there has been none.
};
static_assert(ClockNode::kMaxThreads - 1 <= UINT16_MAX);

}  // namespace

std::optional<Performed> performIfPaired(Split& count, const Operation& operation) {
  const std::optional<std::size_t> place = count.placeOfRunning();
  if (!place || !operation.adds || operation.fresh) return std::nullopt;
  auto pairs = std::bit_cast<Pairs>(count.pairs[*place]);
  const Performed onTwo{.read = 2, .outcome = operation.outcome(2, 0)};
  const bool opens = onTwo.outcome.written == 3 && discardsResultOf(operation);
  const bool closes = onTwo.outcome.written == 1 && pairs.open != 0 && onlyTestsForOne(*running);
  if (!opens && !closes) return std::nullopt;
  if (count.isObserved != 0 || !isHeldCount(locationAt(locate(operation)).load()))
    breakPremise(Pruning::PairedCounts);
  noteUseOfSplit(count, operation);
  pairs = {static_cast<std::uint16_t>(pairs.open + (opens ? 1 : -1)), static_cast<std::uint16_t>(running->id),
           running->epoch};
  setJournaled(&count.pairs[*place], std::bit_cast<std::uint64_t>(pairs));
  return onTwo;
}

// Updates read from one another in modification order, so one can't come before another in its causal past.
void requireOrderWithPairs(Split& count, const Operation& operation, const Performed& performed) {
  if (operation.adds && isHeldCount(performed.read) && isHeldCount(performed.outcome.written) &&
      (performed.read == 1 ? discardsResultOf(operation) : onlyTestsForOne(*running)))
    return;
  const bool endsChain = operation.kind == OpKind::Update && performed.wrote();
  const VectorClock past = endsChain ? VectorClock(machine.causalPast) : machine.happensBefore;
  for (const std::uint64_t word : count.pairs) {
    const auto pairs = std::bit_cast<Pairs>(word);
    if (pairs.open != 0 || (pairs.epoch != 0 && pairs.epoch >= past[pairs.thread]))
      breakPremise(Pruning::PairedCounts);
  }
  setJournaled(&count.isObserved, 1);
}

}  // namespace heddle
