// Compares what two runs with the same events have done to memory.
//
// The same events are not enough where one run stands for others that are never run with another clock: the
// states that a rule sees in a trace's other interleavings, and the other paths to a state of the state
// search. Most differences, as in formatting a date, stay within one thread. So one counts only if
//  - a rule reads the bytes;
//  - it is a write, or the value of a flag or a small number, and another thread reads the bytes later; or
//  - it is an added access that could race where the thread's other accesses could not.
// Larger values are taken for measurements, which only a branch can give an effect. So is a refresh, in which
// code that runs anyway accesses the same bytes once more, and at most replaces one date by another, as a
// logger's cache does. That counts only if it could race with a thread that holds none of its locks.
//
// A bit is part of a date if it varies when the run, stall and all, comes years after the set-up. That leaves
// the times between its readings as they were, so nothing that a delay has decided varies.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "reductions/execution.hpp"

namespace heddle {

class Footprint final : public Observer {
 public:
  /// Otherwise no difference counts.
  [[nodiscard]] static bool mayCount(const Execution& execution);

  /// Gives that of the same run, so much later, up to a step that differs; or null.
  using Repeat = std::function<std::unique_ptr<Footprint>(Nanoseconds)>;

  /// At the beginning of a run, which it then has to observe.
  Footprint(const Execution& execution, Repeat repeat);

  void onAccess(const MemoryAccess& access) override;
  void onImplicitWrite(Range bytes) override;
  /// Call after each event.
  void addEvent();

  /// A hash of the differences that count; 0 if there are none. Only after the longest stall is every
  /// measurement large. It may repeat either run.
  [[nodiscard]] std::uint64_t differenceFrom(const Footprint& usual, bool hasLongestStall) const;
  /// After the longest stall: whether any access, flag or small number differs, whether that counts or not.
  [[nodiscard]] bool showsBranchFrom(const Footprint& usual) const;

 private:
  struct Access {
    std::uint32_t step = 0;
    bool reads = false;
    bool writes = false;
    std::uintptr_t begin = 0;
    std::uintptr_t end = 0;
    std::uintptr_t pc = 0;  ///< 0 at the end of a lifetime. Two branches may store different constants.

    auto operator<=>(const Access&) const = default;
  };
  struct Stored {
    std::uint32_t step = 0;
    std::uintptr_t begin = 0;
    std::uintptr_t end = 0;
    Value value = 0;

    auto operator<=>(const Stored&) const = default;
  };
  struct Step {
    ThreadId thread = 0;
    std::uint32_t past = 0;   ///< In `pasts_`.
    std::uint64_t locks = 0;  ///< A bit for each of `locks_` that its thread holds, and does not share.
  };

  [[nodiscard]] std::uint32_t step() const { return static_cast<std::uint32_t>(steps_.size()); }
  [[nodiscard]] std::vector<Access> changedDecisions(const Footprint& usual, bool hasLongestStall) const;
  [[nodiscard]] static std::vector<Access> withoutMoves(std::vector<Access> own,
                                                        const std::vector<Access>& others);
  /// Whether its code makes it among the `others` too, which are those of the other run.
  [[nodiscard]] bool isRepetition(const Access& access, const std::vector<Access>& others) const;
  [[nodiscard]] bool changesOnlyDate(const Access& write) const;
  /// Whether each of these bits of the byte does, as it is before the step.
  [[nodiscard]] bool varyWithDate(Value bits, std::uint32_t step, std::uintptr_t byte) const;
  [[nodiscard]] std::optional<Value> storedBefore(std::uint32_t step, std::uintptr_t byte) const;
  void add(const Access& access);
  std::uint32_t pastOf(const Event& event);
  std::uint64_t locksAfter(const Event& event);
  [[nodiscard]] std::vector<Access> accessesNear(const std::vector<Access>& changes) const;
  [[nodiscard]] bool isReadLater(const Access& write, const std::vector<Access>& near) const;
  [[nodiscard]] bool mayRace(const Access& access, bool locksCount, const std::vector<Access>& near,
                             const std::vector<Access>& added) const;
  [[nodiscard]] bool areOrdered(std::uint32_t earlier, std::uint32_t later) const;

  const Execution& execution_;
  Repeat repeat_;
  mutable std::vector<std::unique_ptr<Footprint>> atOtherDates_;  ///< As far as they were needed.
  std::size_t plainWrites_;
  std::vector<Step> steps_;
  std::vector<Access> accesses_;  ///< By step, as is `stored_`.
  std::vector<Stored> stored_;
  std::vector<LocationId> locks_;
  /// By thread, the step before which its accesses are ordered by spawns and joins alone.
  std::vector<std::map<ThreadId, std::uint32_t>> pasts_{1};
};

}  // namespace heddle
