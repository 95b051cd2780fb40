// Tells a run as a story, in the user's lines, names and values.
#pragma once

#include <set>

#include "explorer/worker/symboliser.hpp"
#include "reductions/execution.hpp"

namespace heddle {

class Narrator final : public Observer {
 public:
  /// Plain accesses are told only where they touch one of `sharedWords`.
  Narrator(Execution& execution, Symboliser& symboliser, std::set<std::uintptr_t> sharedWords);

  void beginTurn(const ThreadView& thread);
  /// Runs the decision, and tells it.
  void run(const Pending& pending, const Decision& decision);
  /// Says what the turn's thread is left waiting for.
  void endTurn();
  void addFailure(const Violation& violation);

  [[nodiscard]] const std::vector<StoryTurn>& story() const { return story_; }
  /// One for each stale read so far, and for the writes that it read and missed.
  [[nodiscard]] const std::vector<Note>& staleNotes() const { return staleNotes_; }
  /// The turn in one line, for a script's comment.
  [[nodiscard]] std::string summary(std::size_t turn) const;

  void onAccess(const MemoryAccess& access) override;
  void onOperation(const Operation& operation, const Performed& result) override;
  void onFree(Range block) override;
  void onStepEnd() override;

 private:
  struct Told {
    std::uint32_t index = 0;
    SourceLine where;
    std::string text;
    bool told = false;
    bool wokeNobody = false;
  };
  struct PendingWrite {
    Variable variable;
    MemoryAccess access;
    Backtrace stack;
  };

  void add(StoryStep step);
  void explainStaleness(const Pending& pending, const Decision& decision, const StoryStep& step);

  Execution& execution_;
  Symboliser& symboliser_;
  std::set<std::uintptr_t> sharedWords_;
  std::vector<StoryTurn> story_;
  std::vector<Note> staleNotes_;
  std::vector<Told> told_;
  std::uint32_t steps_ = 0;
  std::uint32_t plainInStep_ = 0;
  std::optional<PendingWrite> write_;
  const ThreadView* actor_ = nullptr;
  ScopedObserver observing_{execution_.program(), this};
};

/// What an operation does, such as "load counter -> 0". Empty for one that the user need not see.
std::string describeOperation(Symboliser& symboliser, const ThreadView& thread, const Operation& operation,
                              const Backtrace& stack, const Performed& result);

}  // namespace heddle
