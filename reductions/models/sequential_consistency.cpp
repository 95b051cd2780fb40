// Program order, reads-from, modification order and from-read have no cycle.
#include "reductions/models/memory_model.hpp"

namespace heddle {
namespace {

class SequentialConsistency final : public MemoryModel {
 public:
  std::uint32_t oldestVisible(const Graph& graph, const Pending& pending) override {
    return oldestSequential(graph, pending);
  }

 private:
  bool hasFurtherAxioms(const Graph& /*graph*/, const Pending& /*pending*/) override { return false; }
  bool lastEventIsConsistent(const Graph& /*graph*/) override { return true; }
};

}  // namespace

std::unique_ptr<MemoryModel> makeSequentialConsistency() { return std::make_unique<SequentialConsistency>(); }

}  // namespace heddle
