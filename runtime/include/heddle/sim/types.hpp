// The plain values of the simulator's API.
#pragma once

#include <chrono>
#include <compare>
#include <cstdint>
#include <optional>
#include <string_view>

namespace heddle::sim {

/// Also a moment, counted from the start of the run.
using Duration = std::chrono::microseconds;
inline constexpr Duration forever = Duration::max();

/// A fixed time, or a random one between two bounds, both included.
struct Span {
  template <typename Count, typename Unit>
  constexpr Span(std::chrono::duration<Count, Unit> exactly) : least(exactly), most(exactly) {}
  constexpr Span(Duration from, Duration to) : least(from), most(to) {}

  Duration least;
  Duration most;
};

/// A node's address. The default one names no node, and is the sender of an injected message.
struct Id {
  int index = -1;  ///< From 0, in the order in which the nodes were added.

  auto operator<=>(const Id&) const = default;
};

/// The default one names no timer, and may be cancelled.
struct Timer {
  std::uint32_t number = 0;
};

enum class Mode : std::uint8_t { Timed, Exhaustive };

/// How the network behaves in a timed run.
struct Network {
  Span latency{std::chrono::milliseconds(10), std::chrono::milliseconds(30)};
  double loss = 0;
  double duplication = 0;
};

/// The most faults that an exhaustive search places in one execution.
struct Budget {
  int drops = 0;
  int duplicates = 0;
  int crashes = 0;
  int restarts = crashes;
  int partitions = 0;
};

struct Options {
  Mode mode = Mode::Timed;
  std::optional<std::uint64_t> seed = std::nullopt;
  Duration stop = forever;
  bool fifo = false;  ///< Whether each link delivers in the order of sending.
  Network network = {};
  Budget budget = {};
};

/// A line of the trace, as an observer sees it. Its text lives only during the call.
struct Event {
  enum Kind : std::uint8_t {
    Started,
    Sent,
    Arrived,
    Dropped,
    Duplicated,
    Fired,
    Wrote,
    Crashed,
    Restarted,
    Partitioned,
    Healed,
    Logged,
    Broken,
  };

  Kind kind = Started;
  std::uint64_t step = 0;
  Duration time{};
  Id node;  ///< Of a message, its sender.
  Id peer;  ///< Of a message, its receiver.
  std::string_view text;
  unsigned line = 0;  ///< Of a broken rule.
};

}  // namespace heddle::sim
