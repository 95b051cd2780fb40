#pragma once

#include <sys/timerfd.h>
#include <tbb/concurrent_queue.h>

#include <algorithm>
#include <optional>
#include <thread>

#include "runtime/vocabulary/descriptor.hpp"

namespace heddle {

/// TBB's blocking queue for one consumer, with the timed wait that it lacks: a timer pushes an empty item.
template <typename Item>
class TimedQueue {
 public:
  TimedQueue() = default;
  TimedQueue(const TimedQueue&) = delete;
  TimedQueue& operator=(const TimedQueue&) = delete;
  ~TimedQueue() {
    alarm_.request_stop();
    ringIn(0);
  }

  void push(Item item) { items_.push(std::move(item)); }

  [[nodiscard]] bool empty() const { return items_.empty(); }

  /// Waits at most `seconds`. An earlier call's timer may end the wait sooner.
  std::optional<Item> pop(double seconds) {
    std::optional<Item> item;
    if (items_.try_pop(item) || seconds <= 0) return item;
    ringIn(seconds);
    items_.pop(item);
    return item;
  }

 private:
  void ringIn(double seconds) const {
    constexpr std::int64_t kPerSecond = 1'000'000'000;
    const auto nanoseconds = std::max<std::int64_t>(1, static_cast<std::int64_t>(seconds * kPerSecond));
    const itimerspec once{.it_value = {nanoseconds / kPerSecond, nanoseconds % kPerSecond}};
    timerfd_settime(timer_.get(), 0, &once, nullptr);
  }

  tbb::concurrent_bounded_queue<std::optional<Item>> items_;
  Descriptor timer_{checked(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC), "can't create a timer")};
  std::jthread alarm_{[this](const std::stop_token& stop) {
    for (std::uint64_t rings = 0; !stop.stop_requested();) {
      if (read(timer_.get(), &rings, sizeof rings) > 0) items_.emplace();
    }
  }};
};

}  // namespace heddle
