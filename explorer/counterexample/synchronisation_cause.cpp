// The causes that the failing run shows by itself, in its locks and its happens-before order.
#include <fmt/format.h>

#include <algorithm>

#include "explorer/counterexample/cause.hpp"

namespace heddle {
namespace {

constexpr std::size_t kMaxThreadsInChain = 4;

/// The events that took the locks which are held after `last`.
std::vector<EventId> heldLocks(const Trail& trail, EventId last) {
  std::vector<EventId> held;
  for (EventId id = 1; id <= last; ++id) {
    const Event& event = trail.graph[id];
    if (!event.writes) continue;
    if (takesLock(trail.details[id].action)) held.push_back(id);
    if (trail.details[id].action != Action::Unlock) continue;
    const auto taken = std::find_if(held.rbegin(), held.rend(), [&](EventId lock) {
      return trail.graph[lock].location == event.location && trail.graph[lock].thread() == event.thread();
    });
    if (taken != held.rend()) held.erase(std::next(taken).base());
  }
  return held;
}

std::vector<EventId> locksOf(const Trail& trail, const Deed& deed) {
  std::vector<EventId> held = heldLocks(trail, deed.event);
  std::erase_if(held, [&](EventId lock) { return trail.graph[lock].thread() != deed.thread; });
  return held;
}

class AccessExplainer {
 public:
  AccessExplainer(const Trail& trail, Citations& citations, Deed& first, Deed& second)
      : trail_(trail), graph_(trail.graph), citations_(citations), first_(first), second_(second) {}

  /// Why the first does not happen before the second.
  std::string reason() {
    for (const auto part :
         {&AccessExplainer::weakOrder, &AccessExplainer::locks, &AccessExplainer::lastContact}) {
      if (std::string text = (this->*part)(); !text.empty()) return text;
    }
    return fmt::format("and {} had not synchronised with {} in between", threadName(second_.thread),
                       threadName(first_.thread));
  }

 private:
  [[nodiscard]] bool followsFirst(Clock clock) const {
    return clock[first_.thread] + (first_.isOperation ? 1 : 0) > first_.event;
  }

  /// The first read on the way between them that would order them, if it synchronised.
  std::string weakOrder() {
    const Clock past = graph_.porf(second_.event);
    const Clock ordered = graph_.happensBefore(second_.event);
    for (EventId id = first_.event + 1; id <= second_.event; ++id) {
      const Event& read = graph_[id];
      const Action action = trail_.details[id].action;
      if (!read.reads || (action != Action::Atomic && action != Action::CompareExchange) ||
          !graph_.contains(ordered, id) || !graph_.contains(past, id) ||
          !followsFirst(graph_.happensBefore(read.source)) || followsFirst(graph_.happensBefore(id)))
        continue;
      Deed* reader = citations_.operation(id);
      Deed* writer = citations_.operation(read.source);
      if (reader == nullptr || writer == nullptr) continue;
      const bool isReleased =
          releases(graph_[read.source].order) || graph_[read.source].releaseFence > first_.event;
      const std::string written = citations_.did(*writer);
      return fmt::format("with too weak an order between them: {} {}{}, and {} {}{}",
                         threadName(writer->thread), written, isReleased ? "" : " without release",
                         threadName(reader->thread), citations_.did(*reader),
                         acquires(read.order) ? "" : " without acquire");
    }
    return "";
  }

  std::string locks() {
    const std::vector<EventId> firsts = locksOf(trail_, first_);
    const std::vector<EventId> seconds = locksOf(trail_, second_);
    for (const EventId lock : firsts) {
      const auto shared = std::ranges::find(seconds, graph_[lock].location,
                                            [&](EventId other) { return graph_[other].location; });
      Deed* deed = citations_.operation(lock);
      if (shared != seconds.end() && deed != nullptr)
        return fmt::format("while both held {} only shared{}", lockName(*deed), citations_.at(*deed));
    }
    if (firsts.empty() && seconds.empty()) return "";
    const Deed& outsider = firsts.empty() ? first_ : second_;
    Deed* lock = citations_.operation(firsts.empty() ? seconds.back() : firsts.back());
    if (lock == nullptr) return "";
    std::string text = fmt::format("and only {} held {}", threadName(lock->thread), lockName(*lock));
    text += citations_.at(*lock);
    Deed* unlock = citations_.lastOperation(outsider.thread, outsider.event);
    if (unlock == nullptr || unlock->action != Action::Unlock || !overlap(unlock->memory, lock->memory))
      return text;
    return fmt::format("{}: {} had just unlocked it{}", text, threadName(unlock->thread),
                       citations_.at(*unlock));
  }

  /// The first thread's last operation that does happen before the second access.
  std::string lastContact() {
    const EventId known = graph_.happensBefore(second_.event)[first_.thread];
    Deed* contact = known == 0 ? nullptr : citations_.lastOperation(first_.thread, known);
    if (contact == nullptr || !contact->phrase || contact->isAllLibrary) return "";
    return fmt::format("but {} had already {}, the last of its steps that {} waits for",
                       threadName(first_.thread), citations_.did(*contact, &Verb::participle),
                       threadName(second_.thread));
  }

  static std::string lockName(const Deed& deed) { return Citations::objectOf(deed, "a library's lock"); }

  const Trail& trail_;
  const Graph& graph_;
  Citations& citations_;
  Deed& first_;
  Deed& second_;
};

}  // namespace

std::string explainLocks(Execution& execution, Narrator& narrator, Citations& citations) {
  const Graph& graph = execution.graph();
  const std::vector<EventId> held = heldLocks(execution.trail(), execution.size());
  const auto lockAwaitedBy = [&](const ThreadView& thread) -> EventId {
    if (!thread.live() || !takesLock(thread.pending->action) || execution.canRun(thread)) return 0;
    const auto lock =
        std::ranges::find(held, thread.location, [&](EventId id) { return graph[id].location; });
    return lock == held.end() ? 0 : *lock;
  };
  const auto holderOf = [&](EventId lock) -> const ThreadView& {
    return execution.program().thread(graph[lock].thread());
  };
  const auto threads = execution.threads();
  const auto waiter =
      std::ranges::find_if(threads, [&](const ThreadView* thread) { return lockAwaitedBy(*thread) != 0; });
  if (waiter == threads.end()) return "";

  // Each lock's holder waits for the next.
  std::vector<EventId> chain;
  EventId next = lockAwaitedBy(**waiter);
  for (; next != 0 && std::ranges::find(chain, next) == chain.end(); next = lockAwaitedBy(holderOf(next)))
    chain.push_back(next);
  const bool isCycle = next != 0;
  chain.erase(chain.begin(), isCycle ? std::ranges::find(chain, next) : chain.end() - 1);
  if (isCycle) std::rotate(chain.begin(), std::ranges::min_element(chain), chain.end());

  const auto wants = [&](const ThreadView& thread, std::string_view standIn) {
    Deed awaited = narrator.awaitedBy(thread);
    return (standIn.empty() ? Citations::objectOf(awaited, "a library's lock") : std::string(standIn)) +
           citations.at(awaited);
  };
  std::vector<std::string> clauses;
  for (const EventId lock : chain) {
    const ThreadView& holder = holderOf(lock);
    Deed* taken = citations.operation(lock);
    if (taken == nullptr) return "";
    if (clauses.size() == kMaxThreadsInChain) {
      clauses.push_back(fmt::format("and so on, round {} threads", chain.size()));
      break;
    }
    const std::string holds = Citations::objectOf(*taken, "a library's lock") + citations.at(*taken);
    if (isCycle) {
      clauses.push_back(fmt::format("{} holds {} and wants {}", threadName(holder.id), holds,
                                    wants(holder, chain.size() == 1 ? "it again" : "")));
    } else if (holder.live()) {
      Deed awaited = narrator.awaitedBy(holder);
      clauses.push_back(
          fmt::format("{} holds {} while it waits{}", threadName(holder.id), holds, citations.at(awaited)));
    } else {
      clauses.push_back(fmt::format("{} ended while it held {}", threadName(holder.id), holds));
    }
  }
  if (isCycle) return fmt::format("Lock cycle: {}.", fmt::join(clauses, "; "));
  const auto last = std::ranges::find(threads, chain.front(),
                                      [&](const ThreadView* thread) { return lockAwaitedBy(*thread); });
  return fmt::format("Lock never released: {}, and {} wants {}.", clauses.front(), threadName((*last)->id),
                     wants(**last, "it"));
}

std::string explainAccesses(Execution& execution, Story& story, const Fault& fault, Citations& citations) {
  const auto other =
      std::ranges::find_if(fault.remarks, [](const Remark& remark) { return remark.event != 0; });
  if (other == fault.remarks.end()) return "";
  const Range memory{fault.address, fault.address + std::max<std::size_t>(fault.size, 1)};
  Deed* first = citations.access(other->event, memory, true);
  if (first == nullptr) first = citations.access(other->event, memory);
  Deed* second = citations.access(fault.event, memory);
  // An operation that faults is not run, and a scope's end is no step.
  Deed failure = story.deeds.back();
  failure.phrase = {kUses, first == nullptr ? "" : first->phrase.object};
  if (second == nullptr || second == first) second = &failure;
  if (first == nullptr || first->thread != other->thread) return "";

  const std::string early = citations.did(*first);
  const std::string late = citations.did(*second);
  const bool isRace = fault.kind == ViolationKind::DataRace;
  if (first->thread == second->thread)
    return fmt::format("Dangling pointer: {} {}, and then {}.", threadName(first->thread), early, late);
  const std::string both = fmt::format("{}: {} {} and {} {}", isRace ? "Data race" : "Teardown",
                                       threadName(first->thread), early, threadName(second->thread), late);
  const Clock known = execution.graph().happensBefore(second->event);
  if (!isRace && known[first->thread] > first->event) return both + " afterwards.";
  return fmt::format("{}, {}.", both,
                     AccessExplainer(execution.trail(), citations, *first, *second).reason());
}

}  // namespace heddle
