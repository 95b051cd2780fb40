// Sums up all that a symmetric thread has read and done in a run, in terms that do not depend on which one it
// is.
#include <algorithm>

#include "reductions/assumptions/symmetry.hpp"

namespace heddle {

std::vector<std::uint64_t> Symmetry::partsOf(const SymmetryClass& members) const {
  constexpr std::size_t kOthers = ~std::size_t{0};
  std::vector<std::size_t> roles(trail_.program.status().threads, kOthers);
  for (std::size_t role = 0; role < members.size(); ++role) roles[members[role]->id] = role;
  std::vector<std::uint64_t> parts(members.size());
  const auto isOwn = [&](ThreadId id, std::uintptr_t address) {
    return births_[id].origin.region.contains(address) || births_[id].ownBlock.contains(address);
  };
  Range regions = originOf(*members.front()).region;
  for (const ThreadView* member : members) {
    const Range own = originOf(*member).region;
    regions = {std::min(regions.begin, own.begin), std::max(regions.end, own.end)};
  }
  const auto relative = [&](ThreadId id, Value value) -> Value {
    if (const Range block = births_[id].ownBlock; block.contains(value)) return ~(value - block.begin);
    const std::uintptr_t address = value & ~kVirtualBit;
    if (!regions.contains(address)) return value;
    const auto owner = std::ranges::find_if(
        members, [&](const ThreadView* member) { return originOf(*member).region.contains(address); });
    if (owner == members.end()) return value;
    const ThreadOrigin& member = originOf(**owner);
    // Stacks and heaps are staggered within their regions.
    const std::uintptr_t base = member.heap.contains(address)    ? member.heap.begin
                                : member.stack.contains(address) ? member.stack.end
                                                                 : member.region.begin;
    return mix((*owner)->id == id ? 1 : 2, address - base);
  };
  const auto add = [&](ThreadId id, Value first, Value second) {
    parts[roles[id]] = mix(parts[roles[id]], mix(mix(0, relative(id, first)), relative(id, second)));
  };

  for (EventId id = 1; id <= trail_.graph.size(); ++id) {
    const Event& event = trail_.graph[id];
    const EventDetail& detail = trail_.details[id];
    if (roles[event.thread()] == kOthers) continue;
    const std::uintptr_t address =
        event.reads || event.writes ? trail_.program.location(event.location).address : 0;
    const std::uint32_t variant = detail.action == Action::Notify ? 0 : event.decision.variant;
    std::uint64_t deed = variant;
    for (const auto byte : {std::uint8_t(event.kind), std::uint8_t(detail.action), std::uint8_t(event.order),
                            std::uint8_t(event.writes)})
      deed = deed << 8 | byte;
    std::uint64_t& part = parts[roles[event.thread()]];
    part = mix(part, mix(mix(0, deed), relative(event.thread(), address)));
    // Locks and queues hold the names of threads.
    if (detail.action <= Action::CompareExchange)
      add(event.thread(), event.reads ? detail.read : 0, detail.written);
  }
  for (const LoggedAccess& logged : accesses_) {
    const ThreadId id = logged.thread->id;
    if (logged.epoch <= trail_.graph.size() && roles[id] != kOthers && !isOwn(id, logged.access.address))
      add(id, logged.access.address, mix(logged.access.size, logged.read));
  }
  for (const WriteView& write : trail_.program.plainWrites(0)) {
    if (roles[write.thread] != kOthers && !isOwn(write.thread, write.word))
      add(write.thread, write.word, write.value & write.mask);
  }
  for (const BlockView& block : trail_.program.heapBlocks()) {
    if (roles[block.allocatedBy] != kOthers) add(block.allocatedBy, block.range.begin, 0);
    if (block.freedBy != kNoThread && roles[block.freedBy] != kOthers)
      add(block.freedBy, block.range.begin, 1);
  }
  for (const ThreadView* member : members) {
    const bool waits = member->status == Status::Ready;
    add(member->id, static_cast<Value>(member->status),
        waits ? member->pending->address : trail_.program.originOf(*member).argument);
  }
  return parts;
}

}  // namespace heddle
