// Symmetry between threads.
//
// Threads that start from equal states form a class, and each starts only after the first operation of its
// predecessor in the class. Unlike Spore (Kokologiannakis, Marmanis, Vafeiadis, PLDI 2024) this orders
// nothing later, and is used only where that operation is a load, a read-modify-write or a lock. Such a load
// takes no older write than the predecessor's.
//
// Lemma (symmetry): if nothing tells the threads of a class apart, any execution can be renamed so that they
// do their first operations in order of creation. Each run has to show that nothing did. First loads can also
// be sorted by their sources, unless one of them causally precedes a write that is older than its source. The
// first such write of any execution ends a prefix that can still be sorted, so some run shows it.
#pragma once

#include "reductions/graph/trail.hpp"

namespace heddle {

/// In order of creation.
using SymmetryClass = std::vector<const ThreadView*>;

class Symmetry final : public Observer {
 public:
  struct LoggedAccess {
    MemoryAccess access;
    const ThreadView* thread;
    EventId epoch;
    std::uint64_t read;  ///< A hash of the bytes.
    bool isImplicit = false;
  };

  explicit Symmetry(const Trail& trail) : trail_(trail) {
    births_[kRootThread].origin = trail.program.originOf(trail.program.thread(kRootThread));
  }

  /// Call after each event of a run whose symmetry is used or surveyed.
  void noteEvent(const ThreadView& thread);
  /// Call before each event while this is the machine's observer.
  void forgetAccessesFrom(EventId event) {
    while (!accesses_.empty() && accesses_.back().epoch >= event) accesses_.pop_back();
  }
  void onAccess(const MemoryAccess& access) override;
  void onImplicitWrite(Range bytes) override;

  /// The plain ones of this run, in order; only the first if there are very many.
  [[nodiscard]] std::span<const LoggedAccess> accesses() const { return accesses_; }

  /// For a thread that has not started: the event that it has to follow, or nothing if it must still wait.
  [[nodiscard]] std::optional<EventId> startsAfter(const ThreadView& thread) const;
  /// Adds what the thread's place in its class demands of its pending operation.
  void constrain(const ThreadView& thread, Pending& pending) const;
  /// Whether some threads of this run are symmetric threads that begin by reading.
  [[nodiscard]] bool hasSymmetricThreads() const;
  /// Whether nothing in this finished run has told symmetric threads apart.
  [[nodiscard]] bool holds(bool complete) const;
  [[nodiscard]] bool hasPredecessor(const ThreadView& thread) const {
    return births_[thread.id].predecessor != nullptr;
  }
  /// Those that are kept in order although the test has not declared them.
  [[nodiscard]] std::vector<SymmetryClass> detectedClasses() const;
  /// A hash for each of them, which is the same for another member that reads and does the same.
  [[nodiscard]] std::vector<std::uint64_t> partsOf(const SymmetryClass& members) const;

 private:
  struct Birth {
    const ThreadView* predecessor = nullptr;  ///< The previous thread of its class.
    bool declared = false;
    ThreadOrigin origin;  ///< As of its spawn.
    Range ownBlock;       ///< Where `std::thread` keeps the function and its arguments.
    std::string blockBytes;
    EventId spawn = 0;
    EventId start = 0;
    EventId first = 0;
    bool beginsByReading = false;
  };

  void noteSpawn();
  [[nodiscard]] const ThreadOrigin& originOf(const ThreadView& thread) const {
    return births_[thread.id].origin;
  }
  [[nodiscard]] const Event* firstLoadOf(const ThreadView& thread) const;
  [[nodiscard]] bool hasSortableLoads() const;
  [[nodiscard]] bool holdsFor(const SymmetryClass& members, bool complete) const;
  [[nodiscard]] bool publishesOwnAddress(const SymmetryClass& members) const;
  [[nodiscard]] bool touchesWhatMembersDo(const SymmetryClass& members, const ThreadView& thread,
                                          EventId from, EventId to) const;

  const Trail& trail_;
  std::vector<Birth> births_{1};  ///< By thread id.
  std::vector<LoggedAccess> accesses_;
};

}  // namespace heddle
