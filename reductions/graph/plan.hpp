// An execution graph with its insertion order, in the form that is replayed, queued and stored.
#pragma once

#include <cstdint>
#include <vector>

#include "runtime/vocabulary/operation.hpp"

namespace heddle {

/// One event. A list of them, run in order, rebuilds a graph.
struct Decision {
  enum Flag : std::uint8_t {
    kSpawns = 1,     ///< Creates the next thread.
    kPinned = 2,     ///< A write that revisited a read. No later revisit may delete it.
    kTentative = 4,  ///< Not yet known to be consistent.
    kRevisited = 8,  ///< A read with a new source, whose variants and write are still to be explored.
    /// Stands for a revisited read that was put off, and runs nothing. It comes right after the revisiting
    /// write, and the thread's next event reads nothing older than that.
    kDeferral = 16,
    kEnds = 32,          ///< Its thread.
    kFailsBlindly = 64,  ///< See blind_failures.hpp.
  };

  ThreadId thread = 0;
  /// Among the location's writes so far, in modification order, the one read or written after.
  std::uint32_t source = 0;
  std::uint32_t variant = 0;
  std::uint32_t stamp = 0;      ///< Rank in the search's insertion order.
  std::uint16_t signature = 0;  ///< Of the operation, to notice a test that is not deterministic.
  std::uint8_t flags = 0;

  bool operator==(const Decision&) const = default;

  /// For one that has just been changed: a load that is wider than the stores before it stalls the processor.
  void assign(const Decision& other) {
    thread = other.thread, source = other.source, variant = other.variant, stamp = other.stamp;
    signature = other.signature, flags = other.flags;
  }
};

using Plan = std::vector<Decision>;

/// Unexplored subtrees of a search, which share nothing. Each plan is stored as its difference from the
/// one before. Deep, small subtrees come first and are to be explored first.
class Frontier {
 public:
  struct Entry {
    std::uint32_t shared = 0;  ///< Length of the prefix taken from the previous plan.
    Plan rest;
  };

  Frontier() = default;
  /// Throws `std::invalid_argument` if an entry shares more than its predecessor holds.
  explicit Frontier(std::vector<Entry> entries);

  /// The whole search: one empty plan.
  static Frontier whole();

  /// The first `shared` decisions are known to be those of the previous plan, and are not compared.
  void add(const Plan& plan, std::size_t shared = 0);
  void append(const Frontier& other);

  /// Deals the plans in turn into `hands` frontiers, some of which may stay empty.
  [[nodiscard]] std::vector<Frontier> deal(std::size_t hands) const;

  [[nodiscard]] Plan at(std::size_t index) const;
  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }
  [[nodiscard]] std::size_t size() const { return entries_.size(); }
  [[nodiscard]] bool empty() const { return entries_.empty(); }

  /// Calls `visit(const Plan&)` for each plan, in order.
  template <typename Visit>
  void forEach(Visit visit) const {
    forEachShared([&](const Plan& plan, std::size_t /*shared*/) { visit(plan); });
  }
  /// The same, with the length of the prefix that each shares with the one before.
  template <typename Visit>
  void forEachShared(Visit visit) const {
    Plan plan;
    for (const Entry& entry : entries_) {
      plan.resize(entry.shared);
      plan.insert(plan.end(), entry.rest.begin(), entry.rest.end());
      visit(plan, entry.shared);
    }
  }

 private:
  std::vector<Entry> entries_;
  Plan last_;
};

}  // namespace heddle
