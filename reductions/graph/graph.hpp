// An execution graph that grows and shrinks at its end, so that it always mirrors the running program.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "reductions/graph/clock_tries.hpp"
#include "reductions/graph/ended_threads.hpp"
#include "reductions/graph/growing_array.hpp"
#include "reductions/graph/plan.hpp"
#include "runtime/vocabulary/operation.hpp"

namespace heddle {

/// A thread's next operation, which is not yet in the graph.
struct Pending {
  ThreadId thread = 0;
  LocationId location = 0;
  const Operation* operation = nullptr;
  EventId follows = 0;  ///< For a `Start`: an event that causally precedes it, without happens-before.
  std::uint32_t oldestSource = 0;  ///< It takes no write of a lower rank, whatever the model allows.
  bool isBlind = false;            ///< See blind_failures.hpp.
};

struct Event {
  Decision decision;
  OpKind kind = OpKind::Start;
  Order order = Order::Relaxed;
  Cause cause = Cause::Ordinary;
  Action action = Action::Atomic;
  Instruction instruction = Instruction::Locked;
  bool reads = false;
  bool writes = false;
  bool notMoMaximal = false;  ///< When it was added, its location had a later write that is not alike.
  LocationId location = 0;
  EventId previous = 0;  ///< In program order. For a `Start`, the `Spawn`.
  EventId source = 0;    ///< The write that it reads, or the `End` that it joins.
  EventId earlierReader = 0;
  std::uint32_t rank = 0;          ///< Of a write, in modification order.
  std::uint32_t highestStamp = 0;  ///< Up to and including this event.
  ThreadId threads = 1;            ///< How many exist after this event.
  EventId releaseFence = 0;        ///< The thread's latest.
  std::uint32_t releasedRow = 0;   ///< The clock that an acquiring reader gains; 0 if none.

  [[nodiscard]] ThreadId thread() const { return decision.thread; }
  [[nodiscard]] bool updates() const { return reads && writes; }
  /// A reading of the clock has its place in the order of seq_cst operations, but synchronises with nothing.
  [[nodiscard]] bool isSeqCst() const { return order == Order::SeqCst || action == Action::ReadClock; }
  /// No revisit will change or delete it.
  [[nodiscard]] bool isFinal() const {
    return notMoMaximal || cause == Cause::Spurious || (decision.flags & Decision::kPinned) != 0;
  }
  [[nodiscard]] bool defers() const { return (decision.flags & Decision::kDeferral) != 0; }
  [[nodiscard]] bool failsBlindly() const { return (decision.flags & Decision::kFailsBlindly) != 0; }
};

struct Write {
  EventId event = 0;
  EventId latestReader = 0;  ///< The others follow by `Event::earlierReader`.
  Value value = 0;
};

using Clock = VectorClock;

/// Events are numbered from 1 in the order in which they ran, which respects program order and
/// reads-from. Event 0 stands for every initial value and lies in every clock.
class Graph {
 public:
  [[nodiscard]] EventId size() const { return size_; }
  [[nodiscard]] const Event& operator[](EventId id) const { return events_[id]; }
  [[nodiscard]] ThreadId threads() const { return events_[size_].threads; }
  /// The thread's latest event, or its `Spawn`.
  [[nodiscard]] EventId last(ThreadId thread) const { return last_[thread]; }
  [[nodiscard]] const EndedThreads& endedThreads() const { return ended_; }
  /// In modification order, the initial value first.
  [[nodiscard]] std::span<const Write> writes(LocationId location) const { return locations_[location]; }
  [[nodiscard]] std::uint32_t newest(LocationId location) const {
    return static_cast<std::uint32_t>(locations_[location].size() - 1);
  }
  /// Whether a blind exchange that expects this can't tell the write at `rank` from the one before. A plain
  /// write over that of `rank` comes after any exchange that could read both, and so changes nothing.
  [[nodiscard]] bool isAlike(LocationId location, std::uint32_t rank, Value expected) const {
    const std::vector<Write>& writes = locations_[location];
    return rank < writes.size() && events_[writes[rank].event].reads &&
           operands_[writes[rank].event] != expected && writes[rank - 1].value != expected;
  }
  /// The end of the run of such writes that follows `rank`.
  [[nodiscard]] std::uint32_t lastAlike(LocationId location, std::uint32_t rank, Value expected) const {
    while (isAlike(location, rank + 1, expected)) ++rank;
    return rank;
  }
  /// The rank of the newest write that an access is, reads, or can't tell from its source.
  [[nodiscard]] std::uint32_t reach(EventId id) const {
    const Event& event = events_[id];
    const std::uint32_t own = (event.writes ? event : events_[event.source]).rank;
    return event.failsBlindly() ? lastAlike(event.location, own, operands_[id]) : own;
  }
  /// By an event that `failsBlindly`.
  [[nodiscard]] Value expected(EventId id) const { return operands_[id]; }
  /// One more than the highest that is known.
  [[nodiscard]] LocationId locations() const { return static_cast<LocationId>(locations_.size()); }
  [[nodiscard]] std::span<const EventId> allWrites() const { return allWrites_; }
  [[nodiscard]] std::span<const EventId> seqCstEvents() const { return seqCst_; }
  [[nodiscard]] std::span<const EventId> deferrals() const { return deferrals_; }
  [[nodiscard]] std::uint32_t spuriousEvents() const { return spurious_; }
  [[nodiscard]] std::uint32_t stalls() const { return stalls_; }
  [[nodiscard]] bool hasUpdatesThatLoad() const { return updatesThatLoad_ != 0; }
  /// In any execution so far.
  [[nodiscard]] bool hasBlindFailures() const { return hasBlindFailures_; }
  /// The time-outs that have waited until nothing else could run.
  [[nodiscard]] std::span<const EventId> standstills() const { return standstills_; }

  /// The event and all that precede it in program order and reads-from.
  [[nodiscard]] Clock porf(EventId id) const { return row(id * kRows); }
  /// The event and all that happen before it, by the orders written in the source.
  [[nodiscard]] Clock happensBefore(EventId id) const { return row(id * kRows + 1); }
  /// What an acquiring reader of the write comes to know.
  [[nodiscard]] Clock released(EventId id) const { return row(events_[id].releasedRow); }
  [[nodiscard]] bool contains(Clock clock, EventId id) const { return id <= clock[events_[id].thread()]; }
  /// Words in a clock; a multiple of four.
  [[nodiscard]] std::uint32_t width() const { return width_; }
  void copyClock(EventId* to, Clock from) const;
  /// The result holds until an event is added or removed.
  void joinClock(EventId* into, Clock from) const;
  /// Writes an entry for each thread.
  void spellClock(EventId* to, Clock from) const;

  /// No path of program order, reads-from, modification order and from-read edges that starts at or after
  /// `from` reaches an event before the one returned, unless by a blind failure, which is in no axiom's
  /// cycle.
  [[nodiscard]] EventId horizon(EventId from) const;

  /// Makes `location` known, and notes what memory holds there. A plain write is ordered by happens-before
  /// with every atomic access, or it is a race, so all that it changes is the value of the newest write.
  void observe(LocationId location, Value inMemory) {
    if (location >= locations_.size()) locations_.resize(location + 1, std::vector<Write>(1));
    Write& newest = locations_[location].back();
    if (newest.value == inMemory) return;
    overwrites_.push_back({size_, location, newest.value});
    newest.value = inMemory;
  }

  void add(const Pending& pending, const Decision& decision, const Outcome& outcome);
  /// Makes the last event one of `standstills`, which causally follows these.
  void followStandstill(std::span<const EventId> earlier);
  /// Undoes `add`.
  void removeLast();
  /// Undoes everything since the graph first had `size` events.
  void truncate(EventId size);

 private:
  static constexpr std::uint32_t kRows = 3;  // causal, happens-before, released
  static constexpr std::size_t kFirstCapacity = 64;

  struct Overwrite {
    EventId size;
    LocationId location;
    Value previous;
  };
  struct BackEdge {
    EventId from;
    EventId to;
  };

  [[nodiscard]] Clock row(std::size_t index) const { return Clock(clocks_.data() + index * width_); }
  EventId* mutableRow(std::size_t index) { return clocks_.data() + index * width_; }
  [[nodiscard]] bool isSparse() const { return width_ > Clock::kDenseThreads; }
  static SparseClock& sparsePart(EventId* clock) {
    return *reinterpret_cast<SparseClock*>(clock + Clock::kDenseThreads);
  }
  void lengthen();
  void widen();
  void makeRoomFor(OpKind kind);
  void link(Event& event, EventId id, Value written, Value expected);
  void synchronise(Event& event, EventId id);
  void synchroniseSparsely(Event& event, EventId id);
  void acquireEarlierReads(EventId fence);
  void undoOverwritesAfter(EventId size);

  EventId size_ = 0;
  std::uint32_t width_ = 4;
  std::uint32_t spurious_ = 0;
  std::uint32_t stalls_ = 0;
  std::uint32_t updatesThatLoad_ = 0;
  bool hasBlindFailures_ = false;
  GrowingArray<Event> events_{kFirstCapacity};
  GrowingArray<EventId> clocks_{kFirstCapacity * kRows * width_};
  /// By event: what it has written, or what a blind failure expected.
  GrowingArray<Value> operands_{kFirstCapacity};
  std::vector<EventId> last_{0};
  std::vector<std::vector<Write>> locations_;
  std::vector<EventId> allWrites_;
  std::vector<EventId> seqCst_;
  std::vector<EventId> deferrals_;
  std::vector<EventId> standstills_;
  std::vector<Overwrite> overwrites_;
  std::vector<BackEdge> backEdges_;
  EndedThreads ended_;
  mutable ClockTries tries_;
  /// By event, once clocks are sparse: how many nodes it and those before it own.
  std::vector<std::uint32_t> nodesUpTo_;
};

inline void Graph::copyClock(EventId* to, Clock from) const {
  using Lanes [[gnu::vector_size(16), gnu::aligned(4), gnu::may_alias]] = EventId;
  for (std::uint32_t i = 0, width = width_; i < width; i += 4) {
    *reinterpret_cast<Lanes*>(to + i) = *reinterpret_cast<const Lanes*>(from.words() + i);
  }
}

inline void Graph::joinClock(EventId* into, Clock from) const {
  using Lanes [[gnu::vector_size(16), gnu::aligned(4), gnu::may_alias]] = EventId;
  std::uint32_t width = width_;
  if (isSparse()) [[unlikely]] {
    tries_.join(sparsePart(into), from.sparse());
    width = Clock::kDenseThreads;
  }
  for (std::uint32_t i = 0; i < width; i += 4) {
    const Lanes ours = *reinterpret_cast<const Lanes*>(into + i);
    const Lanes theirs = *reinterpret_cast<const Lanes*>(from.words() + i);
    *reinterpret_cast<Lanes*>(into + i) = ours > theirs ? ours : theirs;
  }
}

}  // namespace heddle
