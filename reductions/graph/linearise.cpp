#include "reductions/graph/linearise.hpp"

#include <algorithm>
#include <map>

namespace heddle {
namespace {

class Lineariser {
 public:
  Lineariser(const Trail& trail, const std::vector<EventId>& needed)
      : trail_(trail),
        graph_(trail.graph),
        queues_(graph_.threads()),
        heads_(graph_.threads()),
        kept_(graph_.size() + 1, needed.empty()),
        done_(graph_.size() + 1),
        last_(needed.empty() ? 0 : needed.back()) {
    done_[0] = true;
    std::vector<EventId> clock(graph_.width());
    for (const EventId id : needed) graph_.joinClock(clock.data(), graph_.porf(id));
    for (bool grew = !needed.empty(); grew;) {
      grew = false;
      for (EventId id = 1; id <= graph_.size(); ++id) {
        const EventId previous = graph_[id].previous;
        const bool endsStep = trail.details[id].continuesStep && kept_[previous] && previous != last_;
        if (kept_[id] || !(endsStep || graph_.contains(Clock(clock.data()), id))) continue;
        graph_.joinClock(clock.data(), graph_.porf(id));
        grew = kept_[id] = true;
      }
    }
    for (EventId id = 1; id <= graph_.size(); ++id) {
      if (kept_[id] && !graph_[id].defers()) queues_[graph_[id].thread()].push_back(id), ++left_;
    }
    numbers_.assign(graph_.threads(), 0);
  }

  Plan run() {
    for (ThreadId current = kRootThread; left_ != 0;) {
      if (!isReady(current, Strictness::Sequential)) current = choose(current);
      take(current);
    }
    return plan_;
  }

 private:
  enum class Strictness : std::uint8_t { Sequential, Causal, AnyEvent };

  [[nodiscard]] bool isPending(EventId id, ThreadId self) const {
    return kept_[id] && !done_[id] && graph_[id].thread() != self;
  }

  [[nodiscard]] bool eventIsReady(EventId id, Strictness strictness) const {
    const Event& event = graph_[id];
    if (isPending(event.previous, event.thread()) || isPending(event.source, event.thread())) return false;
    if (std::ranges::binary_search(graph_.standstills(), id)) {
      for (ThreadId other = 0; other < graph_.threads(); ++other) {
        if (isPending(graph_.porf(id)[other], event.thread())) return false;
      }
    }
    if (strictness != Strictness::Sequential || !event.writes) return true;
    // Earlier writes and their readers go first. The nearest kept write has already waited for the rest.
    const auto writes = graph_.writes(event.location);
    for (std::uint32_t rank = event.rank; rank-- > 0;) {
      if (isPending(writes[rank].event, event.thread())) return false;
      for (EventId reader = writes[rank].latestReader; reader != 0; reader = graph_[reader].earlierReader) {
        if (isPending(reader, event.thread())) return false;
      }
      if (kept_[writes[rank].event]) break;
    }
    return true;
  }

  [[nodiscard]] std::span<const EventId> nextStep(ThreadId thread) const {
    const std::span<const EventId> rest = std::span(queues_[thread]).subspan(heads_[thread]);
    std::size_t length = std::min<std::size_t>(1, rest.size());
    while (length < rest.size() && trail_.details[rest[length]].continuesStep) ++length;
    return rest.first(length);
  }

  [[nodiscard]] bool isReady(ThreadId thread, Strictness strictness) const {
    auto step = nextStep(thread);
    if (step.empty() || (step.back() == last_ && left_ != step.size() && strictness != Strictness::AnyEvent))
      return false;
    if (strictness == Strictness::AnyEvent) step = step.first(1);
    return std::ranges::all_of(step, [&](EventId id) { return eventIsReady(id, strictness); });
  }

  /// How many events the thread could run at a stretch, and whether that is all of them.
  std::pair<bool, std::size_t> stretch(ThreadId thread) {
    const std::size_t head = heads_[thread];
    const std::size_t left = left_;
    while (isReady(thread, Strictness::Sequential)) {
      const std::size_t length = nextStep(thread).size();
      heads_[thread] += length;
      left_ -= length;
    }
    const std::pair result(heads_[thread] != head && heads_[thread] == queues_[thread].size(),
                           heads_[thread] - head);
    heads_[thread] = head;
    left_ = left;
    return result;
  }

  ThreadId choose(ThreadId current) {
    std::pair<bool, std::size_t> longest;
    ThreadId best = kNoThread;
    for (ThreadId thread = 0; thread < graph_.threads(); ++thread) {
      if (const auto length = stretch(thread); length > longest) longest = length, best = thread;
    }
    if (best != kNoThread) return best;
    for (const Strictness strictness : {Strictness::Causal, Strictness::AnyEvent}) {
      for (ThreadId offset = 0; offset < graph_.threads(); ++offset) {
        if (const ThreadId thread = (current + offset) % graph_.threads(); isReady(thread, strictness))
          return thread;
      }
    }
    return current;
  }

  void take(ThreadId thread) {
    auto step = nextStep(thread);
    if (!isReady(thread, Strictness::Causal)) step = step.first(1);
    for (const EventId id : step) {
      const Event& event = graph_[id];
      Decision decision = event.decision;
      decision.thread = numbers_[thread];
      if (event.kind == OpKind::Spawn) numbers_[event.threads - 1] = ++spawned_;
      if (event.reads || event.writes) {
        std::vector<std::uint32_t>& ranks = placed_[event.location];
        const auto after =
            std::ranges::upper_bound(ranks, event.reads ? graph_[event.source].rank : event.rank);
        decision.source = static_cast<std::uint32_t>(after - ranks.begin());
        if (event.writes) ranks.insert(after, event.rank);
      }
      plan_.push_back(decision);
      done_[id] = true;
    }
    heads_[thread] += step.size();
    left_ -= step.size();
  }

  const Trail& trail_;
  const Graph& graph_;
  std::vector<std::vector<EventId>> queues_;
  std::vector<std::size_t> heads_;
  std::vector<bool> kept_;
  std::vector<bool> done_;
  EventId last_;
  std::size_t left_ = 0;
  std::vector<ThreadId> numbers_;
  ThreadId spawned_ = 0;
  std::map<LocationId, std::vector<std::uint32_t>> placed_;
  Plan plan_;
};

}  // namespace

Plan linearise(const Trail& trail, const std::vector<EventId>& needed) {
  return Lineariser(trail, needed).run();
}

}  // namespace heddle
