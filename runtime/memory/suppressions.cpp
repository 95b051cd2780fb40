#include "runtime/memory/suppressions.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "runtime/machine/modules.hpp"
#include "runtime/machine/notices.hpp"
#include "runtime/memory/access_records.hpp"
#include "runtime/memory/racy_accesses.hpp"

namespace heddle {
namespace {

/// A word's unexcused accesses are listed in the shadow of its address with this bit.
constexpr std::uintptr_t kUnexcusedBit = std::uintptr_t{1} << 61;

/// For each type, the first suppression that matches an address, or null.
struct Matches {
  const std::string* race = nullptr;
  const std::string* raceTop = nullptr;
  const std::string* leak = nullptr;
};

std::function<std::vector<std::vector<std::string>>(std::uintptr_t)> namesOfAddress;

/// A pattern matches any part of a name, unless `^` or `$` ties it to an end. Its only wildcard is `*`.
std::string globOf(std::string_view pattern) {
  std::string glob = pattern.starts_with('^') ? "" : "*";
  for (const char letter : pattern.substr(1 - glob.size())) {
    if (letter == '$') return glob;
    if (letter == '?' || letter == '[' || letter == '\\') glob += '\\';
    glob += letter;
  }
  return glob + '*';
}

const Matches& matchesAt(std::uintptr_t address) {
  static std::unordered_map<std::uintptr_t, Matches> known;
  const auto [entry, isNew] = known.try_emplace(address);
  Matches& matches = entry->second;
  if (!isNew || modules.heddle.contains(address)) return matches;
  const std::vector<std::vector<std::string>> calls = namesOfAddress(address);
  for (const std::string& suppression : machine.options.settings.suppressions) {
    const std::size_t colon = suppression.find(':');
    const std::string_view type = std::string_view(suppression).substr(0, colon);
    const std::string glob = globOf(std::string_view(suppression).substr(colon + 1));
    const auto fits = [&](const std::vector<std::string>& names) {
      return std::ranges::any_of(names, [&](const std::string& name) {
        return !name.empty() && fnmatch(glob.c_str(), name.c_str(), 0) == 0;
      });
    };
    const std::string*& match = type == "leak"   ? matches.leak
                                : type == "race" ? matches.race
                                                 : matches.raceTop;
    if (match == nullptr && (type == "race_top" ? fits(calls.front()) : std::ranges::any_of(calls, fits)))
      match = &suppression;
  }
  return matches;
}

const std::string* firstMatch(const Backtrace& stack, const std::string* Matches::*type) {
  for (const Frame& frame : stack) {
    if (const std::string* match = matchesAt(frame.pc).*type) return match;
  }
  return nullptr;
}

/// Tells whether there is a match, which the verdict then names.
bool isUsed(const std::string* match) {
  static std::unordered_set<const std::string*> used;
  if (match == nullptr || !used.insert(match).second) return match != nullptr;
  noteCaveat(
      match->starts_with("leak")
          ? fmt::format("Leaks that match '{}' were not reported, under --suppressions.", *match)
          : fmt::format("Races that match '{}' were not reported, under --suppressions: they were run in "
                        "every order, with no stale values.",
                        *match));
  return true;
}

bool matchesRace(const Backtrace& stack) {
  return !stack.empty() &&
         (isUsed(matchesAt(stack.front().pc).raceTop) || isUsed(firstMatch(stack, &Matches::race)));
}

// Frame pointers are quick, but a library without them hides its callers from all but the unwinder.
bool runningAccessMatches(const MemoryAccess& access) {
  const std::uint32_t trace = saveTrace();
  const OutsideTest outside;
  return (!kArena.contains(access.address) && isUsed(matchesAt(access.address).race)) ||
         matchesRace(loadTrace(trace)) || matchesRace(captureStack());
}

void checkRacyWord(const MemoryAccess& access, bool atomic, std::uintptr_t word, std::uint8_t bytes) {
  const Thread& self = *running;
  const auto conflicts = [&](const AccessRecord& record) {
    return (record.bytes & bytes) != 0 && isConcurrent(record, self.id) && (access.writes || record.writes) &&
           !(atomic && record.atomic);
  };
  // An allocation or the end of a scope is no switch point, and so is only in the ordinary list.
  for (std::uint32_t index = shadowPage(word).plainList(cellAt(word)); index != 0;
       index = accessRecords[index].next) {
    if (accessRecords[index].boundary != Boundary::None && conflicts(accessRecords[index]))
      reportRace(access, atomic, accessRecords[index]);
  }

  Cell& cell = cellAt(word | kUnexcusedBit);
  AccessRecord* own = nullptr;
  for (std::uint32_t index = cell.plain; index != 0; index = accessRecords[index].next) {
    AccessRecord& record = accessRecords[index];
    if (conflicts(record)) reportRace(access, atomic, record);
    if (record.thread == self.id && record.bytes == bytes && record.writes == access.writes &&
        record.atomic == atomic)
      own = &record;
  }
  const EventId epoch = atomic ? self.epoch - 1 : self.epoch;
  if (own == nullptr)
    return setJournaled(
        &cell, addRecord({epoch, cell.plain, originOf(access.pc), self.id, bytes, access.writes, atomic}));
  setJournaled(own, pack(epoch, own->next));
  setJournaled(&own->origin, originOf(access.pc));
}

}  // namespace

void setNamesOfAddresses(std::function<std::vector<std::vector<std::string>>(std::uintptr_t)> names) {
  namesOfAddress = std::move(names);
}

void checkRacyAccess(const MemoryAccess& access, bool atomic) {
  const Settings& settings = machine.options.settings;
  if (settings.races == Races::Explore || !settings.suppressesRaces() || runningAccessMatches(access)) return;
  forEachWord(access.address, access.size, [&](std::uintptr_t word, std::uint8_t bytes) {
    if (const std::uint8_t racy = bytes & cellAt(word).racyBytes) checkRacyWord(access, atomic, word, racy);
  });
}

// Call chains are kept only in a replay, which learns nothing.
bool isRaceExcused(const MemoryAccess& access, const AccessRecord& other) {
  if (!machine.options.settings.suppressesRaces()) return false;
  if (!machine.options.keepsTraces && !isWhollyRacy(access.address, access.size)) return false;
  if (runningAccessMatches(access)) return true;
  const OutsideTest outside;
  return matchesRace(stackOf(other));
}

bool isLeakSuppressed(std::uint32_t allocationTrace) {
  if (machine.options.settings.suppressions.empty()) return false;
  const OutsideTest outside;
  return isUsed(firstMatch(loadTrace(allocationTrace), &Matches::leak));
}

}  // namespace heddle
