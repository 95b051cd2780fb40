#include "reductions/states/analysis/witnesses.hpp"

#include <algorithm>
#include <boost/dynamic_bitset.hpp>
#include <map>
#include <unordered_map>

namespace heddle::states {
namespace {

/// Bits for the carriers of one flow after another. The fewer are set, the more sinks can be struck.
using Knowledge = boost::dynamic_bitset<>;

/// A label has the order of what happened. On an older value an update may fail, or succeed, with another.
bool isSeqCstOnAnyValue(const Operation& operation) {
  const bool mayFail =
      operation.kind == OpKind::Update && operation.action != Action::Atomic && !operation.blocking;
  return operation.order == Order::SeqCst && (!mayFail || operation.failureOrder == Order::SeqCst);
}

/// Follows what is known of one source.
class Monitor {
 public:
  Monitor(const StateGraph& graph, const Hazard& hazard, bool checksRobustness)
      : graph_(graph), checksRobustness_(checksRobustness), roles_(graph.labels().size()) {
    for (const Point point : hazard.sources) roles_[point.label].sources |= 1U << point.phase;
    for (const Point point : hazard.sinks) {
      roles_[point.label].sinks |= 1U << point.phase;
      sinkThreads_.push_back(graph.labels()[point.label].thread);
    }
    std::ranges::sort(sinkThreads_);
    sinkThreads_.erase(std::unique(sinkThreads_.begin(), sinkThreads_.end()), sinkThreads_.end());
    location_ = graph.labels()[hazard.sources.front().label].location;
    addPart(hazard.relation, hazard.queue);
    if (!checksRobustness) return;
    addPart(Relation::Sequential);
    const auto isSeqCst = [&](Point sink) {
      return isSeqCstOnAnyValue(graph.labels()[sink.label].operation);
    };
    if (std::ranges::all_of(hazard.sinks, isSeqCst) && Flow(graph, Relation::SeqCst).isSeqCst(location_))
      addPart(Relation::SeqCst);
  }

  [[nodiscard]] bool isSource(LabelId label) const { return roles_[label].sources != 0; }

  /// Follows the labels from a source at `start` in the first of them, or if that is `Before` from `known`.
  /// False if it strikes.
  bool follow(std::span<const LabelId> labels, Knowledge& known, Point::Phase start) const {
    for (const LabelId id : labels) {
      const Label& label = graph_.labels()[id];
      const auto passes = [&](Point::Phase phase) {
        if (start == phase && phase != Point::Before) begin(known, label.thread), start = Point::Before;
        return start != Point::Before || (roles_[id].sinks >> phase & 1) == 0 ||
               !isStruck(known, label.thread);
      };
      if (!passes(Point::Before)) return false;
      if (start == Point::Before) transfer(known, id, &Flow::learnt);
      if (!passes(Point::During)) return false;
      // By coherence an access that takes the newest write hides the older ones from all that follow it.
      if (checksRobustness_ && label.operation.accessesMemory() && label.location == location_ &&
          !label.isProbe && !label.commutes)
        known.set(label.thread);
      if (start == Point::Before) transfer(known, id, &Flow::passedOn);
      if (!passes(Point::After)) return false;
    }
    return true;
  }

  /// Calls `visit(first, phase)` for each source among the labels.
  template <typename Visit>
  void forEachStart(std::span<const LabelId> labels, Visit visit) const {
    for (std::size_t index = 0; index < labels.size(); ++index) {
      for (const Point::Phase phase : {Point::During, Point::After}) {
        if ((roles_[labels[index]].sources >> phase & 1) != 0) visit(labels.subspan(index), phase);
      }
    }
  }

  /// A thread never forgets.
  [[nodiscard]] bool isSafeForGood(const Knowledge& known) const {
    return std::ranges::all_of(sinkThreads_, [&](ThreadId thread) { return isSafe(known, thread); });
  }

 private:
  struct Role {
    std::uint8_t sources = 0;
    std::uint8_t sinks = 0;
  };
  struct Part {
    Flow flow;
    std::size_t offset;
    bool isInverted;  ///< Knowing makes a sink worse off, so a set bit means that the carrier does not.
  };

  void addPart(Relation relation, LocationId queue = 0) {
    parts_.push_back({Flow(graph_, relation, queue), bits_, relation == Relation::Sequential});
    bits_ += parts_.back().flow.carriers();
  }

  void begin(Knowledge& known, ThreadId thread) const {
    known.resize(bits_);
    for (const Part& part : parts_) {
      known.set(part.offset, part.flow.carriers(), part.isInverted);
      known.flip(part.offset + thread);
    }
  }

  [[nodiscard]] bool isSafe(const Knowledge& known, ThreadId thread) const {
    return std::ranges::any_of(
        parts_, [&](const Part& part) { return !part.isInverted && known[part.offset + thread]; });
  }
  [[nodiscard]] bool isStruck(const Knowledge& known, ThreadId thread) const {
    return std::ranges::none_of(parts_, [&](const Part& part) { return known[part.offset + thread]; });
  }

  void transfer(Knowledge& known, LabelId label,
                std::span<const Transfer> (Flow::*half)(LabelId) const) const {
    for (const Part& part : parts_) {
      const auto knows = [&](std::uint32_t carrier) {
        return known[part.offset + carrier] != part.isInverted;
      };
      for (const auto& [kind, to, from] : (part.flow.*half)(label)) {
        const bool after = kind != Transfer::Clear && (knows(from) || (kind == Transfer::Join && knows(to)));
        known[part.offset + to] = after != part.isInverted;
      }
    }
  }

  const StateGraph& graph_;
  bool checksRobustness_;
  std::vector<Role> roles_;
  std::vector<ThreadId> sinkThreads_;
  LocationId location_ = 0;
  std::vector<Part> parts_;
  std::size_t bits_ = 0;
};

/// Searches pairs of a state and some knowledge. Of two in one state, the one that knows more is dropped.
class ProductSearch {
 public:
  ProductSearch(const StateGraph& graph, const Components& components, Monitor monitor, Allowance allowance)
      : graph_(graph), components_(components), monitor_(std::move(monitor)), allowance_(allowance) {}

  Witness run() {
    std::vector<bool> isQueued(graph_.size());
    for (std::uint32_t component = 0; component < components_.size() && goesOn(); ++component) {
      for (const StateId state : components_[component]) start(state);
      iterateToFixedPoint(components_, component, isQueued,
                          [&](StateId state, const auto& revisit) { extend(state, revisit); });
    }
    return witness_;
  }

 private:
  using KnowledgeId = std::uint32_t;
  static constexpr KnowledgeId kStruck = ~KnowledgeId{0};
  static constexpr KnowledgeId kSafe = kStruck - 1;
  static constexpr std::size_t kBytesPerEntry = 64;

  struct Node {
    KnowledgeId knowledge = 0;
    std::uint32_t next = 0;    ///< In its state.
    std::uint32_t parent = 0;  ///< 0 if the edge has the source.
    Edge back;
    bool isDone = false;
  };

  [[nodiscard]] bool goesOn() const { return witness_.outcome == Witness::None; }

  KnowledgeId follow(std::span<const LabelId> labels, Knowledge known, Point::Phase start) {
    if (!monitor_.follow(labels, known, start)) return kStruck;
    if (monitor_.isSafeForGood(known)) return kSafe;
    const auto [entry, isNew] =
        ids_.try_emplace(std::move(known), static_cast<KnowledgeId>(knowledge_.size()));
    if (isNew) knowledge_.push_back(&entry->first);
    return entry->second;
  }

  void start(StateId state) {
    for (const Edge edge : graph_.edges(state)) {
      if (!hasSource_[edge.transition]) continue;
      const auto [entry, isNew] = starts_.try_emplace(edge.transition);
      std::vector<KnowledgeId>& results = entry->second;
      if (isNew) {
        monitor_.forEachStart(graph_.labelsOf(edge.transition), [&](auto labels, Point::Phase phase) {
          results.push_back(follow(labels, {}, phase));
        });
      }
      for (const KnowledgeId id : results) add(edge.target, {id, 0, 0, {state, edge.transition}});
    }
  }

  template <typename Revisit>
  void extend(StateId state, const Revisit& revisit) {
    for (std::uint32_t index = first_[state]; index != 0 && goesOn(); index = nodes_[index].next) {
      if (std::exchange(nodes_[index].isDone, true)) continue;
      const KnowledgeId before = nodes_[index].knowledge;
      for (const Edge edge : graph_.edges(state)) {
        const auto [after, isNew] = results_.try_emplace(std::uint64_t{before} << 32 | edge.transition);
        if (isNew)
          after->second = follow(graph_.labelsOf(edge.transition), *knowledge_[before], Point::Before);
        if (add(edge.target, {after->second, 0, index, {state, edge.transition}})) revisit(edge.target);
      }
    }
  }

  bool add(StateId state, Node node) {
    if (node.knowledge == kSafe || !goesOn()) return false;
    if (node.knowledge == kStruck) return witness_ = {Witness::Found, pathTo(node)}, false;
    const Knowledge& known = *knowledge_[node.knowledge];
    for (std::uint32_t* link = &first_[state]; *link != 0;) {
      Node& other = nodes_[*link];
      ++comparisons_;
      if (other.knowledge == node.knowledge || knowledge_[other.knowledge]->is_subset_of(known)) return false;
      if (known.is_subset_of(*knowledge_[other.knowledge])) {
        *link = other.next;
      } else {
        link = &other.next;
      }
    }
    node.next = std::exchange(first_[state], static_cast<std::uint32_t>(nodes_.size()));
    nodes_.push_back(node);
    if (nodes_.capacity() * sizeof(Node) + (results_.size() + 2 * ids_.size()) * kBytesPerEntry >
            allowance_.bytes ||
        comparisons_ > allowance_.comparisons)
      witness_.outcome = Witness::TooMany;
    return true;
  }

  [[nodiscard]] std::vector<TransitionId> pathTo(Node node) const {
    std::vector<TransitionId> rest{node.back.transition};
    for (; node.parent != 0; node = nodes_[node.parent]) rest.push_back(nodes_[node.parent].back.transition);
    std::vector<TransitionId> path = graph_.pathTo(node.back.target);
    path.insert(path.end(), rest.rbegin(), rest.rend());
    return path;
  }

  const StateGraph& graph_;
  const Components& components_;
  Monitor monitor_;
  Allowance allowance_;
  std::uint64_t comparisons_ = 0;
  std::vector<bool> hasSource_ =
      graph_.transitionsWith([&](LabelId label) { return monitor_.isSource(label); });
  std::map<Knowledge, KnowledgeId> ids_;
  std::vector<const Knowledge*> knowledge_;
  std::unordered_map<TransitionId, std::vector<KnowledgeId>> starts_;
  std::unordered_map<std::uint64_t, KnowledgeId> results_;  ///< By knowledge and transition.
  LargeVector<std::uint32_t> first_ = LargeVector<std::uint32_t>(graph_.size());
  LargeVector<Node> nodes_ = LargeVector<Node>(1);
  Witness witness_;
};

}  // namespace

Witness findStrike(const StateGraph& graph, const Components& components, const Hazard& hazard,
                   Allowance allowance) {
  return ProductSearch(graph, components, Monitor(graph, hazard, false), allowance).run();
}

Witness findNonRobustness(const StateGraph& graph, const Components& components, const Hazard& hazard,
                          Allowance allowance) {
  return ProductSearch(graph, components, Monitor(graph, hazard, true), allowance).run();
}

}  // namespace heddle::states
