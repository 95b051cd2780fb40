#include "reductions/assumptions/symmetry.hpp"

#include <algorithm>

#include "runtime/memory/accesses.hpp"
#include "runtime/memory/heap.hpp"
#include "runtime/machine/modules.hpp"

namespace heddle {
namespace {

constexpr std::size_t kMaxOwnBlockBytes = 256;
constexpr std::size_t kBlocksSearched = 8;
/// The bits above these may hold a pointer's tag.
constexpr Value kAddressMask = (Value{1} << 48) - 1;

bool overlap(Range a, Range b) { return a.begin < b.end && b.begin < a.end; }
Range rangeOfAccess(const MemoryAccess& access) { return {access.address, access.address + access.size}; }

}  // namespace

void Symmetry::onAccess(const MemoryAccess& access) {
  std::uint64_t read = 0;
  if (!access.writes && !running->region.contains(access.address)) {
    forEachWord(access.address, access.size, [&](std::uintptr_t word, std::uint8_t bytes) {
      read = mix(read, wordAt(word) & byteMask(bytes));
    });
  }
  accesses_.push_back({access, running, running->epoch, read});
}

void Symmetry::noteEvent(const Thread& thread) {
  const EventId id = trail_.graph.size();
  if (trail_.graph[id].kind == OpKind::Spawn && machine.program.threads == trail_.graph.threads())
    noteSpawn(thread);
  if (thread.parent == nullptr || thread.events > 2) return;
  Birth& birth = births_[thread.id];
  (thread.events == 1 ? birth.start : birth.first) = id;
  if (thread.events == 1) birth.beginsWithUpdate = thread.live() && thread.pending->kind == OpKind::Update;
}

void Symmetry::noteSpawn(const Thread& parent) {
  const Thread& child = *machine.threads[machine.program.threads - 1];
  if (births_.size() <= child.id) births_.resize(child.id + 1);
  Birth& birth =
      births_[child.id] = {.body = child.body, .argument = child.argument, .spawn = trail_.graph.size()};
  if (modules.cppLibrary.contains(addressOf(reinterpret_cast<void*>(child.body)))) {
    const std::size_t searched =
        std::min<std::size_t>(heapBlocks.size(), kBlocksSearched * machine.program.threads);
    for (std::size_t age = 1; age <= searched; ++age) {
      const HeapBlock& block = heapBlocks[heapBlocks.size() - age];
      if (block.range.begin != addressOf(child.argument) || block.range.size() > kMaxOwnBlockBytes) continue;
      birth.ownBlock = block.range;
      birth.blockBytes.assign(pointerTo<char>(block.range.begin), block.range.size());
    }
  }
  if (child.ordinal == 0) return;
  const Thread* previous = parent.offspring[child.ordinal - 1];
  const Birth& other = births_[previous->id];
  const bool sameArgument =
      birth.blockBytes.empty() ? other.argument == birth.argument : other.blockBytes == birth.blockBytes;
  birth.declared = child.declaredTwin;
  if (birth.declared ||
      (trail_.graph[birth.spawn].previous == other.spawn && other.body == birth.body && sameArgument)) {
    birth.twin = previous;
  }
}

std::optional<EventId> Symmetry::startsAfter(const Thread& thread) const {
  const Thread* twin = births_[thread.id].twin;
  if (twin == nullptr) return 0;
  if (twin->events == 0) return std::nullopt;
  const Birth& birth = births_[twin->id];
  if (!birth.beginsWithUpdate) return birth.start;
  return twin->events >= 2 ? std::optional(birth.first) : std::nullopt;
}

bool Symmetry::hasTwins() const {
  for (ThreadId id = 1; id < machine.program.threads; ++id) {
    const Thread* twin = births_[id].twin;
    if (twin != nullptr && twin->events != 0 && births_[twin->id].beginsWithUpdate) return true;
  }
  return false;
}

std::vector<Twins> Symmetry::detectedClasses() const {
  std::vector<Twins> classes;
  std::vector<bool> done(machine.program.threads);
  for (ThreadId id = machine.program.threads - 1; id > 0; --id) {
    if (done[id] || births_[id].twin == nullptr) continue;
    Twins members;
    for (const Thread* member = machine.threads[id]; member != nullptr; member = births_[member->id].twin) {
      members.insert(members.begin(), member);
      done[member->id] = true;
    }
    const bool declared = std::all_of(members.begin() + 1, members.end(),
                                      [&](const Thread* member) { return births_[member->id].declared; });
    const bool ordered = std::ranges::any_of(
        members, [&](const Thread* member) { return births_[member->id].beginsWithUpdate; });
    if (ordered && !declared) classes.push_back(std::move(members));
  }
  return classes;
}

bool Symmetry::holds(bool complete) const {
  // A thread that still waits for its twin has not been seen at all.
  for (ThreadId id = 1; complete && id < machine.program.threads; ++id) {
    if (machine.threads[id]->status == Status::New) return false;
  }
  return std::ranges::all_of(detectedClasses(),
                             [&](const Twins& twins) { return holdsFor(twins, complete); });
}

// A thread's stack, heap and thread-local variables lie at addresses of its own, which others could order or
// hash. `PermutationCheck` notices if it does so itself.
bool Symmetry::publishesOwnAddress(const Twins& members) const {
  const auto publishes = [&](ThreadId writer, std::uintptr_t place, Value value) {
    const Thread* thread = machine.threads[writer];
    return thread->region.contains(value & kAddressMask) && !thread->region.contains(place) &&
           std::ranges::find(members, thread) != members.end();
  };
  for (EventId id = 1; id <= trail_.graph.size(); ++id) {
    const Event& event = trail_.graph[id];
    if (!event.writes) continue;
    const Location& location = locationAt(event.location);
    const Value written = trail_.details[id].written;
    if (location.size <= sizeof(Value)) {
      if (publishes(event.thread(), location.address, written)) return true;
      continue;
    }
    std::vector<Value> words(alignUp(location.size, sizeof(Value)) / sizeof(Value));
    fromValue(written, words.data(), location.size);
    if (std::ranges::any_of(words,
                            [&](Value word) { return publishes(event.thread(), location.address, word); }))
      return true;
  }
  return std::ranges::any_of(
      writeLog, [&](const LoggedWrite& write) { return publishes(write.thread, write.word, write.after); });
}

// What a thread does between two spawns, or two joins, is ordered with some members and not with others.
bool Symmetry::touchesWhatMembersDo(const Twins& members, const Thread& thread, EventId from,
                                    EventId to) const {
  const auto descends = [&](const Thread* other) {
    while (other != nullptr && std::ranges::find(members, other) == members.end()) other = other->parent;
    return other != nullptr;
  };
  const auto isOwnBlock = [&](Range range) {
    return std::ranges::any_of(
        members, [&](const Thread* member) { return overlap(births_[member->id].ownBlock, range); });
  };
  const auto isShared = [&](Range range, bool writes) {
    for (const LoggedAccess& other : accesses_) {
      if (other.thread != &thread && (writes || other.access.writes) &&
          overlap(range, rangeOfAccess(other.access)))
        return true;
    }
    for (EventId id = 1; id <= trail_.graph.size(); ++id) {
      const Event& event = trail_.graph[id];
      if ((!event.reads && !event.writes) || (trail_.details[id].thread == &thread && !descends(&thread)))
        continue;
      const Location& location = locationAt(event.location);
      if (overlap(range, {location.address, location.address + location.size})) return true;
    }
    return false;
  };
  for (const LoggedAccess& logged : accesses_) {
    const Range range = rangeOfAccess(logged.access);
    if (logged.thread == &thread && logged.epoch >= from && logged.epoch < to && !isOwnBlock(range) &&
        isShared(range, logged.access.writes))
      return true;
  }
  return std::ranges::any_of(heapBlocks, [&](const HeapBlock& block) {
    if (block.freedAt == 0) return false;
    const bool freedBetween = block.freedBy == thread.id && block.freedIn >= from && block.freedIn < to;
    if (freedBetween) return isShared(block.range, true);
    return block.freedBy != thread.id && std::ranges::any_of(accesses_, [&](const LoggedAccess& logged) {
             return logged.thread == &thread && logged.epoch >= from && logged.epoch < to &&
                    !isOwnBlock(block.range) && overlap(block.range, rangeOfAccess(logged.access));
           });
  });
}

bool Symmetry::holdsFor(const Twins& members, bool complete) const {
  const Graph& graph = trail_.graph;
  if (machine.identityWasRead || publishesOwnAddress(members)) return false;
  const Thread* finished = nullptr;
  for (const Thread* member : members) {
    // Random numbers and thread keys live in the extras.
    if (member->extras != nullptr || member->detached || member->children != 0) return false;
    if (member->status != Status::Finished) continue;
    if (finished != nullptr && finished->argument != member->argument) return false;
    finished = member;
  }
  std::vector<EventId> joins;
  for (EventId id = 1; id <= graph.size(); ++id) {
    if (graph[id].kind != OpKind::Join ||
        std::ranges::find(members, trail_.details[graph[id].source].thread) == members.end())
      continue;
    if (!joins.empty() && graph[id].previous != joins.back()) return false;
    joins.push_back(id);
  }
  if (complete && joins.size() != members.size()) return false;
  if (!joins.empty()) {
    const Thread& joiner = *trail_.details[joins.back()].thread;
    const bool all = joins.size() == members.size();
    if (!all && joiner.epoch != joins.back()) return false;
    if (touchesWhatMembersDo(members, joiner, joins.front(), all ? joins.back() : ~EventId{0})) return false;
  }
  return !touchesWhatMembersDo(members, *members.front()->parent, births_[members.front()->id].spawn,
                               births_[members.back()->id].spawn);
}

}  // namespace heddle
