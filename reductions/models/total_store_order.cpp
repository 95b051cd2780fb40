// x86-TSO under the usual mapping: a load may overtake earlier stores, unless a read-modify-write (even
// a failed one), a seq_cst store, a seq_cst fence or a thread's creation, end or join lies between.
// An update in a library's model counts as the instruction that the real library has there.
#include "reductions/models/memory_model.hpp"

namespace heddle {
namespace {

bool drainsStores(const Event& event) {
  switch (event.kind) {
    case OpKind::Store:
    case OpKind::Fence: return event.order == Order::SeqCst;
    case OpKind::Update: return event.instruction == Instruction::Locked;
    case OpKind::Load:
    case OpKind::Choose:
    case OpKind::Pause: return false;
    default: return true;
  }
}

bool stores(const Event& event) { return event.writes && event.instruction != Instruction::Load; }

class TotalStoreOrder final : public MemoryModel {
 public:
  std::uint32_t oldestVisible(const Graph& graph, const Pending& pending) override {
    // A path through an update that is really a load is causal, but leaves earlier stores in their buffer.
    if (pending.operation->fresh || !graph.hasUpdatesThatLoad() || !graph.standstills().empty())
      return oldestInPorf(graph, pending);
    return newestSeen(graph, graph.happensBefore(graph.last(pending.thread)), pending.location);
  }

 private:
  /// How the walk arrived at an event: at it alone, at all of its thread up to it, or at all but the
  /// stores that are still buffered there.
  enum Reach : std::uint8_t { kItself = 1, kPrefix = 2, kPrefixButStores = 4 };

  bool hasFurtherAxioms(const Graph& /*graph*/, const Pending& /*pending*/) override { return true; }

  // Walks the global order backwards from the last event, looking for it.
  bool lastEventIsConsistent(const Graph& graph) override {
    horizon_ = horizonOfLast(graph);
    seen_.assign(graph.size() + 1 - horizon_, 0);
    queue_.clear();
    reachPredecessors(graph, graph.size());
    while (!queue_.empty()) {
      const auto [id, how] = queue_.back();
      queue_.pop_back();
      if (id == graph.size()) return false;
      const Event& event = graph[id];
      if (how == kItself) {
        reachPredecessors(graph, id);
        continue;
      }
      if (how == kPrefix || !stores(event) || drainsStores(event)) reach(id, kItself);
      reach(event.previous, how);
    }
    return true;
  }

  void reachPredecessors(const Graph& graph, EventId id) {
    const Event& event = graph[id];
    reach(event.previous, stores(event) || drainsStores(event) ? kPrefix : kPrefixButStores);
    if (graph[event.source].thread() != event.thread()) reach(event.source, kItself);
    if (!event.writes) return;
    const Write& overwritten = graph.writes(event.location)[event.rank - 1];
    reach(overwritten.event, kItself);
    for (EventId reader = overwritten.latestReader; reader != 0; reader = graph[reader].earlierReader) {
      if (reader != id) reach(reader, kItself);
    }
  }

  void reach(EventId id, Reach how) {
    if (id < horizon_ || (seen_[id - horizon_] & how) != 0) return;
    seen_[id - horizon_] |= how;
    queue_.emplace_back(id, how);
  }

  EventId horizon_ = 0;
  std::vector<std::uint8_t> seen_;
  std::vector<std::pair<EventId, Reach>> queue_;
};

}  // namespace

std::unique_ptr<MemoryModel> makeTotalStoreOrder() { return std::make_unique<TotalStoreOrder>(); }

}  // namespace heddle
