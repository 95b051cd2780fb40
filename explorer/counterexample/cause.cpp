#include "explorer/counterexample/cause.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace heddle {
namespace {

constexpr std::size_t kMaxDecisionsTold = 2;

template <typename Predicate>
Deed* findLast(Story& story, Predicate matches) {
  const auto found = std::find_if(story.deeds.rbegin(), story.deeds.rend(), matches);
  return found == story.deeds.rend() ? nullptr : &*found;
}

class CauseWriter {
 public:
  CauseWriter(Execution& execution, Narrator& narrator, const Fault& fault, const Evidence& evidence)
      : execution_(execution), narrator_(narrator), fault_(fault), evidence_(evidence) {}

  std::string write() {
    if (fault_.kind == ViolationKind::Deadlock) say(explainLocks(execution_, narrator_, citations_));
    const bool isMemoryError =
        fault_.kind == ViolationKind::UseAfterFree || fault_.kind == ViolationKind::DoubleFree;
    if (fault_.kind == ViolationKind::DataRace || (isMemoryError && evidence_.orderings.size() < 2))
      say(explainAccesses(execution_, narrator_.story(), fault_, citations_));
    const bool isExplained = !sentences_.empty();
    say(decisions());
    if (!isExplained && !wakesWrongThread_) say(evidence_.orderings.size() == 2 ? gap() : order());
    if (evidence_.failingSchedules != 0 && !isExplained) {
      say(fmt::format("It seems to need no particular schedule: all {} that were tried fail in this way.",
                      evidence_.failingSchedules));
    }
    const std::string& teardown = narrator_.story().deeds.back().teardown;
    if (fault_.kind != ViolationKind::Leak && fault_.kind != ViolationKind::Exit)
      say(teardown.empty() ? citations_.teardown : teardown);
    return fmt::format("{}", fmt::join(sentences_, " "));
  }

 private:
  void say(std::string sentence) {
    if (!sentence.empty()) sentences_.push_back(std::move(sentence));
  }

  /// Only the first sentence names the kind of bug.
  [[nodiscard]] std::string labelled(std::string_view label, const std::string& clause) const {
    return fmt::format("{}{}.", sentences_.empty() ? std::string(label) + ": " : "Also, ", clause);
  }

  std::string decisions() {
    std::string_view label;
    std::vector<std::string> clauses;
    std::size_t count = 0;
    const auto wakes = [&](const Decisive& one) {
      return execution_.trail().details[one.event].action == Action::Notify;
    };
    for (auto next = evidence_.decisions.begin(); next != evidence_.decisions.end();) {
      const Decisive& decision = *next++;
      // The earlier notifications only decide who is waiting at the last.
      if (wakes(decision) && std::any_of(next, evidence_.decisions.end(), wakes)) continue;
      Deed* deed = citations_.operation(decision.event);
      if (deed == nullptr || ++count > kMaxDecisionsTold) continue;
      const auto [kind, clause] = describe(*deed, decision.otherVariant);
      if (label.empty()) label = kind;
      clauses.push_back(clause);
    }
    if (count > kMaxDecisionsTold)
      clauses.push_back(fmt::format("{} more such steps matter", count - kMaxDecisionsTold));
    return clauses.empty() ? "" : labelled(label, fmt::format("{}", fmt::join(clauses, ", and ")));
  }

  std::pair<std::string_view, std::string> describe(Deed& deed, std::uint32_t otherVariant) {
    const std::string actor = threadName(deed.thread);
    const Event& event = execution_.graph()[deed.event];
    if (deed.action == Action::Notify)
      return {isStuck() ? "Lost wake-up" : "Wrong waiter", wakeUp(deed, otherVariant)};
    if (Deed* missed = deed.step.stale ? citations_.operation(deed.missed) : nullptr) {
      const std::string own = citations_.did(deed);
      return {event.reads ? "Stale read" : "Reordered store",
              fmt::format("{} {} {} {} had {}", actor, own,
                          event.reads ? "and did not see that" : "and took effect first, although",
                          threadName(missed->thread), citations_.did(*missed, &Verb::participle))};
    }
    const std::string place = citations_.at(deed);
    if (deed.step.stale)
      return {"Stale read", fmt::format("{} did not see the latest write{}", actor, place)};
    if (deed.action == Action::Choice)
      return {"Choice", fmt::format("{}'s choose{} returned {}", actor, place, event.decision.variant)};
    if (event.cause == Cause::TimeOut)
      return {"Time-out", fmt::format("{}'s wait{} timed out", actor, place)};
    if (deed.action == Action::Kernel)
      return {"Unusual result",
              fmt::format("{}'s system call{} went this way, as it may: {}", actor, place, deed.step.text)};
    if (event.cause != Cause::Spurious) return {"Stall", fmt::format("{} was held up{}", actor, place)};
    if (deed.action == Action::Patience)
      return {"Spurious wake-up", fmt::format("{}'s wait{} returned with no notification", actor, place)};
    return {"Spurious failure", fmt::format("{}'s attempt{} failed for no reason, as it may", actor, place)};
  }

  std::string wakeUp(Deed& notification, std::uint32_t otherVariant) {
    wakesWrongThread_ = true;
    const auto waiters = execution_.program().waitersIn(execution_.trail().details[notification.event].read);
    const auto waiter = [&](std::uint32_t variant) {
      const ThreadId thread = waiters.at(variant)->id;
      Deed* wait = citations_.lastOperation(thread, notification.event);
      return threadName(thread) + (wait == nullptr ? "" : citations_.at(*wait));
    };
    const std::string deed = citations_.did(notification);
    // Under --switch-at explicit the event is a bare choice, which has read no queue.
    if (waiters.empty())
      return fmt::format("{} {} and woke one waiter, not another", threadName(notification.thread), deed);
    const std::string woken = waiter(execution_.graph()[notification.event].decision.variant);
    return fmt::format("{} {} and woke {}, not {}, which was waiting too", threadName(notification.thread),
                       deed, woken, waiter(otherVariant));
  }

  [[nodiscard]] bool isStuck() const {
    return fault_.kind == ViolationKind::Deadlock || fault_.kind == ViolationKind::Livelock;
  }

  [[nodiscard]] bool sleepsForEver(ThreadId id) const {
    const ThreadView& thread = execution_.program().thread(id);
    return isStuck() && thread.live() && (thread.pending->action == Action::Sleep || waitsInKernel(id));
  }

  [[nodiscard]] bool waitsInKernel(ThreadId id) const {
    const ThreadView& thread = execution_.program().thread(id);
    return thread.live() && thread.pending->action == Action::Kernel;
  }

  Deed* find(const Touch& touch) const {
    return touch.operation ? citations_.operation(touch.event)
                           : citations_.access(touch.event, touch.memory, touch.writes);
  }

  /// `partner` names the object of a touch that only another run gets to.
  Deed* find(const Touch& touch, const Deed* partner) {
    if (touch.stack.empty()) return find(touch);
    return partner == nullptr ? nullptr
                              : &imagined_.emplace(narrator_.imagine(touch, partner->phrase.object));
  }

  /// One thread's steps fell between two of another's.
  std::string gap() {
    const Ordering& opening = evidence_.orderings.front();
    const Ordering& closing = evidence_.orderings.back();
    Deed* before = find(opening.first);
    Deed* early = find(opening.second);
    Deed* late = find(closing.first);
    Deed* after = find(closing.second, late);
    if (before == nullptr || early == nullptr || late == nullptr || after == nullptr) return order();
    const bool losesWakeUp = sleepsForEver(before->thread) || sleepsForEver(early->thread);
    const auto notifies = [](const Deed* deed) { return deed->action == Action::Notify; };
    if (losesWakeUp && !waitsInKernel(before->thread) && !waitsInKernel(early->thread) &&
        std::ranges::none_of(std::array{before, early, late, after}, notifies))
      return order();
    const std::string_view label = losesWakeUp ? "Lost wake-up" : labelOfGap(*before, *early, *late, *after);
    if (late < early) std::swap(early, late);
    std::string intrusion = citations_.did(*early);
    if (Citations::phraseOf(*early) != Citations::phraseOf(*late)) {
      intrusion += " and " + citations_.did(*late);
    } else if (!sameLine(early->step.where, late->step.where)) {
      intrusion += " and again" + citations_.at(*late);
    }
    const std::string first = citations_.did(*before, &Verb::participle);
    const std::string victim = threadName(before->thread);
    return labelled(label, fmt::format("{} {} after {} had {} and before {} {}", threadName(early->thread),
                                       intrusion, victim, first, victim, citations_.did(*after)));
  }

  [[nodiscard]] std::string_view labelOfGap(const Deed& before, const Deed& early, const Deed& late,
                                            const Deed& after) const {
    if (fault_.kind == ViolationKind::UseAfterFree) return "Dangling pointer";
    if (before.writes || !early.writes) return "Atomicity violation";
    if (after.action == Action::CompareExchange && after.writes && late.writes) return "ABA";
    const bool writesBack = after.phrase.verb == kWrites && overlap(before.memory, after.memory);
    return writesBack && fault_.kind != ViolationKind::DoubleFree ? "Lost update" : "Check-then-act";
  }

  /// How the thread was left asleep.
  std::string lastSleep(ThreadId thread) {
    if (waitsInKernel(thread)) {
      Deed awaited = narrator_.awaitedBy(execution_.program().thread(thread));
      return "nothing woke " + threadName(thread) + citations_.at(awaited);
    }
    Deed* wait = citations_.lastOperation(thread, execution_.size());
    if (wait == nullptr) return "nothing woke " + threadName(thread);
    std::string text =
        fmt::format("no notification followed {}'s wait{}", threadName(thread), citations_.at(*wait));
    Deed* last = findLast(narrator_.story(), [&](const Deed& deed) {
      return deed.action == Action::Notify && overlap(deed.memory, wait->memory);
    });
    if (last == nullptr) return text;
    return last < wait ? fmt::format("{}: the last came before it{}", text, citations_.at(*last))
                       : "nothing woke " + threadName(thread);
  }

  std::string order() {
    if (evidence_.orderings.empty()) return "";
    const Ordering& ordering = evidence_.orderings.back();
    Deed* first = find(ordering.first);
    Deed* second = find(ordering.second, first);
    if (first == nullptr || second == nullptr) return "";
    const std::string early = citations_.did(*first);
    std::string clause = fmt::format("{} {} before {} {}", threadName(first->thread), early,
                                     threadName(second->thread), citations_.did(*second));
    for (const ThreadId thread : {first->thread, second->thread}) {
      if (sleepsForEver(thread)) return labelled("Lost wake-up", clause + ", and " + lastSleep(thread));
    }
    return labelled(first->teardown.empty() ? "Order violation" : "Teardown", clause);
  }

  Execution& execution_;
  Narrator& narrator_;
  const Fault& fault_;
  const Evidence& evidence_;
  Citations citations_{narrator_.story()};
  std::vector<std::string> sentences_;
  std::optional<Deed> imagined_;
  bool wakesWrongThread_ = false;
};

}  // namespace

Deed* Citations::operation(EventId event) const {
  // Under --switch-at explicit, later operations of the step belong to the same event.
  const auto found = std::ranges::find_if(
      story_.deeds, [&](const Deed& deed) { return deed.isOperation && deed.event == event; });
  return found == story_.deeds.end() ? nullptr : &*found;
}

Deed* Citations::access(EventId event, Range memory, std::optional<bool> writes) const {
  return findLast(story_, [&](const Deed& deed) {
    return deed.event == event && deed.phrase && overlap(deed.memory, memory) &&
           deed.writes == writes.value_or(deed.writes);
  });
}

Deed* Citations::lastOperation(ThreadId thread, EventId event) const {
  return findLast(story_, [&](const Deed& deed) {
    return deed.isOperation && deed.thread == thread && deed.event <= event && !deed.endsWait;
  });
}

std::string Citations::at(Deed& deed) {
  deed.step.decisive = true;
  if (teardown.empty()) teardown = deed.teardown;
  const SourceLine& where = deed.step.where;
  if (!deed.hasReadableLine()) return "";
  if (std::exchange(file_, where.file) == where.file) return fmt::format(" (line {})", where.line);
  return fmt::format(" ({})", shortLine(where));
}

const Phrase& Citations::phraseOf(const Deed& deed) {
  // "called done.count_down()" says more than "updated done".
  const bool isVague =
      deed.phrase.verb == kUpdates && deed.call.object.find_first_of(".>") != std::string::npos;
  return deed.call && (!deed.phrase || isVague || showsLibraryInsides(deed.phrase.object)) ? deed.call
                                                                                           : deed.phrase;
}

std::string Citations::did(Deed& deed, std::string_view Verb::*form) {
  const Phrase& phrase = phraseOf(deed);
  if (!phrase) return fmt::format("{} this step{}", form == &Verb::past ? "took" : "taken", at(deed));
  const bool isKnown = std::exchange(object_, phrase.object) == phrase.object && &phrase != &deed.call &&
                       deed.action != Action::Kernel;
  const bool hidesRelease = deed.phrase.verb == kFrees && &phrase == &deed.call;
  return fmt::format("{} {}{}{}", phrase.verb.*form, isKnown ? "it" : phrase.object,
                     hidesRelease ? ", which freed it" : "", at(deed));
}

std::string Citations::objectOf(const Deed& deed, std::string_view standIn) {
  const std::string& name = deed.phrase.object;
  return name.empty() || (deed.call && showsLibraryInsides(name)) ? std::string(standIn) : name;
}

std::string explainCause(Execution& execution, Narrator& narrator, const Fault& fault,
                         const Evidence& evidence) {
  for (Deed& deed : narrator.story().deeds) deed.step.decisive = false;
  return CauseWriter(execution, narrator, fault, evidence).write();
}

}  // namespace heddle
