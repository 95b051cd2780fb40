// An execution graph, with what else a search needs to know of each event.
#pragma once

#include "reductions/graph/graph.hpp"
#include "runtime/vocabulary/program.hpp"

namespace heddle {

struct EventDetail {
  ThreadView* thread = nullptr;
  Value read = 0;
  Value written = 0;
  Action action = Action::Atomic;
  bool continuesStep = false;
  bool blocking = false;
  /// A compare-exchange that fails, expects an overwritten value, and has no use for the one that it finds.
  /// Known only at a location with a bound on its writes.
  bool failsForGood = false;
  bool touchesPlainMemory = false;  ///< In the step that follows it.
};

/// What is known of an event only in a run that is surveyed.
struct SurveyedEvent {
  std::uintptr_t site = 0;       ///< The code that asked for it.
  std::uint32_t party = 0;       ///< See `Program::partyOfArrival`.
  bool commutes = false;         ///< An addition whose result is dead.
  bool onlyTestsForOne = false;  ///< An addition; see `Program::onlyTestsForOne`.
  bool isBlind = false;          ///< See blind_failures.hpp.
};

struct Trail {
  Program& program;
  Graph graph;
  GrowingArray<EventDetail> details{1};   ///< By event; may be longer than the graph.
  std::vector<SurveyedEvent> surveyed{};  ///< By event.

  [[nodiscard]] Plan plan() const {
    Plan decisions;
    for (EventId id = 1; id <= graph.size(); ++id) {
      if (!graph[id].defers()) decisions.push_back(graph[id].decision);
    }
    return decisions;
  }
};

}  // namespace heddle
