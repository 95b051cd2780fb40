// What a search sees of a thread.
#pragma once

#include <string>

#include "runtime/vocabulary/operation.hpp"

namespace heddle {

enum class Status : std::uint8_t {
  New,    ///< Waits at its `Start`.
  Ready,  ///< Waits at a switch point, or runs.
  Finished,
  Stopped,  ///< By a violation or a false `assume`.
};

inline constexpr EventId kNoVisit = ~EventId{0};

/// How the pending operation relates to the thread's previous visit to the same place.
struct Repeat {
  /// A loop that changes no atomic for this long is taken to be waiting. Each time-out is a choice, and the
  /// search runs a loop once for each number of them, so far fewer of those are borne.
  static constexpr std::uint32_t kEndlessEvents = 100'000;
  static constexpr std::uint32_t kEndlessTimeOuts = 500;

  EventId since = kNoVisit;        ///< The thread's last event before that visit.
  std::uint32_t idleEvents = 0;    ///< How long it has come back here without a net write to an atomic.
  std::uint32_t idleTimeOuts = 0;  ///< How many of its waits have timed out in that time.
  std::uint32_t site = 0;          ///< Names the place, in every process.
  std::uint32_t laps = 0;          ///< How often it has come back here.
  bool sameState = false;          ///< Its live state is the same, and it has left plain memory as it was.
  bool wrotePlain = false;         ///< With `sameState`: it changed plain memory and changed it back.
  /// With `sameState`: a local has changed that decides when the thread goes on to read how long to pause,
  /// or under `--patience` how long it pauses.
  bool byConfiguredBackOff = false;
  bool inEndlessStep = false;  ///< The loop has no switch point of its own, and shows no sign of ending.

  [[nodiscard]] bool seemsEndless() const {
    return idleEvents >= kEndlessEvents || idleTimeOuts >= kEndlessTimeOuts || inEndlessStep;
  }
  /// Whether it has waited for this many events, or in a way that takes longer.
  [[nodiscard]] bool hasIdled(std::uint32_t events) const {
    return since != kNoVisit && (idleEvents >= events || idleTimeOuts != 0 || inEndlessStep);
  }
};

/// A thread keeps its view, at one address, in every execution that starts it.
struct ThreadView {
  const Operation* pending = nullptr;
  std::uint64_t pathHash = 0;  ///< Of its place in the tree of spawns; the same in every process.
  ThreadId id = 0;
  EventId epoch = 0;        ///< Its latest event.
  LocationId location = 0;  ///< Of the pending operation, if that accesses memory.
  std::uint32_t events = 0;
  Repeat repeat;
  Status status = Status::New;

  [[nodiscard]] bool live() const { return status <= Status::Ready; }
};

/// "root", or "thread 0" for the first that was started.
inline std::string threadName(ThreadId thread) {
  return thread == kRootThread ? "root" : "thread " + std::to_string(thread - 1);
}

}  // namespace heddle
