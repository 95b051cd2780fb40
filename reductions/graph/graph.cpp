#include "reductions/graph/graph.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace heddle {

void Graph::lengthen() {
  events_.reserve(events_.capacity() * 2);
  operands_.reserve(events_.capacity());
  clocks_.reserve(events_.capacity() * kRows * width_);
}

// The last widening makes room for the sparse part.
void Graph::widen() {
  static_assert(sizeof(SparseClock) == 4 * sizeof(EventId));
  const std::uint32_t narrow = std::exchange(width_, width_ + 4);
  clocks_.reserve(events_.capacity() * kRows * width_);
  for (std::size_t index = std::size_t{size_ + 1} * kRows; index-- > 0;) {
    std::memmove(mutableRow(index), clocks_.data() + index * narrow, narrow * sizeof(EventId));
    std::fill_n(mutableRow(index) + narrow, width_ - narrow, 0);
  }
  if (isSparse()) nodesUpTo_.assign(size_ + 1, 0);
}

void Graph::spellClock(EventId* to, Clock from) const {
  for (ThreadId thread = 0; thread < threads(); ++thread) to[thread] = from[thread];
}

[[gnu::noinline]] void Graph::makeRoomFor(OpKind kind) {
  if (size_ + 1 == events_.capacity()) lengthen();
  if (kind != OpKind::Spawn) return;
  if (threads() == last_.size()) last_.push_back(0);
  if (threads() == width_ && !isSparse()) widen();
  last_[threads()] = size_ + 1;
}

// Locals hold what is read, since the compiler takes each store of a byte to change any member.
void Graph::add(const Pending& pending, const Decision& decision, const Outcome& outcome) {
  const Operation& operation = *pending.operation;
  const OpKind kind = operation.kind;
  if (size_ + 1 == events_.capacity() || kind == OpKind::Spawn) [[unlikely]]
    makeRoomFor(kind);

  const EventId id = ++size_;
  Event* const events = events_.data();
  Event& event = events[id];
  const EventId previous = std::exchange(last_[decision.thread], id);
  const bool writes = outcome.effect == Effect::Writes;
  const Order order = kind == OpKind::Update && !writes ? operation.failureOrder : operation.order;
  const Action action = operation.action;
  const Cause cause = outcome.cause;
  const Instruction instruction = outcome.instruction;
  event.highestStamp = std::max(events[id - 1].highestStamp, decision.stamp);
  event.threads = events[id - 1].threads + (kind == OpKind::Spawn ? 1 : 0);
  event.releaseFence = kind == OpKind::Start ? 0 : events[previous].releaseFence;
  event.location = pending.location;
  event.previous = previous;
  event.source = kind == OpKind::Join ? last_[operation.operand] : pending.follows;
  event.releasedRow = event.earlierReader = event.rank = 0;
  event.decision.assign(decision);
  event.kind = kind;
  event.order = order;
  event.cause = cause;
  event.action = action;
  event.instruction = instruction;
  event.reads = kind == OpKind::Load || kind == OpKind::Update;
  event.writes = writes;
  event.notMoMaximal = false;

  if (event.isSeqCst()) seqCst_.push_back(id);
  if (cause != Cause::Ordinary || event.defers()) [[unlikely]] {
    spurious_ += cause == Cause::Spurious ? 1 : 0;
    stalls_ += cause == Cause::Stall ? 1 : 0;
    if (event.defers()) deferrals_.push_back(id);
  }
  if (kind <= OpKind::Update) link(event, id, outcome.written, operation.expected);
  if (kind == OpKind::End) ended_.push(event.thread());
  isSparse() ? synchroniseSparsely(event, id) : synchronise(event, id);
}

[[gnu::noinline]] void Graph::synchroniseSparsely(Event& event, EventId id) {
  tries_.truncate(nodesUpTo_[id - 1]);
  synchronise(event, id);
  nodesUpTo_.resize(id);
  nodesUpTo_.push_back(tries_.size());
}

void Graph::followStandstill(std::span<const EventId> earlier) {
  for (const EventId id : earlier) joinClock(mutableRow(std::size_t{size_} * kRows), porf(id));
  if (isSparse()) nodesUpTo_[size_] = tries_.size();
  standstills_.push_back(size_);
}

[[gnu::always_inline]] inline void Graph::link(Event& event, EventId id, Value written, Value expected) {
  std::vector<Write>& writes = locations_[event.location];
  const std::uint32_t at = event.decision.source;
  std::uint32_t reached = at;
  if (event.failsBlindly()) [[unlikely]] {
    hasBlindFailures_ = true;
    operands_[id] = expected;
    reached = lastAlike(event.location, at, expected);
  }
  if (reached + 1 < writes.size()) {
    event.notMoMaximal = true;
    backEdges_.push_back({id, writes[at + 1].event});
  }
  if (event.reads) {
    event.source = writes[at].event;
    event.earlierReader = writes[at].latestReader;
    writes[at].latestReader = id;
  }
  if (!event.writes) return;
  allWrites_.push_back(id);
  operands_[id] = written;
  if (event.instruction == Instruction::Load) ++updatesThatLoad_;
  event.rank = at + 1;
  if (!event.notMoMaximal) {
    writes.push_back({id, 0, written});
    return;
  }
  writes.insert(writes.begin() + at + 1, {id, 0, written});
  for (std::uint32_t rank = at + 2; rank < writes.size(); ++rank) events_[writes[rank].event].rank = rank;
}

// Release sequences are those of C++20: a head, and the read-modify-writes that follow it.
[[gnu::always_inline]] inline void Graph::synchronise(Event& event, EventId id) {
  const std::size_t width = width_;
  EventId* porfClock = mutableRow(std::size_t{id} * kRows);
  EventId* happensBeforeClock = porfClock + width;
  const EventId* bothBefore = porf(event.previous).words();
  for (std::size_t done = 0; done < 2 * width; done += 8)
    __builtin_memcpy(porfClock + done, bothBefore + done, 8 * sizeof(EventId));
  if (event.thread() < Clock::kDenseThreads) [[likely]] {
    porfClock[event.thread()] = happensBeforeClock[event.thread()] = id;
  } else {
    for (EventId* clock : {porfClock, happensBeforeClock})
      tries_.advance(sparsePart(clock), event.thread(), id);
  }

  std::uint32_t inherited = 0;
  if (event.source != 0) {
    if (!contains(Clock(porfClock), event.source)) joinClock(porfClock, porf(event.source));
    inherited = events_[event.source].releasedRow;
    if (event.kind == OpKind::Join) {
      joinClock(happensBeforeClock, happensBefore(event.source));
    } else if (inherited != 0 && acquires(event.order)) {
      joinClock(happensBeforeClock, row(inherited));
    }
  }
  if (event.kind == OpKind::Fence) {
    if (acquires(event.order)) acquireEarlierReads(id);
    if (releases(event.order)) event.releaseFence = id;
  }
  if (!event.writes) return;

  const EventId head = releases(event.order) ? id : event.releaseFence;
  const std::uint32_t own = head == 0 ? 0 : head * kRows + 1;
  if (own == 0 || inherited == 0) {
    event.releasedRow = own | inherited;
  } else if (head == id && acquires(event.order)) {
    event.releasedRow = own;
  } else {
    event.releasedRow = id * kRows + 2;
    copyClock(mutableRow(event.releasedRow), row(own));
    joinClock(mutableRow(event.releasedRow), row(inherited));
  }
}

[[gnu::noinline]] void Graph::acquireEarlierReads(EventId fence) {
  EventId* clock = mutableRow(std::size_t{fence} * kRows + 1);
  for (const Event* event = &events_[events_[fence].previous]; event->kind != OpKind::Start;
       event = &events_[event->previous]) {
    if (event->kind == OpKind::Fence && acquires(event->order)) return;
    if (event->reads && events_[event->source].releasedRow != 0) {
      joinClock(clock, row(events_[event->source].releasedRow));
    }
  }
}

void Graph::removeLast() {
  undoOverwritesAfter(size_ - 1);
  const Event& event = events_[size_--];
  last_[event.thread()] = event.previous;
  if (event.isSeqCst()) seqCst_.pop_back();
  if (event.cause != Cause::Ordinary || event.defers()) [[unlikely]] {
    spurious_ -= event.cause == Cause::Spurious ? 1 : 0;
    stalls_ -= event.cause == Cause::Stall ? 1 : 0;
    if (event.defers()) deferrals_.pop_back();
  }
  if (!standstills_.empty() && standstills_.back() > size_) standstills_.pop_back();
  if (!event.reads && !event.writes) {
    if (event.kind == OpKind::End) ended_.pop(event.thread());
    return;
  }

  std::vector<Write>& writes = locations_[event.location];
  if (event.reads) writes[event.decision.source].latestReader = event.earlierReader;
  if (event.notMoMaximal) backEdges_.pop_back();
  if (!event.writes) return;
  allWrites_.pop_back();
  if (event.instruction == Instruction::Load) --updatesThatLoad_;
  for (std::uint32_t rank = event.rank; rank + 1 < writes.size(); ++rank) {
    writes[rank] = writes[rank + 1];
    events_[writes[rank].event].rank = rank;
  }
  writes.pop_back();
}

void Graph::undoOverwritesAfter(EventId size) {
  for (; !overwrites_.empty() && overwrites_.back().size > size; overwrites_.pop_back()) {
    locations_[overwrites_.back().location].back().value = overwrites_.back().previous;
  }
}

[[gnu::flatten]] void Graph::truncate(EventId size) {
  while (size_ > size) removeLast();
  for (; !overwrites_.empty() && overwrites_.back().size == size; overwrites_.pop_back()) {
    locations_[overwrites_.back().location].back().value = overwrites_.back().previous;
  }
}

EventId Graph::horizon(EventId from) const {
  for (auto edge = backEdges_.rbegin(); edge != backEdges_.rend() && edge->from >= from; ++edge) {
    from = std::min(from, edge->to);
  }
  return from;
}

}  // namespace heddle
