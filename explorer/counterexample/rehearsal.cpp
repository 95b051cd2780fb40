#include "explorer/counterexample/rehearsal.hpp"

#include <unordered_map>

#include "explorer/counterexample/scripts.hpp"
#include "explorer/worker/output.hpp"

namespace heddle {
namespace {

constexpr std::size_t kMaxWordsWatched = 500'000;
constexpr std::size_t kMaxViolationsExplained = 8;

/// Finds the plain memory worth telling of: what one thread writes and another, or a rule, touches.
class Rehearsal final : public Audience, Observer {
 public:
  explicit Rehearsal(Execution& execution) : execution_(execution) {}

  void beginTurn(ThreadView& /*thread*/, const Statement* /*turn*/) override {}
  bool step(const Pending& pending, const Decision& decision) override {
    execution_.run(pending, decision);
    return !execution_.hasStoppedThread();
  }

  [[nodiscard]] std::set<std::uintptr_t> sharedWords() const {
    std::set<std::uintptr_t> words;
    for (const auto& [word, use] : uses_) {
      if (isRacyWord(word) || (use.written && (use.shared || execution_.program().isReadByRule(word, 1))))
        words.insert(word);
    }
    return words;
  }

 private:
  struct Use {
    const ThreadView* first = nullptr;
    bool written = false;  ///< By a thread that was not merely preparing it for one that it then started.
    bool shared = false;
  };

  void onAccess(const MemoryAccess& access) override {
    const std::uintptr_t word = alignDown(access.address, 8);
    if (uses_.size() >= kMaxWordsWatched && !uses_.contains(word)) return;
    const ThreadView* thread = &execution_.current();
    Use& use = uses_.try_emplace(word, Use{thread}).first->second;
    use.shared |= use.first != thread;
    const ThreadOrigin origin = execution_.program().originOf(*thread);
    const bool prepares =
        !use.shared && (origin.region.contains(access.address) || origin.heap.contains(access.address));
    use.written |= access.writes && !prepares;
  }

  Execution& execution_;
  std::unordered_map<std::uintptr_t, Use> uses_;
  ScopedObserver observing_{execution_.program(), this};
};

void addKey(Outline& outline, EventId event, Range memory) {
  outline.keyEvents.insert(event);
  if (memory.size() == 0) return;
  outline.keyWords.insert(alignDown(memory.begin, 8));
  outline.sharedWords.insert(alignDown(memory.begin, 8));
}

std::vector<Fault> faultsOfRun(Execution& execution, bool isFinished) {
  std::vector<Fault> faults;
  while (const Fault* fault = execution.takeFault()) faults.push_back(*fault);
  const Ending ending = isFinished ? execution.ending() : Ending::Complete;
  if (ending == Ending::Deadlock || ending == Ending::Livelock) faults.push_back(execution.standstill());
  faults.resize(std::min(faults.size(), kMaxViolationsExplained));
  return faults;
}

}  // namespace

Rehearsed rehearse(Execution& execution, const std::vector<Statement>& statements, double seconds) {
  Rehearsed rehearsed;
  Outline& outline = rehearsed.outline;
  if (execution.hasStoppedThread()) return rehearsed;
  const MutedOutput muted;
  bool isFinished = false;
  {
    Rehearsal rehearsal(execution);
    isFinished = followScript(execution, statements, rehearsal);
    outline.sharedWords = rehearsal.sharedWords();
  }
  outline.length = execution.size();
  const std::vector<Fault> faults = faultsOfRun(execution, isFinished);
  const Guide guide = guideOf(execution);
  const Deadline deadline(seconds);
  for (const Fault& fault : faults) {
    const Range memory{fault.address, fault.address + fault.size};
    addKey(outline, fault.event, memory);
    for (const Remark& remark : fault.remarks) addKey(outline, remark.event, memory);
    const Evidence& evidence = rehearsed.evidence.emplace_back(
        experiment(execution, {fault.kind, execution.names().lineOf(fault)},
                   Guide(guide.begin(), guide.begin() + fault.event), deadline));
    for (const Decisive& decision : evidence.decisions) addKey(outline, decision.event, {});
    for (const Ordering& ordering : evidence.orderings) {
      for (const Touch* touch : {&ordering.first, &ordering.second})
        addKey(outline, touch->event, touch->operation ? Range{} : touch->memory);
    }
  }
  return rehearsed;
}

}  // namespace heddle
