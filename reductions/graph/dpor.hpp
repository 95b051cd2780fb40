// Optimal partial-order reduction over execution graphs, after TruSt (Kokologiannakis, Marmanis,
// Gladstein, Vafeiadis, POPL 2022). It departs from the paper in two ways:
//
// - An update is one event. Where it would read a write that another update has taken, only its
//   revisits are offered.
// - A blocking operation is never in the graph while it blocks. A revisit that would block it deletes it
//   instead, and the pin on the revisiting write stops it from taking its old place back.
#pragma once

#include <optional>
#include <vector>

#include "reductions/graph/moves.hpp"
#include "reductions/graph/work_list.hpp"

namespace heddle {

class Dpor {
 public:
  Dpor(Graph& graph, const Semantics& semantics, WorkList& workList)
      : graph_(graph), semantics_(semantics), workList_(workList) {}

  /// Offers every way to add the operation but one, and sets `decision` to that one. `decision` arrives
  /// with its thread, stamp and signature. It takes the write `preferred` if it can, else the newest.
  void extend(const Pending& pending, Decision& decision, std::optional<EventId> preferred);

  /// The same for a read that was revisited, whose source is given. False if the graph ends here.
  bool resume(const Pending& pending, Decision& decision);

  /// Offers the ways in which an operation that stays blocked could have come earlier.
  void overtake(const Pending& pending, const Decision& decision);

  /// Settles a tentative decision.
  bool isConsistent(const Pending& pending, const Decision& decision);

  /// How many moves blind_failures.hpp has spared.
  std::uint64_t skippedFailures = 0;

 private:
  [[nodiscard]] std::uint32_t oldestVisible(const Pending& pending) const;
  /// Offers the moves on the sources in [oldest, newest]. True if `decision` was set to one of them.
  bool branch(const Pending& pending, Decision& decision, std::uint32_t oldest, std::uint32_t newest,
              std::optional<EventId> preferred);
  bool readFits(const Pending& pending, std::uint32_t source);
  void offerRevisits(const Pending& pending, Decision write, std::uint32_t oldest, Value written);
  bool findRevisitableReads(LocationId location, Clock prefix, std::uint32_t highestStamp);
  [[nodiscard]] bool isMaximal(EventId id, Clock prefix) const;

  Graph& graph_;
  Semantics semantics_;
  WorkList& workList_;
  std::vector<EventId> prefix_;
  std::vector<EventId> reads_;
  std::vector<std::uint32_t> lowestStampsAfter_;  ///< By rank, among the later writes of one location.
};

}  // namespace heddle
