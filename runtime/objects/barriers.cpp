#include "runtime/objects/barriers.hpp"

#include "runtime/loops/visits.hpp"
#include "runtime/memory/split_locations.hpp"
#include "runtime/objects/wait_queues.hpp"

namespace heddle {
namespace {

/// Above the party in `Operation::expected`.
constexpr int kTurnShift = 32;

Outcome arriving(const Operation& operation, Value read, std::uint32_t /*variant*/) {
  const std::size_t waiting = waitersIn(read).size();
  if (operation.blocking && waiting != operation.expected >> kTurnShift) return {.effect = Effect::Blocks};
  const bool isLast = waiting + 1 >= static_cast<std::uint32_t>(operation.expected);
  return {.written = isLast ? 0 : withWaiter(read, *pointerTo<Thread>(operation.operand)),
          .effect = Effect::Writes};
}

bool arriveAndWait(std::uintptr_t queue, std::uint32_t party, std::optional<std::size_t> turn) {
  const Performed arrival = perform({.kind = OpKind::Update,
                                     .order = Order::AcqRel,
                                     .blocking = turn.has_value(),
                                     .fresh = true,
                                     .action = Action::Wait,
                                     .size = 4,
                                     .address = queue,
                                     .operand = addressOf(running),
                                     .expected = turn.value_or(0) << kTurnShift | party,
                                     .transition = arriving});
  ++running->progress;
  if (arrival.outcome.written != 0) {
    forgetResults();
    sleepUntilWoken(queue, false, Order::Acquire);
    return false;
  }
  for (Thread* waiter : waitersIn(arrival.read)) wake(*waiter, queue, Order::Release);
  return true;
}

}  // namespace

bool meet(std::uintptr_t queue, std::uint32_t party) { return arriveAndWait(queue, party, std::nullopt); }

// The access comes before the wait for its turn, so that the barrier's end races with one that never has it.
bool meetInTurn(Range word, std::uint32_t party, BarrierKind kind) {
  running->arrival = {running->events, party};
  Split* barrier = findSplit(word.begin, word.size());
  if (barrier == nullptr || barrier->pruning != Pruning::OrderedArrivals || running->quiet != 0 || inRule())
    return false;
  const Operation access{
      .kind = OpKind::Update, .size = static_cast<std::uint32_t>(word.size()), .address = word.begin};
  const std::optional<std::size_t> turn = barrier->placeOfRunning();
  // The set-up may have arrived at a standard one, whose word counts those that are awaited.
  const bool fits =
      kind == BarrierKind::Posix ? discardsResultOf(access) : *pointerTo<std::uint32_t>(word.begin) == party;
  if (!fits || !turn || barrier->address != word.begin || party != barrier->threads.size() ||
      running->isInterruptible)
    breakPremise(Pruning::OrderedArrivals);
  noteUseOfSplit(*barrier, access);
  arriveAndWait(word.begin | kVirtualBit, party, turn);
  // Only POSIX lets a thread destroy a barrier that the others have yet to leave.
  if (kind == BarrierKind::Standard) noteWriteWithoutEvent(access);
  return true;
}

std::uint32_t partyOfArrival(const Thread& thread) {
  const bool isNext = thread.arrival.party != 0 && thread.arrival.events == thread.events;
  return isNext && (thread.pending->action != Action::Wait || discardsResult(thread)) ? thread.arrival.party
                                                                                      : 0;
}

}  // namespace heddle
