// Tells a run as a story, in the user's lines, names and values.
#pragma once

#include <set>

#include "explorer/counterexample/call_sites.hpp"
#include "explorer/counterexample/experiments.hpp"
#include "explorer/worker/symboliser.hpp"
#include "reductions/execution.hpp"

namespace heddle {

/// What a rehearsal has found worth telling.
struct Outline {
  /// Plain accesses are told only where they touch one of these.
  std::set<std::uintptr_t> sharedWords;
  /// These are told however long the run is, and with the plain accesses to `keyWords` however many come
  /// first.
  std::set<EventId> keyEvents;
  std::set<std::uintptr_t> keyWords;
  EventId length = 0;
};

class Narrator final : public Observer {
 public:
  /// Naming variables is slow, so a long run is told only until half of the `seconds` are over, and at its
  /// end.
  Narrator(Execution& execution, Symboliser& symboliser, Outline outline, double seconds);

  void beginTurn(const ThreadView& thread);
  /// Runs the decision, and tells it.
  void run(const Pending& pending, const Decision& decision);
  /// Says what the turn's thread is left waiting for.
  void endTurn();
  /// Also links the violation's notes to their steps, and adds one for each stale read so far and for the
  /// writes that it read and missed.
  void addFailure(const Fault& fault, Violation& violation);

  [[nodiscard]] Story& story() { return story_; }
  /// For what is not in the story: the operation at which a thread is blocked, and a touch of another run.
  Deed awaitedBy(const ThreadView& thread);
  Deed imagine(const Touch& touch, const std::string& object);

  void onAccess(const MemoryAccess& access) override;
  void onOperation(const Operation& operation, const Performed& result) override;
  void onFree(Range block) override;
  void onStepEnd() override;

 private:
  struct PendingWrite {
    Variable variable;
    MemoryAccess access;
    Backtrace stack;
  };

  [[nodiscard]] bool isWorthTelling(EventId event) const;
  Deed& add(Deed deed);
  Deed describe(const ThreadView& thread, const Operation& operation, const Backtrace& stack);
  void tell(const Pending& pending, const Decision& decision);
  void explainStaleness(const Pending& pending, const Decision& decision, Deed& deed);
  void linkNotes(const Fault& fault, Violation& violation);

  Execution& execution_;
  Symboliser& symboliser_;
  CallSites sites_{symboliser_};
  Outline outline_;
  Deadline middle_;
  Deadline end_;
  Story story_;
  std::vector<Note> staleNotes_;
  std::vector<std::optional<std::uint32_t>> stepOf_;  ///< By event.
  bool tells_ = true;                                 ///< The present event.
  std::uint32_t untoldSteps_ = 0;                     ///< Since the last that was told.
  std::uint32_t plainInStep_ = 0;
  std::optional<PendingWrite> write_;
  const ThreadView* actor_ = nullptr;
  ScopedObserver observing_{execution_.program(), this};
};

/// The atomic, lock or queue that the user knows an operation by. It has no name if there is none.
Variable subjectOf(Symboliser& symboliser, const Operation& operation, const Backtrace& stack);
/// What an operation does, such as "load counter -> 0". Empty for one that the user need not see.
std::string describeOperation(Symboliser& symboliser, const ThreadView& thread, const Operation& operation,
                              const Variable& subject, const Backtrace& stack, const Performed& result);
/// What it does to its subject.
Verb verbOf(const Operation& operation, bool writes);

}  // namespace heddle
