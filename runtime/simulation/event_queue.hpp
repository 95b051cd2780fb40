// All that is due to happen: starts, messages on their way, timers and the test's scheduled actions.
#pragma once

#include <algorithm>
#include <utility>

#include "runtime/simulation/step.hpp"

namespace heddle::simulation {

struct Task {
  Duration time{};
  std::uint64_t order = 0;  ///< Of scheduling, from 1. It breaks ties, and is a message's number.
  Step step;                ///< A message's `index` is not kept up to date.
  Object object;
  Span period{Duration::zero()};  ///< Of a timer that repeats, and otherwise zero.

  [[nodiscard]] bool repeats() const { return period.most > Duration::zero(); }
  [[nodiscard]] bool isAfter(const Task& other) const {
    return time != other.time ? time > other.time : order > other.order;
  }
};

/// In a timed run a heap with the earliest task first, and otherwise a list in order of scheduling.
class EventQueue {
 public:
  void reset(Mode mode) {
    tasks_.clear();
    timed_ = mode == Mode::Timed;
  }

  void add(const Task& task) {
    tasks_.push_back(task);
    if (timed_) std::ranges::push_heap(tasks_, kLater);
  }

  Task take(const Task& task) {
    const Task taken = task;
    if (timed_ && &task == tasks_.data()) {
      std::ranges::pop_heap(tasks_, kLater);
      tasks_.pop_back();
    } else {
      tasks_.erase(tasks_.begin() + (&task - tasks_.data()));
      if (timed_) std::ranges::make_heap(tasks_, kLater);
    }
    return taken;
  }

  std::vector<Task> takeAll() { return std::exchange(tasks_, {}); }

  /// Null if there is none. A message is found only in a list.
  [[nodiscard]] const Task* find(const Step& step) const {
    const Task* found = nullptr;
    std::uint32_t place = 0;
    for (const Task& task : tasks_) {
      if (task.step.kind != step.kind || task.step.node != step.node || task.step.from != step.from) continue;
      if ((step.kind == StepKind::Deliver ? place++ : task.step.index) != step.index) continue;
      if (found == nullptr || found->isAfter(task)) found = &task;
    }
    return found;
  }

  /// Forgets the node's start and timers, but not the messages on their way to it.
  void forget(int node) {
    std::erase_if(tasks_, [&](const Task& task) {
      return task.step.node == node && task.step.kind != StepKind::Deliver;
    });
    if (timed_) std::ranges::make_heap(tasks_, kLater);
  }

  [[nodiscard]] const std::vector<Task>& tasks() const { return tasks_; }

 private:
  static constexpr auto kLater = [](const Task& one, const Task& other) { return one.isAfter(other); };

  std::vector<Task> tasks_;
  bool timed_ = true;
};

}  // namespace heddle::simulation
