#include "explorer/coordinator/stop.hpp"

#include <fmt/core.h>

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

bool Stop::due() const { return caught != 0 || (seconds_ && now() - start_ >= *seconds_); }

std::string Stop::reason() const {
  if (caught != 0) return fmt::format("SIG{} stopped the search.", sigabbrev_np(caught));
  return fmt::format("--time-limit {} stopped the search.", seconds_.value_or(0));
}

}  // namespace heddle
