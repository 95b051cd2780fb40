#include "reductions/states/analysis/hazards.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <tuple>

namespace heddle::states {
namespace {

template <typename T>
void append(std::vector<T>& all, const std::vector<T>& more) {
  all.insert(all.end(), more.begin(), more.end());
}

template <typename T>
void makeSet(std::vector<T>& all) {
  std::sort(all.begin(), all.end());
  all.erase(std::unique(all.begin(), all.end()), all.end());
}

struct Access {
  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;
  ThreadId thread = 0;
  LocationId location = 0;  ///< 0 if it is plain.
  bool writes = false;
  PlainAccess::Kind kind = PlainAccess::Ordinary;

  auto operator<=>(const Access&) const = default;

  /// The two must overlap.
  [[nodiscard]] bool conflictsWith(const Access& other) const {
    const bool areAtomic = location != 0 && location == other.location;
    const bool isExcused = std::max(kind, other.kind) == PlainAccess::Excused;
    return thread != other.thread && (writes || other.writes) && !areAtomic && !isExcused;
  }
};

/// In order of address, each with the points that make it.
std::vector<std::pair<Access, std::vector<Point>>> distinctAccesses(const StateGraph& graph) {
  std::map<Access, std::vector<Point>> points;
  for (LabelId id = 0; id < graph.labels().size(); ++id) {
    const Label& label = graph.labels()[id];
    const Operation& operation = label.operation;
    if (operation.isChecked() && !label.isProbe) {
      points[{operation.address, operation.address + operation.size, label.thread, label.location,
              label.writes}]
          .push_back({id, Point::During});
    }
    for (const PlainAccess& access : graph.accesses(id)) {
      std::vector<Point>& made =
          points[{access.range.begin, access.range.end, label.thread, 0, access.writes, access.kind}];
      if (made.empty() || made.back().label != id) made.push_back({id, Point::After});
    }
  }
  return {std::make_move_iterator(points.begin()), std::make_move_iterator(points.end())};
}

/// Labels that play the same part in a hazard; the first speaks for all.
using Groups = std::vector<std::vector<LabelId>>;

template <typename KeyOf>
Groups groupBy(const StateGraph& graph, const std::vector<LabelId>& labels, KeyOf keyOf) {
  std::map<typename std::invoke_result_t<KeyOf, Label>::value_type, std::vector<LabelId>> byKey;
  for (const LabelId id : labels) {
    if (const auto key = keyOf(graph.labels()[id])) byKey[*key].push_back(id);
  }
  Groups groups;
  for (auto& entry : byKey) groups.push_back(std::move(entry.second));
  return groups;
}

/// The labels of each location that two threads access.
Groups sharedLocations(const StateGraph& graph) {
  Groups byLocation;
  for (LabelId id = 0; id < graph.labels().size(); ++id) {
    const Label& label = graph.labels()[id];
    if (!label.operation.accessesMemory()) continue;
    if (label.location >= byLocation.size()) byLocation.resize(label.location + 1);
    byLocation[label.location].push_back(id);
  }
  std::erase_if(byLocation, [&](const std::vector<LabelId>& labels) {
    return std::ranges::all_of(
        labels, [&](LabelId id) { return graph.labels()[id].thread == graph.labels()[labels[0]].thread; });
  });
  return byLocation;
}

auto requestOf(const Label& label) {
  const Operation& operation = label.operation;
  return std::tuple(operation.kind, reinterpret_cast<std::uintptr_t>(operation.transition), operation.operand,
                    operation.expected, operation.blocking, label.writes || label.isProbe, label.commutes);
}

/// One hazard for one thread's sources that have one `familyOf` and that `threaten` the same sinks.
template <typename FamilyOf, typename Threatens>
void addHazards(const StateGraph& graph, Relation relation, const Groups& sources, const Groups& sinks,
                FamilyOf familyOf, Threatens threatens, std::vector<Hazard>& hazards) {
  std::map<std::tuple<std::uint64_t, ThreadId, std::vector<std::size_t>>, std::vector<Point>> merged;
  for (const std::vector<LabelId>& group : sources) {
    const Label& source = graph.labels()[group[0]];
    std::vector<std::size_t> threatened;
    for (std::size_t index = 0; index < sinks.size(); ++index) {
      if (threatens(source, graph.labels()[sinks[index][0]])) threatened.push_back(index);
    }
    if (threatened.empty()) continue;
    std::vector<Point>& points = merged[{familyOf(source), source.thread, std::move(threatened)}];
    for (const LabelId id : group) points.push_back({id, Point::During});
  }
  for (auto& [key, points] : merged) {
    Hazard& hazard = hazards.emplace_back(Hazard{relation, std::move(points)});
    for (const std::size_t index : std::get<2>(key)) {
      for (const LabelId id : sinks[index]) hazard.sinks.push_back({id, Point::Before});
    }
  }
}

// Nothing comes between an update and the write that it reads, so before one an access can only read.
bool mayGoBefore(const Label& write, const Label& access) {
  if (!write.reads() || (write.commutes && access.operation.action != Action::Atomic)) return true;
  const Outcome first = access.operation.outcome(write.found, 0);
  for (std::uint32_t variant = 0; variant < first.variants; ++variant) {
    if (access.operation.outcome(write.found, variant).effect == Effect::Reads) return true;
  }
  return false;
}

/// What keeps an access from taking an old write.
enum class Coherence : std::uint8_t { HappensBefore, Porf, Notifications };

Coherence coherenceOf(const Operation& operation, bool hasStoreOrder) {
  if (hasStoreOrder) return Coherence::Porf;
  if (operation.followsNotifications) return Coherence::Notifications;
  return operation.fresh ? Coherence::Porf : Coherence::HappensBefore;
}

/// Under tso such an update passes no stores on.
bool onlyLoads(const Label& label) {
  return label.operation.kind == OpKind::Update &&
         label.operation.outcome(label.found, label.variant).instruction == Instruction::Load;
}

LocationId waitQueueOf(const StateGraph& graph, const Label& access) {
  const auto queue =
      std::ranges::find(graph.labels(), access.operation.address | kVirtualBit,
                        [](const Label& label) { return label.location != 0 ? label.operation.address : 0; });
  return queue == graph.labels().end() ? 0 : queue->location;
}

}  // namespace

std::vector<Hazard> raceHazards(const StateGraph& graph) {
  const auto accesses = distinctAccesses(graph);
  std::vector<std::vector<std::size_t>> conflicts(accesses.size());
  for (std::size_t first = 0; first < accesses.size(); ++first) {
    const Access& one = accesses[first].first;
    for (std::size_t second = first + 1; second < accesses.size() && accesses[second].first.begin < one.end;
         ++second) {
      if (!one.conflictsWith(accesses[second].first)) continue;
      conflicts[first].push_back(second);
      conflicts[second].push_back(first);
    }
  }
  // The fields of an object mostly have the same sources, or the same sinks.
  std::map<std::vector<Point>, std::vector<std::size_t>> bySources;
  for (std::size_t index = 0; index < accesses.size(); ++index) {
    if (!conflicts[index].empty()) append(bySources[accesses[index].second], conflicts[index]);
  }
  std::map<std::pair<ThreadId, std::vector<Point>>, std::vector<Point>> bySinks;
  for (auto& [sources, conflicting] : bySources) {
    makeSet(conflicting);
    std::vector<Point> sinks;
    for (const std::size_t index : conflicting) append(sinks, accesses[index].second);
    makeSet(sinks);
    append(bySinks[{graph.labels()[sources.front().label].thread, std::move(sinks)}], sources);
  }
  std::vector<Hazard> hazards;
  for (auto& [key, sources] : bySinks)
    hazards.push_back({Relation::HappensBefore, std::move(sources), key.second});
  return hazards;
}

std::vector<Hazard> eagernessHazards(const StateGraph& graph) {
  std::vector<Hazard> hazards;
  for (const std::vector<LabelId>& labels : sharedLocations(graph)) {
    const Groups sources = groupBy(graph, labels, [](const Label& label) {
      const std::tuple key(label.eagerSite, label.thread, label.writes, label.commutes, label.found);
      return label.eagerSite != 0 ? std::optional(key) : std::nullopt;
    });
    const Groups sinks =
        groupBy(graph, labels, [](const Label& label) { return std::optional(requestOf(label)); });
    addHazards(
        graph, Relation::Porf, sources, sinks, [](const Label& source) { return source.eagerSite; },
        [](const Label& source, const Label& sink) {
          return contends({source.writes, source.commutes, source.found}, sink.operation,
                          {sink.writes || sink.isProbe, sink.commutes});
        },
        hazards);
  }
  return hazards;
}

std::vector<Hazard> stalenessHazards(const StateGraph& graph, Model model) {
  std::vector<Hazard> hazards;
  if (model == Model::Sc) return hazards;
  const bool hasStoreOrder = model == Model::Tso && std::ranges::none_of(graph.labels(), onlyLoads);
  for (const std::vector<LabelId>& labels : sharedLocations(graph)) {
    const Groups sources = groupBy(graph, labels, [](const Label& label) {
      return label.writes
                 ? std::optional(std::tuple(label.thread, label.reads(), label.commutes, label.found))
                 : std::nullopt;
    });
    for (const Coherence coherence : {Coherence::HappensBefore, Coherence::Porf, Coherence::Notifications}) {
      const Groups sinks = groupBy(graph, labels, [&](const Label& label) {
        const bool counts = !label.operation.blocking && !label.isProbe &&
                            coherenceOf(label.operation, hasStoreOrder) == coherence;
        return counts ? std::optional(requestOf(label)) : std::nullopt;
      });
      const std::size_t known = hazards.size();
      const Relation relation = coherence == Coherence::Porf ? Relation::Porf : Relation::HappensBefore;
      addHazards(
          graph, relation, sources, sinks, [](const Label&) { return 0; }, mayGoBefore, hazards);
      if (coherence != Coherence::Notifications) continue;
      for (Hazard& hazard : std::span(hazards).subspan(known))
        hazard.queue = waitQueueOf(graph, graph.labels()[labels[0]]);
    }
  }
  return hazards;
}

}  // namespace heddle::states
