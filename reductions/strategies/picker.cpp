#include "reductions/strategies/picker.hpp"

#include <algorithm>

#include "reductions/strategies/interleaving.hpp"

namespace heddle {

ThreadView* Picker::findHalfway() const {
  return execution_.findLiveThread(
      [&](const ThreadView& thread) { return isEager(thread) && thread.pending->continuesStep; });
}

[[gnu::always_inline]] inline bool Picker::isEager(const ThreadView& thread) const {
  return execution_.canRun(thread) && thread.pending->kind != OpKind::Exit &&
         !execution_.awaitsPredecessor(thread) && execution_.stopping(thread) == nullptr &&
         (parked_.empty() || std::ranges::find(parked_, &thread, &Parked::thread) == parked_.end());
}

ThreadView* Picker::pickOldest() const {
  const auto threads = execution_.threads();
  if (startsEarly_ && threads.back()->status == Status::New && threads.size() <= kMostRearranged) {
    const auto mayStart = [&](const ThreadView& each) { return each.status == Status::New && isEager(each); };
    if (ThreadView* thread = execution_.findLiveThread(mayStart)) return thread;
  }
  ThreadView* reader = nullptr;
  bool passedJoin = false;
  ThreadView* first = findLive(threads, execution_.graph().endedThreads(), [&](ThreadView& thread) {
    if (joinsLate(thread)) return passedJoin = true, false;
    if (!isEager(thread)) return false;
    if (reader == nullptr) reader = &thread;
    return !execution_.writeBounds().isReader(thread);
  });
  if (first != nullptr && first->id != kRootThread) {
    const auto mayGoFirst = [&](const ThreadView& thread) {
      return isEager(thread) && !joinsLate(thread) && !execution_.writeBounds().isReader(thread);
    };
    if (ThreadView* grouped = execution_.threadGroups().find(threads, mayGoFirst))
      return execution_.countUse(Pruning::ThreadGroups), grouped;
  }
  if (first != nullptr || reader != nullptr || !passedJoin) return first != nullptr ? first : reader;
  return execution_.findLiveThread([&](const ThreadView& thread) { return isEager(thread); });
}

ThreadView* Picker::pickEager() {
  const auto threads = execution_.threads();
  const ThreadOrder order = execution_.settings().threadOrder;
  ThreadView& current = execution_.current();
  if (order != ThreadOrder::Shuffled && isEager(current) && !joinsLate(current)) {
    const bool hasOnlyStarted = startsEarly_ && current.events == 1 && !current.pending->continuesStep;
    if (!hasOnlyStarted || order != ThreadOrder::Oldest) return &current;
  }
  if (order == ThreadOrder::Oldest) return pickOldest();
  const std::size_t start = order == ThreadOrder::Newest ? 0 : (shuffle_ = mix(shuffle_, 1)) % threads.size();
  for (std::size_t offset = threads.size(); offset-- > 0;) {
    if (ThreadView* thread = threads[(start + offset) % threads.size()]; isEager(*thread)) return thread;
  }
  return nullptr;
}

// Alternatives come only from writes that run, so the exit waits until nothing else can.
ThreadView* Picker::pick() {
  if (execution_.status().exited) return nullptr;
  if (ThreadView* thread = halfwayBesideFault()) return thread;
  if (ThreadView* thread = pickEager()) return thread;
  if (!parked_.empty()) {
    for (const Parked& entry : parked_) insistent_.push_back(entry.thread);
    parked_.clear();
    return pick();
  }
  if (execution_.hasStoppedThread()) return nullptr;
  for (ThreadView* thread : execution_.remainingThreads()) {
    if (!thread->live()) continue;
    if (thread->pending->kind == OpKind::Exit) return thread;
    const Iteration* iteration = execution_.stopping(*thread);
    if (iteration != nullptr && !execution_.stutters().isCurrent(*iteration)) return nullptr;
  }
  ThreadView* cut = execution_.stutters().cutSites.empty() ? nullptr : cutLoopToFollow(execution_);
  if (cut != nullptr && mayPark(*cut)) insistent_.push_back(cut);
  return cut;
}

void Picker::park(const ThreadView& thread, LocationId location, EventId settled) {
  if (!parked_.empty()) wakeUpTo(settled);
  parked_.push_back({&thread, location});
  wakeChecked_ = settled;
}

// Only a thread's settled progress wakes another: two spinners would otherwise wake each other for ever.
void Picker::noteProgress() {
  if (parked_.empty() || execution_.midStep()) return;
  if (execution_.graph()[execution_.size()].kind == OpKind::End || !execution_.canRun(execution_.current()))
    wakeUpTo(execution_.size());
}

void Picker::wakeUpTo(EventId last) {
  const Graph& graph = execution_.graph();
  for (; wakeChecked_ < last; ++wakeChecked_) {
    const Event& event = graph[wakeChecked_ + 1];
    for (auto entry = parked_.begin(); event.writes && entry != parked_.end();) {
      if (entry->location != event.location) {
        ++entry;
        continue;
      }
      std::erase_if(parked_,
                    [thread = entry->thread](const Parked& other) { return other.thread == thread; });
      entry = parked_.begin();
    }
  }
}

}  // namespace heddle
