// Gives up early on a failed iteration that no write is left to rescue.
//
// An iteration that read an overwritten value and went on to read others is kept blocked, in case a later
// write revisits one of those. Each such thread multiplies the blocked executions. So the search assumes
// that some locations get only so many writes, and that others never get an old value back (no ABA, which
// Awamoche, CAV 2023, takes on trust). It checks both in every run.
//
// Lemma (write-bounds): let a thread fail where it would first break a bound. In that program the bounds
// hold, so nothing but blocked executions is pruned, and the search comes to such a failure if there is one.
// Up to there it is the search of the real program.
#pragma once

#include <map>
#include <set>

#include "reductions/loops/stutter.hpp"

namespace heddle {

class WriteBounds {
 public:
  struct Bound {
    std::uint32_t mostWrites = ~std::uint32_t{0};
    bool hasDistinctValues = false;  ///< Beside other threads it is only updated, and only to new values.

    bool operator==(const Bound&) const = default;
  };

  /// By address.
  std::map<std::uintptr_t, Bound> bounds;
  /// Threads, by path hash, that run after the others so as to find the writes done.
  std::set<std::uint64_t> readers;

  [[nodiscard]] bool isReader(const ThreadView& thread) const {
    return !readers.empty() && readers.contains(thread.pathHash);
  }
  [[nodiscard]] const Bound& boundOf(LocationId location, const Program& program) const;

  /// The addresses whose bounds this run breaks, or that it overwrites.
  [[nodiscard]] std::vector<std::uintptr_t> brokenIn(const Trail& trail) const;
  /// Those that it has overwritten, if the thread's next join leaves it alone. What it writes then is
  /// harmless, but would hide them.
  [[nodiscard]] std::vector<std::uintptr_t> overwrittenBeforeJoin(const ThreadView& joiner,
                                                                  const Trail& trail) const;
  /// Whether a write that could revisit a read has one of the `readers` in its causal past.
  [[nodiscard]] bool anyWriteFollowsReader(const Trail& trail) const;

  /// A read of the iteration that no revisit can change or delete, after which no revisit could change what
  /// the thread does; or 0. Under symmetry other threads follow a thread's first operation, and their
  /// revisits would keep it but delete the rest. So it then serves only for one of the `readers`.
  [[nodiscard]] EventId findDoomingRead(const Iteration& iteration, const Trail& trail,
                                        bool usesSymmetry) const;

  /// Whether the write is a store, or repeats a value, where another thread could see that.
  [[nodiscard]] static bool mayCauseAba(EventId write, const Trail& trail);
  /// Whether a plain write or a release follows it beside other threads. That may race with a pruned read.
  [[nodiscard]] static bool isOverwrittenAfter(EventId write, const Trail& trail);

 private:
  [[nodiscard]] bool isBeyondRescue(EventId read, bool isLast, const Trail& trail) const;

  mutable std::vector<Bound> byLocation_;
};

}  // namespace heddle
