// A fact is one word that says what a search has learnt about a test, and must know from its start:
//
//     KIND[:NUMBER]...[:PLACE]
//
// A place is `symbol+offset` in a global, so that it survives a rebuild, or else `@ADDRESS`.
#pragma once

#include "runtime/vocabulary/program.hpp"
#include "runtime/vocabulary/settings.hpp"

namespace heddle {

enum class FactKind : std::uint8_t {
  Racy,          ///< Size, place: plain accesses to these bytes are switch points.
  Conflict,      ///< Two explicit steps that race.
  Retries,       ///< See `Stutters::allowedRetries`.
  IdleLoop,      ///< See `Stutters::cutSites`.
  BusyLoop,      ///< See `Stutters::busySites`.
  Laps,          ///< See `Stutters::lapsBeforeCut`.
  Unordered,     ///< Place; see `DeferredReads::unordered`.
  AtMostWrites,  ///< Count, place; see `WriteBounds`.
  LateReader,    ///< A thread's path hash; likewise.
  AnyWrites,     ///< Withdraws all that `WriteBounds` assumes.
  Symmetric,
  Split,            ///< Size, the writers' path hashes, place; see `SplitLocation`.
  Exact,            ///< Withdraws those two.
  SlowPath,         ///< A site and a depth; see `SlowPaths::depths`.
  TimeMatters,      ///< The clock may not be frozen.
  OrderedReadings,  ///< See `TimeModel::ordered`.
  Stall,            ///< A site and a length; see `TimeModel::stalls`.
  IdleTurnsMatter,  ///< See `Turns::postponesIdleTurns`.
  Withdrawn,        ///< A pruning, which then has no `Commuting`.
  Approximate,      ///< The state search may leave out counters, and invisible steps that depend on the time.
  DistinctValues,   ///< Place; see `WriteBounds`.
  AnyWritesAt,      ///< Withdraws the bounds of one place.
  NoLateReaders,    ///< Withdraws each `LateReader`.
  ThreadGroups,     ///< Path hashes; see `ThreadGroups`.
  BlindFailures,    ///< See blind_failures.hpp. `Exact` withdraws it.
  Commuting,        ///< A pruning, and then as for `Split`. `Exact` withdraws it.
};

struct Fact {
  FactKind kind;
  std::vector<std::uint64_t> values;  ///< A place, as an address, comes last.
};

Fact factOf(const SplitLocation& split);

std::string spell(const Fact& fact, SourceNames& names);
/// Throws `Uncheckable` for a word that makes no sense for this binary.
Fact parseFact(const std::string& word, SourceNames& names);

bool hasFact(const Facts& facts, FactKind kind);
/// Those that change what a step is, which a script therefore keeps.
Facts factsForReplay(Facts facts);

}  // namespace heddle
