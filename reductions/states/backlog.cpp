#include "reductions/states/backlog.hpp"

#include "reductions/crew.hpp"

namespace heddle::states {
namespace {

/// For the stacks that helpers give back.
constexpr std::size_t kSpareTasks = 1 << 18;
/// A process claims at most one such share of a queue, and holds at most so many tasks.
constexpr std::uint32_t kShares = 64;
constexpr std::uint32_t kMostHeld = 256;

}  // namespace

void Backlog::Queue::push(std::span<const Task> tasks) {
  try {
    std::uint32_t index = entries_.extend(tasks.size());
    for (const Task& task : tasks) {
      Entry& entry = entries_[index++];
      entry.task = task;
      std::atomic_ref(entry.isWritten).store(true, std::memory_order_release);
    }
  } catch (const OutOfRoom&) {
    throw Crew::Lost{};
  }
}

bool Backlog::Queue::pop(std::vector<Task>& tasks, std::uint32_t limit) {
  for (std::uint32_t first = taken(); first < std::min(limit, pushed());) {
    const std::uint32_t wanted = std::min(1 + (std::min(limit, pushed()) - first) / kShares, kMostHeld);
    std::uint32_t end = first;
    while (end < first + wanted && std::atomic_ref(entries_[end].isWritten).load(std::memory_order_acquire))
      ++end;
    if (end == first) break;
    if (!taken().compare_exchange_weak(first, end)) continue;
    while (end != first) tasks.push_back(entries_[--end].task);
    return true;
  }
  return false;
}

Backlog::Backlog(const Sharing& sharing)
    : ready_(sharing), forWorker_(sharing), deferred_(sharing), counts_(sizeof(Counts), sharing.isPossible) {}

void Backlog::add(const Task& task) {
  ++counts().unfinished;
  ready_.push({&task, 1});
}

void Backlog::addForWorker(const Task& task) {
  ++counts().unfinished;
  forWorker_.push({&task, 1});
}

void Backlog::defer(const Task& task) {
  deferring_.push_back(task);
  if (deferring_.size() == kMostHeld) passOnDeferred();
}

void Backlog::passOnDeferred() {
  if (!deferring_.empty()) deferred_.push(deferring_);
  deferring_.clear();
}

void Backlog::finish() {
  passOnDeferred();
  --counts().unfinished;
}

std::optional<Task> Backlog::take(bool isWorker) {
  if (claimed_.empty() && !(isWorker && forWorker_.pop(claimed_)) && !ready_.pop(claimed_) &&
      !deferred_.pop(claimed_, counts().released))
    return std::nullopt;
  const Task task = claimed_.back();
  claimed_.pop_back();
  return task;
}

void Backlog::giveBackClaims() {
  for (; !claimed_.empty(); claimed_.pop_back()) ready_.push({&claimed_.back(), 1});
}

// Only the worker calls it. With nothing unfinished, no other process can add anything.
bool Backlog::isOver() {
  if (counts().unfinished != 0) return false;
  const std::uint32_t waiting = deferred_.pushed() - counts().released;
  counts().unfinished = waiting;
  counts().released += waiting;
  return waiting == 0;
}

void Backlog::makeRoom(std::size_t states) {
  ready_.makeRoom(kSpareTasks);
  forWorker_.makeRoom(kSpareTasks);
  deferred_.makeRoom(states);
}

}  // namespace heddle::states
