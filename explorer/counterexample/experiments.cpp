// Each experiment changes one thing in the failing run and keeps the rest of its schedule, as far as it fits.
// The orderings that are tried are the races of dynamic partial-order reduction: conflicting operations that
// nothing else orders. They include those with what the other threads would have done after the failure.
#include "explorer/counterexample/experiments.hpp"

#include <algorithm>
#include <map>
#include <span>

#include "explorer/counterexample/story.hpp"
#include "reductions/strategies/interleaving.hpp"
#include "runtime/host/host.hpp"

namespace heddle {
namespace {

constexpr std::size_t kMaxEventsOfRun = 100'000;
constexpr std::uint64_t kMaxEventsOfExperiments = 500'000;
constexpr EventId kMaxEventsAfterFailure = 500;
constexpr std::size_t kMaxTouchesOfEvent = 200;
constexpr std::size_t kMaxEventsOfSection = 64;
constexpr std::uint32_t kMaxChoicesTried = 4;
constexpr std::size_t kMaxRacesOfEvent = 3;
constexpr std::size_t kEventsSearchedForRace = 256;

/// Notes all that a run touches, and from some event of one thread on, where it does so.
class Recorder final : Observer {
 public:
  Recorder(Execution& execution, GuidedRunner& runner) : execution_(execution), runner_(runner) {
    runner_.beforeEvent = [this](const ThreadView& thread) { beforeEvent(thread); };
  }
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;
  ~Recorder() override { runner_.beforeEvent = nullptr; }

  void beforeEvent(const ThreadView& thread) {
    const Operation& operation = *thread.pending;
    if (thread.pathHash == watched && ++watchedEvents_ == watchedFrom) firstWatched = execution_.size() + 1;
    Touch touch{.thread = thread.id,
                .event = execution_.size() + 1,
                .memory = {operation.address, operation.address + operation.size},
                .writes = operation.kind != OpKind::Load,
                .operation = operation};
    if (operation.action == Action::Notify || operation.action == Action::Choice) {
      const Value value = operation.accessesMemory() ? execution_.program().load(thread.location) : 0;
      touch.choices = operation.outcome(value, 0).variants;
    }
    if (watches(thread)) touch.stack = execution_.program().stackOf(thread);
    touches.resize(touch.event + 1);
    touches.back() = {std::move(touch)};
  }

  /// By event: its operation, and then its plain accesses.
  std::vector<std::vector<Touch>> touches;
  std::optional<std::uint64_t> watched;  ///< A path hash.
  std::size_t watchedFrom = 0;           ///< Among that thread's events, from 1.
  EventId firstWatched = 0;

 private:
  [[nodiscard]] bool watches(const ThreadView& thread) const {
    return thread.pathHash == watched && watchedEvents_ - watchedFrom < kMaxEventsOfSection;
  }

  void add(Touch touch) {
    touch.thread = execution_.current().id;
    touch.event = execution_.size();
    if (touch.event + 1 != touches.size() || touches.back().size() >= kMaxTouchesOfEvent) return;
    if (watches(execution_.current())) touch.stack = captureStack();
    touches.back().push_back(std::move(touch));
  }

  void onAccess(const MemoryAccess& access) override {
    add({.memory = {access.address, access.address + access.size}, .writes = access.writes});
  }
  void onFree(Range block) override { add({.memory = block, .writes = true, .frees = true}); }

  Execution& execution_;
  GuidedRunner& runner_;
  std::size_t watchedEvents_ = 0;
  ScopedObserver observing_{execution_.program(), this};
};

/// The touches of an event's operation, and if that takes a lock, those up to its release.
std::vector<const Touch*> sectionAt(std::span<const std::vector<Touch>> touches, EventId event) {
  const Touch& head = touches[event].front();
  std::vector<const Touch*> section{&head};
  for (std::size_t events = 0; takesLock(head.operation->action) && event < touches.size(); ++event) {
    const Touch& next = touches[event].front();
    if (next.thread != head.thread) continue;
    const bool releases = next.operation->action == Action::Unlock && overlap(next.memory, head.memory);
    if (releases || ++events > kMaxEventsOfSection) break;
    for (const Touch& touch : touches[event]) {
      if (!overlap(touch.memory, head.memory)) section.push_back(&touch);
    }
  }
  return section;
}

bool isWorthReordering(const Operation& operation) {
  const Action action = operation.action;
  return operation.accessesMemory() && action != Action::Unlock && action != Action::Wake &&
         action != Action::Sleep && action != Action::Schedule && action != Action::Internal;
}

class Experimenter {
 public:
  Experimenter(Execution& execution, const Finding& target, const Guide& guide, const Deadline& deadline)
      : execution_(execution),
        target_(target),
        guide_(guide),
        deadline_(deadline),
        length_(static_cast<EventId>(guide.size())) {}

  Evidence run() {
    Evidence evidence;
    if (length_ > kMaxEventsOfRun || isLate() || !record()) return evidence;
    evidence.decisions = tryDecisions();
    const auto isStale = [&](const Decisive& decision) { return guide_[decision.event - 1].age != 0; };
    if (std::ranges::any_of(evidence.decisions, isStale)) return evidence;
    if (evidence.decisions.empty())
      evidence.failingSchedules = runner_.countSchedulesIfAllFail(limit_, [this] { return isLate(); });
    for (const Race& race : choose(tryRaces())) evidence.orderings.push_back(refine(race));
    if (!evidence.orderings.empty()) evidence.failingSchedules = 0;
    return evidence;
  }

 private:
  struct Race {
    EventId first = 0;
    EventId second = 0;
    bool runsOn = false;  ///< Once it is ahead, the second thread runs as far as it can.
  };

  [[nodiscard]] bool isLate() const {
    return runner_.eventsRun() > kMaxEventsOfExperiments || deadline_.passed();
  }
  [[nodiscard]] const Touch& operationAt(EventId event) const { return touches_[event].front(); }
  [[nodiscard]] ThreadId threadAt(EventId event) const { return operationAt(event).thread; }

  /// Repeats the failing run, and lets the other threads go on. Operations that stay blocked come last, and
  /// are not in the graph.
  bool record() {
    Recorder recorder(execution_, runner_);
    if (runner_.follow(guide_, limit_) != RunResult::Fails || guideOf(execution_) != guide_) return false;
    while (execution_.size() < length_ + kMaxEventsAfterFailure && !execution_.program().status().exited) {
      const auto threads = execution_.threads();
      const auto next = std::ranges::find_if(threads, [&](const ThreadView* thread) {
        return hasWork(execution_, *thread) && thread->pending->kind != OpKind::Exit;
      });
      if (next == threads.end()) break;
      const ThreadView& thread =
          execution_.midStep() && hasWork(execution_, execution_.current()) ? execution_.current() : **next;
      recorder.beforeEvent(thread);
      execution_.run(execution_.newest(execution_.pending(thread)));
    }
    graph_ = execution_.graph();
    details_ = execution_.trail().details;
    extended_ = guideOf(execution_);
    touches_ = std::move(recorder.touches);
    touches_.resize(graph_.size() + 1);
    for (EventId id = 1; id <= graph_.size(); ++id) touches_[id].front().writes = graph_[id].writes;
    for (const ThreadView* thread : execution_.threads()) {
      if (!thread->live() || !thread->pending->blocking) continue;
      const Operation& operation = *thread->pending;
      const Range memory{operation.address, operation.address + operation.size};
      touches_.push_back(
          {{thread->id, static_cast<EventId>(touches_.size()), memory, true, false, operation}});
      extended_.push_back({thread->pathHash, execution_.newest(execution_.pending(*thread)).signature});
    }
    return true;
  }

  std::vector<Decisive> tryDecisions() {
    std::vector<Decisive> decisive;
    for (EventId id = length_; id != 0 && !isLate(); --id) {
      const Hint& hint = guide_[id - 1];
      const std::uint32_t variants =
          std::clamp(operationAt(id).choices, hint == hint.ordinary() ? 0U : 1U, kMaxChoicesTried);
      for (std::uint32_t variant = 0; variant < variants; ++variant) {
        Guide edited = guide_;
        (edited[id - 1] = hint.ordinary()).variant = variant;
        const bool isSame = edited == guide_ && hint.cause == Cause::Ordinary;
        if (isSame || runner_.follow(edited, limit_) == RunResult::Fails) continue;
        decisive.push_back({id, variant});
        break;
      }
    }
    std::ranges::reverse(decisive);
    return decisive;
  }

  [[nodiscard]] EventId startOfStep(EventId event) const {
    while (details_[event].continuesStep && graph_[event].previous == event - 1 && event > 1) --event;
    return event;
  }

  /// Whether the thread got to `event` only because of `cause`.
  [[nodiscard]] bool isReachedThrough(EventId event, EventId cause) const {
    const EventId previous = event > graph_.size() ? graph_.last(threadAt(event)) : graph_[event].previous;
    return graph_.contains(graph_.porf(previous), cause);
  }

  [[nodiscard]] bool conflict(const Touch& first, const Touch& second) const {
    if (overlap(first.memory, second.memory)) {
      const Operation& later = *second.operation;
      const bool wouldBlock =
          later.blocking && later.outcome(details_[first.event].read, 0).effect == Effect::Blocks;
      return (first.writes || second.writes) && !wouldBlock;
    }
    const auto changesRule = [&](const Touch& touch) {
      return touch.writes && execution_.program().isReadByRule(touch.memory.begin, touch.memory.size());
    };
    return target_.kind == ViolationKind::Invariant && changesRule(first) && changesRule(second);
  }

  /// The latest first.
  std::vector<Race> findRaces() const {
    std::vector<Race> races;
    std::map<std::uintptr_t, std::vector<EventId>> earlier;
    for (EventId second = 1; second < touches_.size(); ++second) {
      const Touch& touch = operationAt(second);
      if (!isWorthReordering(*touch.operation)) continue;
      std::vector<EventId>& candidates =
          earlier[target_.kind == ViolationKind::Invariant ? 0 : touch.memory.begin];
      const std::size_t before = races.size();
      for (std::size_t age = 1; age <= std::min(candidates.size(), kEventsSearchedForRace); ++age) {
        const EventId first = candidates[candidates.size() - age];
        // Besides the nearest: the first that came since the thread's own last access.
        const bool isFirstSince =
            age < candidates.size() && threadAt(candidates[candidates.size() - age - 1]) == touch.thread;
        if (races.size() - before < kMaxRacesOfEvent + (isFirstSince ? 1 : 0) &&
            threadAt(first) != touch.thread && conflict(operationAt(first), touch) &&
            !isReachedThrough(second, startOfStep(first)))
          races.push_back({first, second});
      }
      if (second <= length_) candidates.push_back(second);
    }
    std::ranges::stable_sort(races, std::greater(), &Race::first);
    return races;
  }

  /// Holds back the first event's step, and all that follows from it, until the second has run.
  [[nodiscard]] Guide reversed(const Race& race) const {
    const EventId start = startOfStep(race.first);
    Guide guide(extended_.begin(), extended_.begin() + start - 1);
    Guide rest;
    for (EventId id = start; id <= graph_.size(); ++id) {
      const bool waits = id > race.second || graph_.contains(graph_.porf(id), start);
      if (id != race.second) (waits ? rest : guide).push_back(extended_[id - 1]);
    }
    guide.push_back(extended_[race.second - 1]);
    // A hint that fits nothing: if the thread now takes another path, it follows that to its end.
    guide.push_back(
        {.thread = guide.back().thread, .signature = static_cast<std::uint16_t>(~guide.back().signature)});
    if (race.runsOn)
      std::erase_if(rest, [&](const Hint& hint) { return hint.thread == guide.back().thread; });
    guide.insert(guide.end(), rest.begin(), rest.end());
    return guide;
  }

  std::vector<Race> tryRaces() {
    std::vector<Race> decisive;
    const std::vector<Race> races = findRaces();
    for (const bool runsOn : {false, true}) {
      for (Race race : races) {
        if (isLate()) break;
        race.runsOn = runsOn;
        const RunResult result = runner_.follow(reversed(race), limit_);
        if (result == RunResult::Passes || (result == RunResult::Open && execution_.size() >= limit_))
          decisive.push_back(race);
      }
      if (!decisive.empty()) break;
    }
    return decisive;
  }

  [[nodiscard]] std::size_t countEvents(ThreadId thread, EventId first, EventId last) const {
    std::size_t count = 0;
    for (EventId id = first; id <= last; ++id) count += threadAt(id) == thread ? 1 : 0;
    return count;
  }

  /// Whether the two are more than critical sections that merely use one lock.
  [[nodiscard]] bool sharesData(const Race& race) const {
    if (race.second > length_ || !takesLock(operationAt(race.first).operation->action)) return true;
    const auto failing = std::span(touches_).first(length_ + 1);
    const Touch first =
        closestConflict(sectionAt(failing, race.first), sectionAt(failing, race.second)).first;
    return !first.operation || first.event != race.first;
  }

  /// The narrowest gap in one thread that another's steps have to fall into, or else the latest ordering, if
  /// possible between steps that the failing run takes.
  [[nodiscard]] std::vector<Race> choose(std::vector<Race> decisive) const {
    if (decisive.empty()) return {};
    std::vector<Race> chosen{decisive.front()};
    std::erase_if(decisive, [&](const Race& race) { return !sharesData(race); });
    std::stable_partition(decisive.begin(), decisive.end(),
                          [&](const Race& race) { return race.second <= length_; });
    if (!decisive.empty()) chosen = {decisive.front()};
    std::size_t narrowest = SIZE_MAX;
    for (const Race& closing : decisive) {
      for (const Race& opening : decisive) {
        const ThreadId thread = threadAt(opening.first);
        if (thread != threadAt(closing.second) || threadAt(opening.second) != threadAt(closing.first) ||
            opening.first > closing.first || opening.second > std::min(closing.second, length_))
          continue;
        if (const std::size_t width = countEvents(thread, opening.first, closing.second); width < narrowest)
          narrowest = width, chosen = {opening, closing};
      }
    }
    return chosen;
  }

  /// Two critical sections are ordered by their lock, but the order matters for the data that they share.
  Ordering refine(const Race& race) {
    const auto failing = std::span(touches_).first(length_ + 1);
    const std::vector<const Touch*> firsts = sectionAt(failing, race.first);
    if (race.second <= length_) return closestConflict(firsts, sectionAt(failing, race.second));
    Recorder preview(execution_, runner_);
    preview.watched = extended_[race.second - 1].thread;
    preview.watchedFrom = countEvents(threadAt(race.second), 1, race.second);
    runner_.follow(reversed(race), limit_);
    if (preview.firstWatched == 0) return {operationAt(race.first), operationAt(race.second)};
    Ordering ordering = closestConflict(firsts, sectionAt(preview.touches, preview.firstWatched));
    ordering.second.thread = threadAt(race.second);
    ordering.second.event = race.second;
    return ordering;
  }

  /// A release of memory tells most, a read and a write more than two writes, and data more than operations.
  static Ordering closestConflict(const std::vector<const Touch*>& firsts,
                                  const std::vector<const Touch*>& seconds) {
    std::pair best(firsts.front(), seconds.front());
    int bestRank = 0;
    for (const Touch* second : std::span(seconds).subspan(1)) {
      for (const Touch* first : std::span(firsts).subspan(1)) {
        if (!overlap(first->memory, second->memory) || (!first->writes && !second->writes) ||
            (first->operation && !isWorthReordering(*first->operation)) ||
            (second->operation && !isWorthReordering(*second->operation)))
          continue;
        const int rank = first->frees || second->frees     ? 4
                         : first->writes != second->writes ? 3
                         : first->operation                ? 1
                                                           : 2;
        if (rank > bestRank) bestRank = rank, best = {first, second};
      }
    }
    return {*best.first, *best.second};
  }

  Execution& execution_;
  const Finding& target_;
  const Guide& guide_;
  const Deadline& deadline_;
  EventId length_;
  EventId limit_ = experimentLimit(execution_, length_);
  GuidedRunner runner_{execution_, target_, true};
  Graph graph_;
  GrowingArray<EventDetail> details_{1};
  Guide extended_;
  std::vector<std::vector<Touch>> touches_;
};

}  // namespace

Evidence experiment(Execution& execution, const Finding& target, const Guide& guide,
                    const Deadline& deadline) try {
  return Experimenter(execution, target, guide, deadline).run();
} catch (const Uncheckable&) {
  // Only what follows the failure was refused.
  execution.program().view().refusal.reset();
  return {};
}

}  // namespace heddle
