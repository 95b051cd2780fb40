// Coarse views, which the state search tries before exact ones.
//
// Lemma (coarse-views): let each read that may be stale take any value that its location has ever had, and
// learn nothing from it. That allows all that views do, as long as no write can be stale. A state then needs
// only the set of those values, and not who has seen which. It is enough for a polled flag, a counter or a
// `try_lock`. Where it gives a violation that the model does not, the search starts again with exact views.
#pragma once

#include <map>
#include <optional>
#include <tuple>

#include "reductions/execution.hpp"
#include "reductions/states/state_graph.hpp"

namespace heddle::states {

class OldValues {
 public:
  /// False if it was known.
  bool addReader(const Label& read);

  /// Appends the stale reads of the thread, which waits at `site`.
  void addMoves(Execution& execution, const ThreadView& thread, Site site,
                std::vector<Decision>& moves) const;
  void addTo(const Execution& execution, Fingerprint& print) const;
  /// The rank of a write that gives this stale read again, on whatever path.
  static std::optional<std::uint32_t> sourceOf(const Graph& graph, const Label& read);

 private:
  /// With an attempt's operand, which decides where it fails.
  using Reader = std::tuple<ThreadId, Site, Value>;

  std::map<LocationId, std::map<Reader, Operation>> readers_;
};

}  // namespace heddle::states
