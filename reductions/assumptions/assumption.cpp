#include "reductions/assumptions/assumption.hpp"

namespace heddle {
namespace {

class OrderedWrites final : public Assumption {
 public:
  explicit OrderedWrites(Execution& execution) : execution_(execution) {}

  // A failed exchange may lie anywhere in modification order, and all before it has been checked.
  void check(const RunSummary& run, Results& results) override {
    if (run.stuttered) return;
    if (const auto address = DeferredReads::findUnordered(execution_.trail()))
      results.learn({FactKind::Unordered, {*address}});
  }

 private:
  Execution& execution_;
};

}  // namespace

std::unique_ptr<Assumption> makeOrderedWritesAssumption(Execution& execution) {
  return std::make_unique<OrderedWrites>(execution);
}

void applyFacts(const Facts& facts, Execution& execution) {
  execution.restart();
  Program& program = execution.program();
  Stutters& stutters = execution.stutters();
  TimeModel& time = program.view().time = {};
  execution.threadGroups() = {};
  WriteBounds bounds;
  std::vector<std::uintptr_t> unbounded;
  std::vector<SplitLocation> split;
  PruningSet withdrawn = 0;
  for (const std::string& word : facts) {
    const auto [kind, values] = parseFact(word, execution.names());
    const auto first = static_cast<std::uint32_t>(values.empty() ? 0 : values.front());
    switch (kind) {
      case FactKind::Racy: program.makeRacy(values[1], values[0]); break;
      case FactKind::Conflict: program.uniteSteps(first, static_cast<StepKey>(values[1])); break;
      case FactKind::Retries: stutters.allowedRetries = std::max(stutters.allowedRetries, first); break;
      case FactKind::Laps: stutters.lapsBeforeCut = std::max(stutters.lapsBeforeCut, first); break;
      case FactKind::BusyLoop: stutters.busySites.insert(first); [[fallthrough]];
      case FactKind::IdleLoop: stutters.cutSites.insert(first); break;
      case FactKind::Unordered: execution.deferredReads().unordered.insert(values[0]); break;
      case FactKind::AtMostWrites: bounds.bounds[values[1]].mostWrites = first; break;
      case FactKind::DistinctValues: bounds.bounds[values[0]].hasDistinctValues = true; break;
      case FactKind::AnyWritesAt: unbounded.push_back(values[0]); break;
      case FactKind::ThreadGroups: execution.threadGroups() = ThreadGroups(values); break;
      case FactKind::LateReader: bounds.readers.insert(values[0]); break;
      case FactKind::Split:
        split.push_back({Pruning::ReadsFrom, values.back(), first, {values.begin() + 1, values.end() - 1}});
        break;
      case FactKind::Commuting:
        split.push_back({static_cast<Pruning>(first),
                         values.back(),
                         static_cast<std::uint32_t>(values[1]),
                         {values.begin() + 2, values.end() - 1}});
        break;
      case FactKind::Withdrawn: withdrawn |= bitOf(static_cast<Pruning>(first)); break;
      case FactKind::SlowPath: {
        std::uint32_t& depth = stutters.slowPaths.depths[first];
        depth = std::max(depth, static_cast<std::uint32_t>(values[1]));
        break;
      }
      case FactKind::OrderedReadings: time.ordered = true; break;
      case FactKind::Stall: time.stalls[first].insert(static_cast<Nanoseconds>(values[1])); break;
      default: break;
    }
  }
  for (const std::uintptr_t address : unbounded) bounds.bounds.erase(address);
  if (bounds.bounds.empty() || hasFact(facts, FactKind::NoLateReaders)) bounds.readers.clear();
  const bool bounded = !hasFact(facts, FactKind::AnyWrites) && execution.uses(Pruning::WriteBounds);
  execution.writeBounds() = bounded ? std::move(bounds) : WriteBounds{};
  const bool exact = hasFact(facts, FactKind::Exact);
  std::erase_if(split, [&](const SplitLocation& location) {
    return exact || (withdrawn & bitOf(location.pruning)) != 0;
  });
  execution.splitLocations(split);
  execution.mergeFailures(!exact && hasFact(facts, FactKind::BlindFailures));
  execution.useSymmetry(!exact && hasFact(facts, FactKind::Symmetric) ? SymmetryUse::Used
                                                                      : SymmetryUse::Unused);
}

}  // namespace heddle
