#include "reductions/states/backlog.hpp"

#include "reductions/crew.hpp"

namespace heddle::states {
namespace {

/// For the stacks that helpers give back.
constexpr std::size_t kSpareTasks = 1 << 18;

}  // namespace

void Backlog::Queue::push(const Task& task) {
  try {
    Entry& entry = entries_[entries_.extend(1)];
    entry.task = task;
    std::atomic_ref(entry.isWritten).store(true, std::memory_order_release);
  } catch (const OutOfRoom&) {
    throw Crew::Lost{};
  }
}

std::optional<Task> Backlog::Queue::pop(std::uint32_t limit) {
  for (std::uint32_t next = taken(); next < std::min(limit, pushed());) {
    if (!std::atomic_ref(entries_[next].isWritten).load(std::memory_order_acquire)) break;
    if (taken().compare_exchange_weak(next, next + 1)) return entries_[next].task;
  }
  return std::nullopt;
}

Backlog::Backlog(const Sharing& sharing)
    : ready_(sharing), forWorker_(sharing), deferred_(sharing), counts_(sizeof(Counts), sharing.isPossible) {}

void Backlog::add(const Task& task) {
  ++counts().unfinished;
  ready_.push(task);
}

void Backlog::addForWorker(const Task& task) {
  ++counts().unfinished;
  forWorker_.push(task);
}

std::optional<Task> Backlog::take(bool isWorker) {
  std::optional<Task> task = isWorker ? forWorker_.pop() : std::nullopt;
  if (!task) task = ready_.pop();
  return task ? task : deferred_.pop(counts().released);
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
