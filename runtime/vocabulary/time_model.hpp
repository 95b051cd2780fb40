// How much of time a search explores. docs/time.md has the rules.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <utility>

#include "runtime/vocabulary/frame.hpp"
#include "runtime/vocabulary/operation.hpp"

namespace heddle {

using Nanoseconds = std::int64_t;

inline constexpr Nanoseconds kNanosecondsPerSecond = 1'000'000'000;
inline constexpr Nanoseconds kYear = kNanosecondsPerSecond * 365 * 24 * 3600;
/// How far the monotonic clocks are behind the date.
inline constexpr Nanoseconds kMonotonicLag = 20 * kYear;

/// The latest time, and the latest reading of the clock, that something causally follows.
struct KnownTime {
  Nanoseconds time = 0;
  Nanoseconds reading = 0;

  bool operator==(const KnownTime&) const = default;
};

/// A thread, and how many readings it has made before this one.
using ReadingId = std::pair<ThreadId, std::uint32_t>;

/// A reading by the test's own code, other than one in a loop where only time passes.
struct Reading {
  std::uint32_t site = 0;  ///< Names its call chain, in every process.
  Nanoseconds tick = 0;
  Nanoseconds stall = 0;
};

/// Changes the clock for a run that is no part of the search.
struct ClockTrial {
  ReadingId heldUp{kNoThread, 0};
  Nanoseconds stall = 0;  ///< Replaces that reading's.
  /// The first of these has the stall, and the others come no earlier than its end.
  std::set<ReadingId> lateTogether;
  Nanoseconds endOfStall = 0;  ///< Of theirs. Filled by the run.
  bool followsTheRun = false;  ///< No reading is behind one that ran before it.
  bool stallsEveryReading = false;
  Nanoseconds beginning = 0;  ///< If this is later than the set-up's end, the run goes on from then.
  std::map<ReadingId, Reading> readings;  ///< Filled by the run.
};

struct TimeModel {
  static constexpr std::uint32_t kAnySite = 0;

  /// Every reading gives the same value and changes no state; see reductions/assumptions/unused_time.hpp.
  /// Otherwise a reading depends on the run's causal order, which no fingerprint of a state shows.
  bool frozen = false;
  /// Readings are switch points, and come in every order.
  bool ordered = false;
  /// By site, how long a thread may be held up before a reading.
  std::map<std::uint32_t, std::set<Nanoseconds>> stalls;
  ClockTrial* trial = nullptr;
  /// Unset while a loop is run on alone, with no other thread to wait for.
  bool addsUpShortWaits = true;
};

/// A place where a run has let much time pass while other threads may have had work to do.
struct Delay {
  enum class Kind : std::uint8_t { TimeOut, Stall, Polling } kind = Kind::TimeOut;
  ThreadId thread = kNoThread;
  Nanoseconds length = 0;
  Backtrace stack;
};

}  // namespace heddle
