// Runs the end of a test, in which one thread joins the others and checks their work, once for each state.
//
// Lemma (known-endings): when all other threads have finished, what the last one does is a function of the
// state, except that its steps may race with those of a thread that it has yet to join. Once it has joined
// them all, each read takes the newest write, and no write can revisit. So if it does nothing but join and
// touch plain memory until then, and ends with no fault and no alternative, it does so from every equal state
// in which those accesses race with nothing. Such a run counts as an execution, and is not completed.
#pragma once

#include "reductions/fingerprint_map.hpp"
#include "reductions/results.hpp"

namespace heddle {

class KnownEndings final : Observer {
 public:
  explicit KnownEndings(Execution& execution) : execution_(execution) {}

  /// Call around the runs of each request. It does nothing in any others.
  void begin(const Results& results);
  void end() {
    finish(false, 0);
    credit_ = 0;
  }
  /// Whether joins had best wait for the other threads, so that an ending has them all. This must not depend
  /// on what a worker has seen, or the count of blocked runs would.
  [[nodiscard]] bool favoursLateJoins() const {
    return execution_.settings().enables(Pruning::KnownEndings) && !execution_.splitsLocations() &&
           execution_.symmetryUse() == SymmetryUse::Unused;
  }

  /// Call before a join that extends a run. If the ending is new, it is watched until `finish`.
  bool isKnown(const ThreadView& joiner, std::size_t alternatives);
  /// Call after each run. It `isClean` if it counts, and has left no doubt.
  void finish(bool isClean, std::size_t alternatives);

 private:
  /// An access before the last join.
  struct Access {
    std::uintptr_t begin = 0;
    std::uintptr_t end = 0;
    std::uint32_t joined = 0;  ///< A bit for each thread whose join it has to follow.

    auto operator<=>(const Access&) const = default;
  };
  struct Ending {
    std::vector<Access> accesses;
    std::uint32_t joined = 0;  ///< A bit for each thread that it joins.
    EventId events = 0;

    bool operator==(const Ending&) const = default;
  };

  void onAccess(const MemoryAccess& access) override;
  void onImplicitWrite(Range bytes) override { onAccess({bytes.begin, bytes.size()}); }
  [[nodiscard]] bool isWatching() const { return joiner_ != nullptr; }
  [[nodiscard]] bool isInReach() const;
  /// A bit for each other thread that may not have ended before the thread's latest event.
  [[nodiscard]] std::uint32_t unjoinedBy(const ThreadView& joiner) const;
  /// By the joins that follow `start_` in a row, up to `last`.
  [[nodiscard]] std::uint32_t joinedUpTo(EventId last) const;
  [[nodiscard]] bool mayRace(const Access& access, const ThreadView& joiner) const;
  [[nodiscard]] bool fits(const Ending& ending, const ThreadView& joiner) const;
  [[nodiscard]] std::optional<Ending> watchedEnding() const;

  Execution& execution_;
  Facts facts_;
  EventId longestRun_ = 0;
  std::int64_t credit_ = 0;                     ///< It is spent on new endings, and earned by known ones.
  FingerprintMap known_{std::size_t{1} << 16};  ///< Indices in `endings_`.
  std::vector<Ending> endings_;

  // Of the latest ending.
  const ThreadView* joiner_ = nullptr;  ///< Null unless it is being watched.
  Fingerprint state_;
  EventId start_ = 0;        ///< The event before it.
  EventId joinersLast_ = 0;  ///< The joiner's last before it.
  std::uint32_t unjoined_ = 0;
  std::size_t alternatives_ = 0;
  std::vector<Access> accesses_;
};

}  // namespace heddle
