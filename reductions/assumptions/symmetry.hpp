// Symmetry between threads.
//
// Interchangeable threads can be renamed so that they do their first operations in order of creation, so
// each starts only after its twin's first operation. Unlike Spore (Kokologiannakis, Marmanis, Vafeiadis, PLDI
// 2024) this orders nothing later, and is used only where that operation is a read-modify-write or a lock.
// Threads are twins if they start from equal states; each run then has to show that nothing told them apart.
#pragma once

#include "reductions/graph/trail.hpp"
#include "runtime/machine/machine.hpp"

namespace heddle {

/// In order of creation.
using Twins = std::vector<const Thread*>;

class Symmetry final : public Observer {
 public:
  explicit Symmetry(const Trail& trail) : trail_(trail) {}

  /// Call after each event of a run whose symmetry is used or surveyed.
  void noteEvent(const Thread& thread);
  /// Call before each event while this is the machine's observer.
  void forgetAccessesFrom(EventId event) {
    while (!accesses_.empty() && accesses_.back().epoch >= event) accesses_.pop_back();
  }
  void onAccess(const MemoryAccess& access) override;

  /// For a thread that has not started: the event that it has to follow, or nothing if it must still wait.
  [[nodiscard]] std::optional<EventId> startsAfter(const Thread& thread) const;
  /// Whether some threads of this run are twins that begin with an update.
  [[nodiscard]] bool hasTwins() const;
  /// Whether nothing in this finished run has told twins apart.
  [[nodiscard]] bool holds(bool complete) const;
  [[nodiscard]] bool hasTwin(const Thread& thread) const { return births_[thread.id].twin != nullptr; }
  /// Those that are kept in order although the test has not declared them.
  [[nodiscard]] std::vector<Twins> detectedClasses() const;
  /// A hash for each of them, which is the same for another twin that reads and does the same.
  [[nodiscard]] std::vector<std::uint64_t> partsOf(const Twins& twins) const;

 private:
  struct Birth {
    const Thread* twin = nullptr;  ///< The previous thread of its class.
    bool declared = false;
    void* (*body)(void*) = nullptr;
    const void* argument = nullptr;
    Range ownBlock;  ///< Where `std::thread` keeps the function and its arguments.
    std::string blockBytes;
    EventId spawn = 0;
    EventId start = 0;
    EventId first = 0;
    bool beginsWithUpdate = false;
  };
  struct LoggedAccess {
    MemoryAccess access;
    const Thread* thread;
    EventId epoch;
    std::uint64_t read;  ///< A hash of the bytes.
  };

  void noteSpawn(const Thread& parent);
  [[nodiscard]] bool holdsFor(const Twins& members, bool complete) const;
  [[nodiscard]] bool publishesOwnAddress(const Twins& members) const;
  [[nodiscard]] bool touchesWhatMembersDo(const Twins& members, const Thread& thread, EventId from,
                                          EventId to) const;

  const Trail& trail_;
  std::vector<Birth> births_{1};  ///< By thread id.
  std::vector<LoggedAccess> accesses_;
};

}  // namespace heddle
