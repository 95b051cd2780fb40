#include "explorer/cli/progress_line.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "explorer/cli/output.hpp"
#include "explorer/script/printable.hpp"

namespace heddle {
namespace {

constexpr double kLiveSeconds = 0.25;
constexpr double kFirstLogSeconds = 5;
constexpr double kLongestLogSeconds = 60;
constexpr std::string_view kEraseLine = "\r\x1b[K";

bool isLiveTerminal() {
  const char* kind = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 && (kind == nullptr || kind != std::string_view("dumb"));
}

std::string grouped(std::uint64_t number) {
  return number < 1000 ? std::to_string(number)
                       : fmt::format("{},{:03}", grouped(number / 1000), number % 1000);
}

std::string duration(double seconds) {
  constexpr double kMinute = 60;
  constexpr double kHour = 60 * kMinute;
  constexpr double kDay = 24 * kHour;
  constexpr double kYear = 365 * kDay;
  if (seconds < 2 * kMinute) return fmt::format("{:.0f} s", std::max(seconds, 1.0));
  if (seconds < 2 * kHour) return fmt::format("{:.0f} min", seconds / kMinute);
  if (seconds < 2 * kDay) return fmt::format("{:.0f} h", seconds / kHour);
  if (seconds < 2 * kYear) return fmt::format("{:.0f} days", seconds / kDay);
  return fmt::format("{:.3g} years", seconds / kYear);
}

/// A line that wraps can't be erased. Bytes stand in for columns, and no character is cut in two.
std::string_view fitted(std::string_view text) {
  winsize window{};
  ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
  if (window.ws_col == 0 || text.size() < window.ws_col) return text;
  std::size_t end = window.ws_col - 1;
  while (end > 0 && (text[end] & 0xc0) == 0x80) --end;
  return text.substr(0, end);
}

}  // namespace

std::string describeProgress(std::uint64_t executions, double seconds, std::optional<double> estimate) {
  const auto done = static_cast<double>(executions);
  const double rate = seconds > 0 ? done / seconds : 0;
  std::string text =
      fmt::format("{} executions, {}/s", grouped(executions), grouped(static_cast<std::uint64_t>(rate)));
  if (estimate && rate > 0) {
    text += fmt::format(", about {:.2g}% done, {} left", std::min(99.0, 100 * done / *estimate),
                        duration((*estimate - done) / rate));
  }
  return text;
}

ProgressLine::ProgressLine(const std::string& test)
    : test_(printable(test)), live_(isLiveTerminal()), nextAt_(live_ ? kLiveSeconds : kFirstLogSeconds) {}

void ProgressLine::clear() {
  if (std::exchange(visible_, false)) say(stderr, kEraseLine);
}

void ProgressLine::update(const TestState& state, std::optional<double> estimate) {
  const double elapsed = now() - started_;
  if (state.endedByFinding() && live_) show("found a violation; shrinking its script");
  if (elapsed < nextAt_ || state.over()) return;
  nextAt_ = elapsed + (live_ ? kLiveSeconds : std::min(elapsed, kLongestLogSeconds));
  std::string text = describeProgress(state.main.tally.executions, state.seconds, estimate);
  if (state.states.tally.states > 0) text += fmt::format(", {} states", state.states.tally.states);
  if (!state.witnesses.empty()) text += fmt::format(", {} found", state.witnesses.size());
  show(text);
}

void ProgressLine::show(const std::string& text) {
  const std::string line = fmt::format("{}: {}", test_, text);
  say(stderr, live_ ? fmt::format("{}{}", kEraseLine, fitted(line)) : line + '\n');
  visible_ = live_;
}

}  // namespace heddle
