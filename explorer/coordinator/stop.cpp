#include "explorer/coordinator/stop.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <csignal>
#include <cstring>

namespace heddle {
namespace {

/// `timeout` and job runners signal both the process and its group, which is one request, not two.
constexpr double kRepeatSeconds = 1;

std::atomic<int> caught;
std::atomic<double> caughtAt;

void onSignal(int number) {
  if (caught == 0) {
    caughtAt = now();
    caught = number;
  } else if (now() - caughtAt > kRepeatSeconds) {
    std::signal(number, SIG_DFL);
    std::raise(number);
  }
}

}  // namespace

double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void catchStopSignals() {
  std::signal(SIGINT, onSignal);
  std::signal(SIGTERM, onSignal);
  const bool underNohup = std::signal(SIGHUP, onSignal) == SIG_IGN;
  if (underNohup) std::signal(SIGHUP, SIG_IGN);
}

Stop::Stop(std::optional<double> timeLimit)
    : timeLimit_(timeLimit), end_(timeLimit.value_or(std::numeric_limits<double>::infinity())) {}

Stop Stop::within(double seconds) const {
  Stop sooner = *this;
  sooner.end_ = Deadline(std::min(end_.secondsLeft(), seconds));
  return sooner;
}

Stop Stop::delayedBy(double seconds) const {
  Stop later = *this;
  later.end_ = Deadline(end_.secondsLeft() + seconds);
  later.delayAfterSignal_ += seconds;
  return later;
}

double Stop::secondsLeft() const {
  return caught == 0 ? end_.secondsLeft()
                     : std::min(end_.secondsLeft(), caughtAt + delayAfterSignal_ - now());
}

std::string Stop::reason() const {
  if (caught != 0) return fmt::format("SIG{} stopped the search.", sigabbrev_np(caught));
  return fmt::format("--time-limit {} stopped the search.", timeLimit_.value_or(0));
}

}  // namespace heddle
