// How knowledge of an earlier event spreads, as a few assignments for each label.
//
// A carrier is a thread, or a message that a thread may read. Where a vector clock says which events one
// carrier knows of, this says for one event which carriers know of it.
#pragma once

#include "reductions/states/state_graph.hpp"

namespace heddle::states {

enum class Relation : std::uint8_t {
  HappensBefore,
  Porf,        ///< Program order and reads-from.
  Sequential,  ///< Those, modification order and from-read. Only for labels that take the newest message.
  SeqCst,      ///< A part of RC11's psc: the carrier's next seq_cst access comes after the event. Likewise.
};

struct Transfer {
  enum Kind : std::uint8_t { Join, Copy, Clear } kind = Join;
  std::uint32_t to = 0;
  std::uint32_t from = 0;
};

class Flow {
 public:
  /// If `queue` is given, its notifications count as releases and its locking as an acquire.
  Flow(const StateGraph& graph, Relation relation, LocationId queue = 0);

  /// A thread's carrier is its id.
  [[nodiscard]] std::uint32_t carriers() const { return carriers_; }
  /// What the label's thread learns by its operation, and what it then passes on.
  [[nodiscard]] std::span<const Transfer> learnt(LabelId label) const { return part(2 * label); }
  [[nodiscard]] std::span<const Transfer> passedOn(LabelId label) const { return part(2 * label + 1); }
  /// Whether every access to the location is seq_cst.
  [[nodiscard]] bool isSeqCst(LocationId location) const { return !uses_[location].weaker; }

 private:
  struct Use {
    ThreadId user = kNoThread;
    bool shared = false;
    bool acquired = false;
    bool released = false;
    bool seqCst = false;
    bool weaker = false;
    std::uint32_t oldestAge = 0;
    std::uint32_t carrier = 0;  ///< The first of its own; 0 if it passes nothing on.
  };

  [[nodiscard]] std::span<const Transfer> part(std::size_t index) const {
    return {transfers_.data() + bounds_[index], transfers_.data() + bounds_[index + 1]};
  }
  [[nodiscard]] Order orderOf(const Label& label) const;
  void survey(const StateGraph& graph);
  [[nodiscard]] bool ordersEveryConflict(const Use& use) const;
  [[nodiscard]] bool carries(const Use& use) const;
  void addLearnt(const Label& label);
  void addPassedOn(const Label& label);
  void add(Transfer::Kind kind, std::uint32_t to, std::uint32_t from = 0) {
    transfers_.push_back({kind, to, from});
  }
  /// What the thread knew at its last release fence, and what its next acquire fence will tell it.
  [[nodiscard]] std::uint32_t released(ThreadId thread) const { return threads_ + thread; }
  [[nodiscard]] std::uint32_t acquirable(ThreadId thread) const { return 2 * threads_ + thread; }

  Relation relation_;
  LocationId queue_;
  ThreadId threads_ = 1;
  bool hasFences_ = false;
  std::uint32_t carriers_ = 0;
  std::vector<Use> uses_;
  std::vector<Transfer> transfers_;
  std::vector<std::uint32_t> bounds_{0};
};

}  // namespace heddle::states
