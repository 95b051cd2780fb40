#include "reductions/assumptions/footprint.hpp"

#include <algorithm>
#include <bit>
#include <iterator>
#include <set>
#include <span>
#include <tuple>

#include "reductions/assumptions/stall_lengths.hpp"

namespace heddle {
namespace {

/// Flags and enumerators are less, and the characters of a text are not.
constexpr Value kSmallValues = 32;
/// No longer write is taken for a date.
constexpr std::size_t kLongestDate = 256;
/// In place of the code of an access that is an event.
constexpr std::uintptr_t kAtomicCode = 1;
constexpr std::size_t kMostLocks = 64;

template <typename Entry>
struct Changes {
  std::vector<Entry> added, removed;  ///< Sorted.
};

/// Neither the order within a step counts, nor a repetition.
template <typename Entry>
Changes<Entry> changesBetween(std::span<const Entry> usual, std::span<const Entry> tried,
                              std::uint32_t steps) {
  const auto take = [](std::span<const Entry>& rest, std::uint32_t step) {
    const std::span taken(rest.begin(), std::ranges::find_if(rest, [&](auto& e) { return e.step != step; }));
    rest = rest.subspan(taken.size());
    return taken;
  };
  const auto setOf = [](std::span<const Entry> entries) {
    std::vector<Entry> set(entries.begin(), entries.end());
    std::ranges::sort(set);
    set.erase(std::unique(set.begin(), set.end()), set.end());
    return set;
  };
  Changes<Entry> changes;
  for (std::uint32_t step = 0; step < steps; ++step) {
    const auto before = take(usual, step);
    const auto after = take(tried, step);
    if (std::ranges::equal(before, after)) continue;
    const std::vector<Entry> one = setOf(before);
    const std::vector<Entry> other = setOf(after);
    std::ranges::set_difference(other, one, std::back_inserter(changes.added));
    std::ranges::set_difference(one, other, std::back_inserter(changes.removed));
  }
  return changes;
}

bool overlap(const auto& one, const auto& other) { return one.begin < other.end && other.begin < one.end; }
bool covers(const auto& outer, const auto& inner) {
  return outer.begin <= inner.begin && inner.end <= outer.end;
}

}  // namespace

bool Footprint::mayCount(const Execution& execution) {
  return execution.view().findsLoopsByStates || execution.sawRule();
}

Footprint::Footprint(const Execution& execution, Repeat repeat)
    : execution_(execution),
      repeat_(std::move(repeat)),
      plainWrites_(execution.program().plainWriteCount()) {}

void Footprint::onAccess(const MemoryAccess& access) {
  add({step(), !access.writes, access.writes, access.address, access.address + access.size, access.pc});
}

void Footprint::onImplicitWrite(Range bytes) { add({step(), false, true, bytes.begin, bytes.end}); }

// Under `--patience` an event may run others, and take them back.
void Footprint::add(const Access& access) {
  if (execution_.size() == step() + 1) accesses_.push_back(access);
}

void Footprint::addEvent() {
  const Program& program = execution_.program();
  const Graph& graph = execution_.trail().graph;
  const Event& event = graph[graph.size()];
  if (event.location != 0 && (event.reads || event.writes)) {
    const LocationView& at = program.location(event.location);
    add({step(), event.reads, event.writes, at.address, at.address + at.size, kAtomicCode});
    if (event.writes && event.action == Action::Atomic)
      stored_.push_back(
          {step(), at.address, at.address + at.size, graph.writes(event.location)[event.rank].value});
  }
  for (const WriteView& write : program.plainWrites(plainWrites_)) {
    const int below = std::countr_zero(write.mask);
    stored_.push_back({step(), write.word + below / 8, write.word + std::bit_width(write.mask) / 8,
                       (write.value & write.mask) >> below});
  }
  plainWrites_ = program.plainWriteCount();
  steps_.push_back({event.thread(), pastOf(event), locksAfter(event)});
}

std::uint64_t Footprint::locksAfter(const Event& event) {
  if (event.previous == 0 || event.kind == OpKind::Start) return 0;
  const std::uint64_t held = steps_[event.previous - 1].locks;
  if (!event.writes) return held;
  const bool takes = event.action == Action::Lock || event.action == Action::Relock;
  auto lock = std::ranges::find(locks_, event.location);
  if (lock == locks_.end()) {
    if (!takes || locks_.size() == kMostLocks) return held;
    lock = locks_.insert(lock, event.location);
  }
  const std::uint64_t bit = std::uint64_t{1} << (lock - locks_.begin());
  return takes ? held | bit : held & ~bit;
}

// Event n begins step n - 1, so a spawn orders only the steps before its own.
std::uint32_t Footprint::pastOf(const Event& event) {
  if (event.previous == 0) return 0;
  const Step& previous = steps_[event.previous - 1];
  const bool joins = event.kind == OpKind::Join && event.source != 0;
  if (previous.thread == event.thread() && !joins) return previous.past;
  auto past = pasts_[previous.past];
  if (joins) {
    const Step& end = steps_[event.source - 1];
    for (const auto& [thread, known] : pasts_[end.past]) past[thread] = std::max(past[thread], known);
    past[end.thread] = event.source;
  } else {
    past[previous.thread] = event.previous - 1;
  }
  pasts_.push_back(std::move(past));
  return static_cast<std::uint32_t>(pasts_.size() - 1);
}

std::uint64_t Footprint::differenceFrom(const Footprint& usual, bool hasLongestStall) const {
  std::uint64_t difference = 0;
  const auto count = [&](const auto& entry, std::uint64_t what) {
    difference = mix(mix(mix(difference, entry.step), entry.begin), what) | 1;
  };
  if (execution_.sawRule()) {
    const auto values = changesBetween<Stored>(usual.stored_, stored_, step());
    for (const auto* entries : {&values.added, &values.removed}) {
      for (const Stored& stored : *entries) {
        if (execution_.program().isReadByRule(stored.begin, stored.end - stored.begin))
          count(stored, stored.value);
      }
    }
  }
  if (!execution_.view().findsLoopsByStates) return difference;

  const auto accesses = changesBetween<Access>(usual.accesses_, accesses_, step());
  std::vector<Access> changes = withoutMoves(accesses.added, accesses.removed);
  const std::size_t added = changes.size();
  std::ranges::copy_if(withoutMoves(accesses.removed, accesses.added), std::back_inserter(changes),
                       &Access::writes);
  const std::size_t accessChanges = changes.size();
  std::ranges::copy(changedDecisions(usual, hasLongestStall), std::back_inserter(changes));
  const std::vector<Access> near = accessesNear(changes);
  const std::vector<Access> usualNear = usual.accessesNear(changes);
  for (std::size_t index = 0; index < changes.size(); ++index) {
    const Access& change = changes[index];
    const bool isAdded = index < added;
    const auto isRefresh = [&] {
      return index < accessChanges && isRepetition(change, isAdded ? usualNear : near) &&
             (!change.writes || (isAdded ? *this : usual).changesOnlyDate(change));
    };
    const auto races = [&](bool locksCount) {
      return isAdded && mayRace(change, locksCount, near, accesses.added);
    };
    if (((change.writes && isReadLater(change, near)) || races(false)) && (races(true) || !isRefresh()))
      count(change, change.pc);
  }
  return difference;
}

// A text or a block moves with what comes before it. So a copy is known by its step and code, and the end of
// a lifetime by its step and size.
std::vector<Footprint::Access> Footprint::withoutMoves(std::vector<Access> own,
                                                       const std::vector<Access>& others) {
  const auto nameOf = [](const Access& access) {
    const std::size_t size = access.end - access.begin;
    return std::tuple(access.step, access.pc, access.pc == 0 ? size : 0);
  };
  std::set<decltype(nameOf({}))> moved;
  for (const Access& access : others) moved.insert(nameOf(access));
  std::erase_if(own, [&](const Access& access) {
    return (access.pc == 0 || access.end - access.begin > sizeof(Word)) && moved.contains(nameOf(access));
  });
  return own;
}

bool Footprint::isRepetition(const Access& access, const std::vector<Access>& others) const {
  const auto isAlike = [&](const Access& other) {
    return other.begin == access.begin && other.writes == access.writes;
  };
  const auto isSame = [&](const Access& other) { return isAlike(other) && other.pc == access.pc; };
  const auto isCopy = [&](const Access& other) {
    return isAlike(other) && other.pc > kAtomicCode &&
           execution_.names().haveOneSource(access.pc - 1, other.pc - 1);
  };
  return access.pc != 0 && (std::ranges::any_of(others, isSame) ||
                            (access.pc != kAtomicCode && std::ranges::any_of(others, isCopy)));
}

bool Footprint::changesOnlyDate(const Access& write) const {
  if (write.end - write.begin > kLongestDate) return false;
  bool changes = false;
  bool isSmall = write.end - write.begin <= sizeof(Word);
  for (std::uintptr_t byte = write.begin; byte < write.end; ++byte) {
    const std::optional<Value> found = storedBefore(write.step, byte);
    const std::optional<Value> left = storedBefore(write.step + 1, byte);
    if (!found || !left || !varyWithDate(*found ^ *left, write.step + 1, byte) ||
        !varyWithDate(*found ^ *left, write.step, byte))
      return false;
    changes |= found != left;
    isSmall &= *left < (byte == write.begin ? kSmallValues : 1);
  }
  return !changes || !isSmall;
}

bool Footprint::varyWithDate(Value bits, std::uint32_t step, std::uintptr_t byte) const {
  std::optional<Value> first;
  for (std::size_t index = 0; bits != 0 && index < kOtherDates; ++index) {
    if (index == atOtherDates_.size())
      atOtherDates_.push_back(repeat_(static_cast<Nanoseconds>(index + 1) * kDateStride));
    const Footprint* other = atOtherDates_[index].get();
    const std::optional<Value> value =
        other != nullptr && step < other->step() ? other->storedBefore(step, byte) : std::nullopt;
    if (!first) first = value;
    if (value) bits &= ~(*first ^ *value);
  }
  return bits == 0;
}

std::optional<Value> Footprint::storedBefore(std::uint32_t step, std::uintptr_t byte) const {
  const auto end = std::ranges::lower_bound(stored_, step, {}, &Stored::step);
  const auto found = std::find_if(std::make_reverse_iterator(end), stored_.rend(), [&](const Stored& stored) {
    return covers(stored, Range{byte, byte + 1});
  });
  if (found == stored_.rend()) return std::nullopt;
  return found->value >> 8 * (byte - found->begin) & 0xff;
}

bool Footprint::showsBranchFrom(const Footprint& usual) const {
  return accesses_ != usual.accesses_ || !changedDecisions(usual, true).empty();
}

/// The writes of one small value in place of another.
std::vector<Footprint::Access> Footprint::changedDecisions(const Footprint& usual,
                                                           bool hasLongestStall) const {
  const auto values = changesBetween<Stored>(usual.stored_, stored_, step());
  std::vector<Access> changes;
  for (const Stored& stored : values.added) {
    const std::size_t size = stored.end - stored.begin;
    if (stored.value >= kSmallValues || size > sizeof(Word) || (size > 1 && !hasLongestStall)) continue;
    const auto was = std::ranges::lower_bound(values.removed, Stored{stored.step, stored.begin, stored.end});
    if (was != values.removed.end() && *was < Stored{stored.step, stored.begin, stored.end, kSmallValues})
      changes.push_back({stored.step, false, true, stored.begin, stored.end, stored.value});
  }
  return changes;
}

std::vector<Footprint::Access> Footprint::accessesNear(const std::vector<Access>& changes) const {
  if (changes.empty()) return {};
  std::vector<Range> ranges;
  for (const Access& change : changes) ranges.push_back({change.begin, change.end});
  std::ranges::sort(ranges, {}, &Range::begin);
  for (std::size_t index = 1; index < ranges.size(); ++index)
    ranges[index].end = std::max(ranges[index].end, ranges[index - 1].end);
  std::vector<Access> near;
  std::ranges::copy_if(accesses_, std::back_inserter(near), [&](const Access& access) {
    const auto range = std::ranges::upper_bound(ranges, access.begin, {}, &Range::end);
    return range != ranges.end() && range->begin < access.end;
  });
  return near;
}

// Another thread's write hides it only in this order of the two.
bool Footprint::isReadLater(const Access& write, const std::vector<Access>& near) const {
  for (auto next = std::ranges::upper_bound(near, write.step, {}, &Access::step); next != near.end();
       ++next) {
    if (steps_[next->step].thread != steps_[write.step].thread) {
      if (next->reads && overlap(*next, write)) return true;
    } else if (next->writes && !next->reads && covers(*next, write)) {
      break;
    }
  }
  return false;
}

// If a usual access of the thread's lies in between and conflicts too, the search has checked the order.
bool Footprint::mayRace(const Access& access, bool locksCount, const std::vector<Access>& near,
                        const std::vector<Access>& added) const {
  const std::uint64_t locks = locksCount ? steps_[access.step].locks : 0;
  const auto findsConflict = [&](auto next, auto end) {
    for (bool readsAnyway = false; next != end; ++next) {
      if (!overlap(*next, access)) continue;
      if (steps_[next->step].thread != steps_[access.step].thread) {
        if ((next->writes ? !readsAnyway : access.writes) && (steps_[next->step].locks & locks) == 0 &&
            !areOrdered(std::min(next->step, access.step), std::max(next->step, access.step)))
          return true;
      } else if (covers(*next, access) && !std::ranges::binary_search(added, *next)) {
        if (next->writes) break;
        readsAnyway = true;
      }
    }
    return false;
  };
  const auto stepBegins = std::ranges::lower_bound(near, access.step, {}, &Access::step);
  const auto stepEnds = std::ranges::upper_bound(near, access.step, {}, &Access::step);
  return findsConflict(stepBegins, near.end()) ||
         findsConflict(std::make_reverse_iterator(stepEnds), near.rend());
}

bool Footprint::areOrdered(std::uint32_t earlier, std::uint32_t later) const {
  const auto& past = pasts_[steps_[later].past];
  const auto known = past.find(steps_[earlier].thread);
  return known != past.end() && earlier < known->second;
}

}  // namespace heddle
