#include "reductions/assumptions/symmetry.hpp"
#include "runtime/vocabulary/settings.hpp"

#include <algorithm>

namespace heddle {
namespace {

/// The bits above these may hold a pointer's tag.
constexpr Value kAddressMask = (Value{1} << 48) - 1;

/// A larger run is not checked. This counts its events and accesses once for each class.
constexpr std::size_t kMaxCheckedSize = 5'000'000;

bool overlap(Range a, Range b) { return a.begin < b.end && b.begin < a.end; }
Range rangeOfAccess(const MemoryAccess& access) { return {access.address, access.address + access.size}; }

}  // namespace

void Symmetry::onAccess(const MemoryAccess& access) {
  if (accesses_.size() == kRecordedWordsOfThread) return;
  const ThreadView& thread = *trail_.details[trail_.graph.size()].thread;
  std::uint64_t read = 0;
  if (!access.writes && access.size / sizeof(Word) < kRecordedWordsOfThread &&
      !originOf(thread).region.contains(access.address)) {
    for (const char byte : std::string_view(pointerTo<char>(access.address), access.size))
      read = mix(read, byte);
  }
  accesses_.push_back({access, &thread, thread.epoch, read});
}

void Symmetry::onImplicitWrite(Range bytes) {
  if (accesses_.size() == kRecordedWordsOfThread) return;
  onAccess({bytes.begin, bytes.size(), true});
  accesses_.back().isImplicit = true;
}

void Symmetry::noteEvent(const ThreadView& thread) {
  const EventId id = trail_.graph.size();
  if (trail_.graph[id].kind == OpKind::Spawn && trail_.program.status().threads == trail_.graph.threads())
    noteSpawn();
  if (thread.id == kRootThread || thread.events > 2) return;
  Birth& birth = births_[thread.id];
  (thread.events == 1 ? birth.start : birth.first) = id;
  if (thread.events == 1)
    birth.beginsByReading =
        thread.live() && (thread.pending->kind == OpKind::Update || thread.pending->kind == OpKind::Load);
}

void Symmetry::noteSpawn() {
  const ThreadView& child = *trail_.program.threads().back();
  if (births_.size() <= child.id) births_.resize(child.id + 1);
  Birth& birth = births_[child.id] = {.origin = trail_.program.originOf(child),
                                      .ownBlock = trail_.program.argumentBlockOf(child),
                                      .spawn = trail_.graph.size()};
  if (birth.ownBlock.size() != 0)
    birth.blockBytes.assign(pointerTo<char>(birth.ownBlock.begin), birth.ownBlock.size());
  const ThreadView* previous = birth.origin.elderSibling;
  if (previous == nullptr) return;
  const Birth& other = births_[previous->id];
  const bool sameArgument = birth.blockBytes.empty() ? other.origin.argument == birth.origin.argument
                                                     : other.blockBytes == birth.blockBytes;
  birth.declared = birth.origin.declaredSymmetric;
  if (birth.declared || (trail_.graph[birth.spawn].previous == other.spawn &&
                         other.origin.body == birth.origin.body && sameArgument)) {
    birth.predecessor = previous;
  }
}

std::optional<EventId> Symmetry::startsAfter(const ThreadView& thread) const {
  const ThreadView* predecessor = births_[thread.id].predecessor;
  if (predecessor == nullptr) return 0;
  if (predecessor->events == 0) return std::nullopt;
  const Birth& birth = births_[predecessor->id];
  if (!birth.beginsByReading) return birth.start;
  return predecessor->events >= 2 ? std::optional(birth.first) : std::nullopt;
}

const Event* Symmetry::firstLoadOf(const ThreadView& thread) const {
  const Event* first = thread.events >= 2 ? &trail_.graph[births_[thread.id].first] : nullptr;
  return first != nullptr && first->kind == OpKind::Load ? first : nullptr;
}

void Symmetry::constrain(const ThreadView& thread, Pending& pending) const {
  if (thread.status == Status::New) pending.follows = startsAfter(thread).value_or(0);
  if (thread.events != 1 || !hasPredecessor(thread) || pending.operation->kind != OpKind::Load) return;
  const Event* earlier = firstLoadOf(*births_[thread.id].predecessor);
  if (earlier != nullptr && earlier->location == pending.location)
    pending.oldestSource = trail_.graph[earlier->source].rank;
}

bool Symmetry::hasSortableLoads() const {
  const Graph& graph = trail_.graph;
  const auto isSortable = [&](const ThreadView& thread) {
    const Event* load = firstLoadOf(thread);
    return load == nullptr ||
           std::ranges::none_of(graph.writes(load->location).first(graph[load->source].rank),
                                [&](const Write& older) {
                                  return graph.contains(graph.porf(older.event), births_[thread.id].first);
                                });
  };
  return std::ranges::all_of(trail_.program.threads(), [&](const ThreadView* thread) {
    return !hasPredecessor(*thread) || (isSortable(*thread) && isSortable(*births_[thread->id].predecessor));
  });
}

bool Symmetry::hasSymmetricThreads() const {
  for (ThreadId id = 1; id < trail_.program.status().threads; ++id) {
    const ThreadView* predecessor = births_[id].predecessor;
    if (predecessor != nullptr && predecessor->events != 0 && births_[predecessor->id].beginsByReading)
      return true;
  }
  return false;
}

std::vector<SymmetryClass> Symmetry::detectedClasses() const {
  std::vector<SymmetryClass> classes;
  std::vector<bool> done(trail_.program.status().threads);
  for (ThreadId id = trail_.program.status().threads - 1; id > 0; --id) {
    if (done[id] || births_[id].predecessor == nullptr) continue;
    SymmetryClass members;
    for (const ThreadView* member = &trail_.program.thread(id); member != nullptr;
         member = births_[member->id].predecessor) {
      members.push_back(member);
      done[member->id] = true;
    }
    std::ranges::reverse(members);
    const bool declared = std::all_of(members.begin() + 1, members.end(),
                                      [&](const ThreadView* member) { return births_[member->id].declared; });
    const bool ordered = std::ranges::any_of(
        members, [&](const ThreadView* member) { return births_[member->id].beginsByReading; });
    if (ordered && !declared) classes.push_back(std::move(members));
  }
  return classes;
}

bool Symmetry::holds(bool complete) const {
  // A thread that still waits for its predecessor has not been seen at all.
  for (ThreadId id = 1; complete && id < trail_.program.status().threads; ++id) {
    if (trail_.program.thread(id).status == Status::New) return false;
  }
  if (!hasSortableLoads()) return false;
  const std::vector<SymmetryClass> classes = detectedClasses();
  if (classes.empty()) return true;
  // Beyond that, the logs of accesses and writes have gaps.
  std::size_t words = 0;
  for (const LoggedAccess& logged : accesses_)
    words += logged.isImplicit ? 0 : alignUp(logged.access.address % 8 + logged.access.size, 8) / 8;
  return std::max(words, accesses_.size()) < kRecordedWordsOfThread &&
         classes.size() * (trail_.graph.size() + accesses_.size()) < kMaxCheckedSize &&
         std::ranges::all_of(classes,
                             [&](const SymmetryClass& members) { return holdsFor(members, complete); });
}

// A thread's stack, heap, thread-local variables and function object lie at addresses of its own, which
// others could order or hash. `PermutationCheck` notices if it does so itself.
bool Symmetry::publishesOwnAddress(const SymmetryClass& members) const {
  const auto publishes = [&](ThreadId writer, std::uintptr_t place, Value value) {
    const ThreadView* thread = &trail_.program.thread(writer);
    const auto isOwn = [&](std::uintptr_t address) {
      return originOf(*thread).region.contains(address) || births_[writer].ownBlock.contains(address);
    };
    return isOwn(value & kAddressMask) && !isOwn(place) &&
           std::ranges::find(members, thread) != members.end();
  };
  for (EventId id = 1; id <= trail_.graph.size(); ++id) {
    const Event& event = trail_.graph[id];
    if (!event.writes) continue;
    const LocationView& location = trail_.program.location(event.location);
    const Value written = trail_.details[id].written;
    if (location.size <= sizeof(Value)) {
      if (publishes(event.thread(), location.address, written)) return true;
      continue;
    }
    std::vector<Value> words(alignUp(location.size, sizeof(Value)) / sizeof(Value));
    trail_.program.spell(written, words.data(), location.size);
    if (std::ranges::any_of(words,
                            [&](Value word) { return publishes(event.thread(), location.address, word); }))
      return true;
  }
  return std::ranges::any_of(trail_.program.plainWrites(0), [&](const WriteView& write) {
    return publishes(write.thread, write.word, write.value);
  });
}

// What a thread does between two spawns, or two joins, is ordered with some members and not with others.
bool Symmetry::touchesWhatMembersDo(const SymmetryClass& members, const ThreadView& thread, EventId from,
                                    EventId to) const {
  const auto descends = [&](const ThreadView* other) {
    while (other != nullptr && std::ranges::find(members, other) == members.end())
      other = originOf(*other).parent;
    return other != nullptr;
  };
  const auto isOwnBlock = [&](Range range) {
    return std::ranges::any_of(
        members, [&](const ThreadView* member) { return overlap(births_[member->id].ownBlock, range); });
  };
  const bool isMember = descends(&thread);
  const auto isShared = [&](Range range, bool writes) {
    for (const LoggedAccess& other : accesses_) {
      if (other.thread != &thread && (writes || other.access.writes) &&
          overlap(range, rangeOfAccess(other.access)))
        return true;
    }
    for (EventId id = 1; id <= trail_.graph.size(); ++id) {
      const Event& event = trail_.graph[id];
      if ((!event.reads && !event.writes) || (trail_.details[id].thread == &thread && !isMember)) continue;
      const LocationView& location = trail_.program.location(event.location);
      if (overlap(range, {location.address, location.address + location.size})) return true;
    }
    return false;
  };
  const auto isBetween = [&](const LoggedAccess& logged) {
    return logged.thread == &thread && logged.epoch >= from && logged.epoch < to &&
           !isOwnBlock(rangeOfAccess(logged.access));
  };
  // Mostly they are all to the threads' handles, which one look clears.
  Range hull{~std::uintptr_t{0}, 0};
  for (const LoggedAccess& logged : accesses_) {
    const Range range = rangeOfAccess(logged.access);
    if (isBetween(logged)) hull = {std::min(hull.begin, range.begin), std::max(hull.end, range.end)};
  }
  if (hull.end != 0 && isShared(hull, true) &&
      std::ranges::any_of(accesses_, [&](const LoggedAccess& logged) {
        return isBetween(logged) && isShared(rangeOfAccess(logged.access), logged.access.writes);
      }))
    return true;
  return std::ranges::any_of(trail_.program.heapBlocks(), [&](const BlockView& block) {
    if (block.freedBy == kNoThread) return false;
    const bool freedBetween = block.freedBy == thread.id && block.freedIn >= from && block.freedIn < to;
    if (freedBetween) return isShared(block.range, true);
    return block.freedBy != thread.id && std::ranges::any_of(accesses_, [&](const LoggedAccess& logged) {
             return logged.thread == &thread && logged.epoch >= from && logged.epoch < to &&
                    !isOwnBlock(block.range) && overlap(block.range, rangeOfAccess(logged.access));
           });
  });
}

bool Symmetry::holdsFor(const SymmetryClass& members, bool complete) const {
  const Graph& graph = trail_.graph;
  if (trail_.program.view().identityWasRead || publishesOwnAddress(members)) return false;
  std::optional<std::uintptr_t> result;
  for (const ThreadView* member : members) {
    const ThreadOrigin now = trail_.program.originOf(*member);
    if (now.isDistinct) return false;
    if (member->status == Status::Finished &&
        std::exchange(result, now.argument).value_or(now.argument) != now.argument)
      return false;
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
    const ThreadView& joiner = *trail_.details[joins.back()].thread;
    const bool all = joins.size() == members.size();
    if (!all && joiner.epoch != joins.back()) return false;
    if (touchesWhatMembersDo(members, joiner, joins.front(), all ? joins.back() : ~EventId{0})) return false;
  }
  return !touchesWhatMembersDo(members, *originOf(*members.front()).parent,
                               births_[members.front()->id].spawn, births_[members.back()->id].spawn);
}

}  // namespace heddle
