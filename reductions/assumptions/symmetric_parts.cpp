// Sums up all that a twin has read and done in a run, in terms that do not depend on which twin it is.
#include <algorithm>

#include "reductions/assumptions/symmetry.hpp"
#include "runtime/memory/accesses.hpp"
#include "runtime/memory/heap.hpp"

namespace heddle {

std::vector<std::uint64_t> Symmetry::partsOf(const Twins& twins) const {
  constexpr std::size_t kOthers = ~std::size_t{0};
  std::vector<std::size_t> roles(machine.program.threads, kOthers);
  for (std::size_t role = 0; role < twins.size(); ++role) roles[twins[role]->id] = role;
  std::vector<std::uint64_t> parts(twins.size());
  const auto isOwn = [&](ThreadId id, std::uintptr_t address) {
    return machine.threads[id]->region.contains(address) || births_[id].ownBlock.contains(address);
  };
  const auto relative = [&](ThreadId id, Value value) -> Value {
    if (const Range block = births_[id].ownBlock; block.contains(value)) return ~(value - block.begin);
    const std::uintptr_t address = value & ~kVirtualBit;
    const auto owner =
        std::ranges::find_if(twins, [&](const Thread* twin) { return twin->region.contains(address); });
    if (owner == twins.end()) return value;
    const Thread& twin = **owner;
    // Stacks and heaps are staggered within their regions.
    const std::uintptr_t base = twin.heap.contains(address)    ? twin.heap.begin
                                : twin.stack.contains(address) ? twin.stack.end
                                                               : twin.region.begin;
    return mix(twin.id == id ? 1 : 2, address - base);
  };
  const auto add = [&](ThreadId id, Value first, Value second) {
    parts[roles[id]] = mix(mix(parts[roles[id]], relative(id, first)), relative(id, second));
  };

  for (EventId id = 1; id <= trail_.graph.size(); ++id) {
    const Event& event = trail_.graph[id];
    const EventDetail& detail = trail_.details[id];
    if (roles[event.thread()] == kOthers) continue;
    const std::uintptr_t address = event.reads || event.writes ? locationAt(event.location).address : 0;
    const std::uint32_t variant = detail.action == Action::Notify ? 0 : event.decision.variant;
    const std::uint64_t deed = mix(static_cast<unsigned>(event.kind), static_cast<unsigned>(detail.action));
    add(event.thread(), address,
        mix(mix(deed, variant), static_cast<unsigned>(event.order) << 1 | (event.writes ? 1 : 0)));
    // Locks and queues hold the names of threads.
    if (detail.action <= Action::CompareExchange)
      add(event.thread(), event.reads ? detail.read : 0, detail.written);
  }
  for (const LoggedAccess& logged : accesses_) {
    const ThreadId id = logged.thread->id;
    if (logged.epoch <= trail_.graph.size() && roles[id] != kOthers && !isOwn(id, logged.access.address))
      add(id, logged.access.address, mix(logged.access.size, logged.read));
  }
  for (const LoggedWrite& write : writeLog) {
    if (roles[write.thread] != kOthers && !isOwn(write.thread, write.word))
      add(write.thread, write.word, write.after & byteMask(write.bytes));
  }
  for (const HeapBlock& block : heapBlocks) {
    if (roles[block.allocatedBy] != kOthers) add(block.allocatedBy, block.range.begin, 0);
    if (block.freedAt != 0 && roles[block.freedBy] != kOthers) add(block.freedBy, block.range.begin, 1);
  }
  for (const Thread* twin : twins) {
    const bool waits = twin->status == Status::Ready;
    add(twin->id, static_cast<Value>(twin->status),
        waits ? twin->pending->address : addressOf(twin->argument));
  }
  return parts;
}

}  // namespace heddle
