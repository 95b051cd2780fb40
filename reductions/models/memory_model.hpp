// Which writes an access may read, or be placed after. A model holds no search state.
#pragma once

#include <memory>
#include <vector>

#include "reductions/graph/graph.hpp"
#include "runtime/vocabulary/settings.hpp"

namespace heddle {

/// Every model allows an access to take the newest write, and is closed under causal prefixes.
/// The rank of the newest write that is in the clock, or that an event in it has read.
std::uint32_t newestSeen(const Graph& graph, Clock clock, LocationId location);

class MemoryModel {
 public:
  virtual ~MemoryModel() = default;

  /// The rank of the oldest write that coherence leaves to the pending access.
  virtual std::uint32_t oldestVisible(const Graph& graph, const Pending& pending) = 0;

  /// Whether the access may take `source`, which is no older than `oldestVisible`. The graph is unchanged.
  bool allows(Graph& graph, const Pending& pending, std::uint32_t source, const Outcome& outcome);

 protected:
  /// False if `oldestVisible` is the whole answer for this access.
  virtual bool hasFurtherAxioms(const Graph& graph, const Pending& pending) = 0;
  /// Whether the graph is consistent, given that it is without its last event.
  virtual bool lastEventIsConsistent(const Graph& graph) = 0;

  /// The rank of the newest write that causally precedes the pending access.
  static std::uint32_t oldestInPorf(const Graph& graph, const Pending& pending);
  /// The rank of the oldest write that closes no cycle of program order, reads-from, modification order
  /// and from-read through the pending access.
  std::uint32_t oldestSequential(const Graph& graph, const Pending& pending);
  /// The earliest event that can lie on such a cycle through the last event.
  static EventId horizonOfLast(const Graph& graph);

 private:
  std::vector<EventId> ancestors_;
};

#define HEDDLE_MODEL(enumerator, name, factory) std::unique_ptr<MemoryModel> factory();
#include "runtime/vocabulary/models.def"

std::unique_ptr<MemoryModel> makeMemoryModel(Model model);

}  // namespace heddle
