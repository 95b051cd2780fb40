#include "reductions/assumptions/write_bounds.hpp"

#include <algorithm>

#include "runtime/memory/accesses.hpp"
#include "runtime/memory/heap.hpp"

namespace heddle {
namespace {

/// Whether the step comes before the first spawn, or after every other thread has ended.
bool runsAlone(const Graph& graph, ThreadId thread, EventId step) {
  const std::span threads(machine.threads.data(), graph[step].threads);
  return std::ranges::all_of(threads, [&](const Thread* other) {
    return other->id == thread ||
           (other->status == Status::Finished && graph.contains(graph.happensBefore(step), other->epoch));
  });
}

bool isOverwrittenInCompany(const Graph& graph, std::uintptr_t address) {
  for (std::uint32_t index = cellAt(address).plain; index != 0; index = accessRecords[index].next) {
    const AccessRecord& record = accessRecords[index];
    if (record.writes && (record.bytes >> address % 8 & 1) != 0 &&
        !runsAlone(graph, record.thread, record.epoch)) {
      return true;
    }
  }
  return shadowPage(address).isFreed(address) && std::ranges::any_of(heapBlocks, [&](const HeapBlock& block) {
           return block.range.contains(address) && !runsAlone(graph, block.freedBy, block.freedIn);
         });
}

}  // namespace

bool WriteBounds::check(const Graph& graph) const {
  return std::ranges::none_of(graph.allWrites(),
                              [&](EventId id) { return graph[id].rank > boundOf(graph[id].location); }) &&
         std::ranges::none_of(bounds,
                              [&](const auto& bound) { return isOverwrittenInCompany(graph, bound.first); });
}

}  // namespace heddle
