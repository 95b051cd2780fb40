#include "reductions/states/analysis/ignorance.hpp"

#include <algorithm>
#include <array>
#include <bitset>

#include "reductions/states/teamwork.hpp"

namespace heddle::states {
namespace {

/// A pass follows this many hazards at once.
constexpr std::size_t kLanes = 128;
using Lanes = std::bitset<kLanes>;

class Pass {
 public:
  Pass(const StateGraph& graph, const Components& components, std::span<Hazard* const> hazards)
      : graph_(graph),
        components_(components),
        flow_(graph, hazards[0]->relation, hazards[0]->queue),
        hazards_(hazards) {
    for (std::size_t lane = 0; lane < hazards.size(); ++lane) {
      for (const Point point : hazards[lane]->sources) marks_[point.label].starts[point.phase].set(lane);
    }
  }

  /// Says of each sink of each hazard in turn whether it may be struck.
  void run(bool* answers) {
    rowOf(StateGraph::kRoot);
    std::vector<bool> isQueued(graph_.size());
    for (std::uint32_t component = 0; component < components_.size(); ++component) {
      iterateToFixedPoint(components_, component, isQueued, [&](StateId state, const auto& revisit) {
        for (const Edge edge : graph_.edges(state)) {
          if (follow(state, edge)) revisit(edge.target);
        }
      });
      for (const StateId state : components_[component]) freeRows_.push_back(rows_[state]);
    }
    for (std::size_t lane = 0; lane < hazards_.size(); ++lane) {
      for (const Point point : hazards_[lane]->sinks)
        *answers++ = marks_[point.label].unknown[point.phase].test(lane);
    }
  }

 private:
  static constexpr std::uint32_t kNoRow = ~std::uint32_t{0};

  /// By phase.
  struct Marks {
    std::array<Lanes, 3> starts;
    std::array<Lanes, 3> unknown;  ///< To the label's thread, on some path.
  };

  /// A state has a row from when an edge first reaches it until its component is done.
  Lanes* rowOf(StateId state) {
    std::uint32_t& row = rows_[state];
    if (row == kNoRow) {
      if (freeRows_.empty()) {
        freeRows_.push_back(static_cast<std::uint32_t>(table_.size() / width_));
        table_.resize(table_.size() + width_);
      }
      row = freeRows_.back();
      freeRows_.pop_back();
      std::fill_n(&table_[row * width_], width_, Lanes());
    }
    return &table_[row * width_];
  }

  void transfer(std::span<const Transfer> transfers) {
    for (const auto& [kind, to, from] : transfers) {
      ignorant_[to] = kind == Transfer::Join   ? ignorant_[to] & ignorant_[from]
                      : kind == Transfer::Copy ? ignorant_[from]
                                               : ~Lanes();
    }
  }

  void reach(Marks& marks, Point::Phase phase, ThreadId thread) {
    const Lanes own = ignorant_[thread];
    marks.unknown[phase] |= own;
    const Lanes started = marks.starts[phase];
    if (started.none()) return;
    for (Lanes& carrier : ignorant_) carrier |= started;
    ignorant_[thread] = own;
  }

  /// True if the target may be ignorant of more than was known.
  bool follow(StateId state, Edge edge) {
    std::copy_n(rowOf(state), width_, ignorant_.begin());
    for (const LabelId label : graph_.labelsOf(edge.transition)) {
      const ThreadId thread = graph_.labels()[label].thread;
      Marks& marks = marks_[label];
      marks.unknown[Point::Before] |= ignorant_[thread];
      transfer(flow_.learnt(label));
      reach(marks, Point::During, thread);
      transfer(flow_.passedOn(label));
      reach(marks, Point::After, thread);
    }
    Lanes* target = rowOf(edge.target);
    Lanes added;
    for (std::size_t carrier = 0; carrier < width_; ++carrier) {
      added |= ignorant_[carrier] & ~target[carrier];
      target[carrier] |= ignorant_[carrier];
    }
    return added.any();
  }

  const StateGraph& graph_;
  const Components& components_;
  const Flow flow_;
  std::span<Hazard* const> hazards_;
  std::size_t width_ = flow_.carriers();
  std::vector<Marks> marks_{graph_.labels().size()};
  std::vector<Lanes> ignorant_ = std::vector<Lanes>(width_);
  LargeVector<std::uint32_t> rows_ = LargeVector<std::uint32_t>(graph_.size(), kNoRow);
  std::vector<std::uint32_t> freeRows_;
  LargeVector<Lanes> table_;
};

}  // namespace

void keepSinksThatMayStrike(const StateGraph& graph, const Components& components,
                            std::vector<Hazard*> hazards, Crew* crew,
                            const std::function<void()>& meanwhile) {
  struct Batch {
    std::span<Hazard* const> hazards;
    std::size_t firstSink;
  };
  const auto flowOf = [](const Hazard* hazard) { return std::pair(hazard->relation, hazard->queue); };
  // The longest passes begin first: porf has more carriers than happens-before.
  std::ranges::stable_sort(hazards, std::greater{}, flowOf);
  std::vector<Batch> batches;
  std::size_t sinks = 0;
  for (auto first = hazards.begin(); first != hazards.end(); first += std::ssize(batches.back().hazards)) {
    const auto last = std::ranges::upper_bound(hazards, flowOf(*first), std::greater{}, flowOf);
    batches.push_back({std::span(first, std::min<std::size_t>(kLanes, last - first)), sinks});
    for (const Hazard* hazard : batches.back().hazards) sinks += hazard->sinks.size();
  }
  const Pages answers(sinks, crew != nullptr);
  const auto runPass = [&](std::size_t index) {
    Pass(graph, components, batches[index].hazards).run(answers.as<bool>() + batches[index].firstSink);
  };
  runJobs(crew, batches.size(), runPass, meanwhile);
  const bool* answer = answers.as<bool>();
  for (Hazard* hazard : hazards) {
    for (const Point sink : std::exchange(hazard->sinks, {})) {
      if (*answer++) hazard->sinks.push_back(sink);
    }
  }
}

}  // namespace heddle::states
