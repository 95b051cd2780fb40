// What a search or a replay found. Reports see nothing else.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "explorer/protocol/script.hpp"
#include "reductions/work.hpp"
#include "runtime/vocabulary/settings.hpp"
#include "runtime/vocabulary/source_line.hpp"
#include "runtime/vocabulary/violation_kind.hpp"

namespace heddle {

/// As `Settings::iterations`: so many seeds that only time ends the sample.
inline constexpr std::uint64_t kEndlessSeeds = std::uint64_t{1} << 50;

enum class Verdict : std::uint8_t { Verified, Bounded, Incomplete, Violation, Error };

/// The names and values of a simulated node's fields.
using FieldValues = std::vector<std::pair<std::string, std::string>>;

/// What a step of a simulation did to the cluster, for reports that draw it.
struct ClusterEvent {
  /// "send", "deliver", "drop", "timer", "disk", "crash", "restart", "partition", "heal", "state", or plain
  /// text.
  std::string kind;
  std::optional<std::uint64_t> microseconds;  ///< Absent in an exhaustive simulation.
  std::string node;
  std::string peer;
  std::vector<std::vector<std::string>> groups;  ///< The sides of a partition.
  std::string message;                           ///< As in `Vote{1, true}`.
  FieldValues fields;                            ///< Those of `node` that have changed.
};

/// A call inside a library, between the user's line and what was done there.
struct LibraryFrame {
  SourceLine where;
  bool isStandard = false;  ///< In the standard library, the compiler's headers or Heddle's.
};
/// Innermost first.
using LibraryFrames = std::vector<LibraryFrame>;

/// One thing that a thread or node did.
struct StoryStep {
  SourceLine where;
  std::string text;  ///< Such as "load counter -> 0".
  /// The earlier step, counted from 0 over all turns, that this one read, was woken by or received from.
  std::optional<std::uint32_t> source;
  std::string link;  ///< With `source`: "reads-from", "wake-up", "missed" (a notification) or "message".
  bool stale = false;
  bool fails = false;
  std::optional<ClusterEvent> event;
  bool decisive = false;  ///< The violation's `cause` speaks of it.
  LibraryFrames frames;
  bool unsynchronised = false;  ///< It reads from `source` without being an acquire of a release.
};

struct StoryTurn {
  std::string actor;  ///< "root", "thread 0", or a node's name.
  std::vector<StoryStep> steps;
  /// No turn of the schedule: it gives the failure to a thread that did not run last, as in a deadlock.
  bool isEpilogue = false;
};

/// A further place that explains a violation: the other side of a race, a blocked thread, an allocation.
struct Note {
  SourceLine where;  ///< May be empty.
  std::string text;
  std::optional<std::uint32_t> step;  ///< Of the story, counted from 0 over all turns, that it speaks of.
  LibraryFrames frames;
};

struct Violation {
  ViolationKind kind = ViolationKind::Assertion;
  std::string message;
  SourceLine where;
  std::vector<Note> notes;
  std::vector<StoryTurn> story;
  std::optional<Script> script;  ///< With comments. Absent for `Unreached`.
  std::string scriptPath;
  bool minimal = false;
  std::optional<bool> alsoUnderSc;  ///< For a bug shown with weak behaviour; absent if not established.
  std::string output;               ///< What the test printed in the failing run.
  std::vector<std::string> nodes;   ///< All of a simulation's, in order; empty for threads.
  /// As each node was built. The history variables stand under "test".
  std::map<std::string, FieldValues> initialFields;
  /// For a test with a scheduler: C++ that, pasted before its joinAll(), makes it fail without explorer.
  std::string schedulerLines;
  std::string cause;  ///< Why it happens, in a sentence or two. Empty if that was not found.
  /// The decisive steps and what leads to them, with a library call as one step. Empty for a simulation.
  std::vector<StoryTurn> shortStory;
  std::uint32_t foldedSteps = 0;  ///< Those of `story` that have no line of their own in it.
  /// With `minimal`: what a shorter script may need and this one does without, as in "stale reads".
  std::string minimalWithout;
  LibraryFrames frames;
};

struct OrderChange {
  SourceLine where;
  AtomicKind kind = AtomicKind::Load;
  bool onFailure = false;
  Order from = Order::Relaxed;
  Order to = Order::Relaxed;
};

/// What `explorer orders` found.
struct OrderAdvice {
  enum class Kind : std::uint8_t { Undecided, Weaken, Strengthen, Unrepairable };
  Kind kind = Kind::Undecided;
  std::vector<OrderChange> changes;
  Verdict verdict = Verdict::Incomplete;  ///< With all of the changes; if unrepairable, with seq_cst.
  ViolationKind remainingKind = ViolationKind::Assertion;  ///< If that verdict is a violation.
  SourceLine remaining;
  std::vector<std::string> remarks;  ///< Sentences that qualify that verdict.
  bool minimal = false;
  std::uint64_t sites = 0;
  std::uint64_t searches = 0;
};

struct TestResult {
  std::string name;
  Verdict verdict = Verdict::Error;
  Settings settings;
  Tally tally;
  double seconds = 0;
  std::string error;  ///< With `Verdict::Error`.
  std::vector<Violation> violations;
  std::optional<double> estimatedExecutions;  ///< Of the whole search, when it was stopped early.
  std::vector<BranchPoint> branchPoints;      ///< Likewise; most alternatives first.
  std::uint32_t workers = 0;                  ///< How many processes took part in the search.
  double coordinatorSeconds = 0;              ///< CPU time that `explorer` itself spent.
  std::uint64_t samples = 0;                  ///< Run beside an exhaustive search, and not in its tally.
  std::optional<double> spentBudget;          ///< The seconds of `--budget`, if that ended the search.
  /// Of an unfinished search: every schedule with at most so many was run.
  std::optional<std::uint32_t> coveredPreemptions;
  bool checkpointed = false;
  std::optional<OrderAdvice> orders;
  std::string handOver;  ///< A sentence: why the state search has left the verdict to the graph search.
  Savings savings;       ///< Of a search that was stopped early.
  bool stateSearchEndedRun = false;
};

struct Result {
  std::string binary;  ///< As the user named it.
  std::string error;   ///< Why no test could be run, or why a script was lost.
  std::vector<TestResult> tests;
  /// From `--shard`: text that `explorer merge` reads back from the JSON report's `"shard"` field.
  std::string shard;
  bool requiresVerified = false;
  std::vector<std::string> arguments;  ///< The program's.
};

/// The worst of the tests' verdicts, or `Error` if no test was run.
Verdict overallVerdict(const Result& result);
int exitCode(Verdict verdict, bool requiresVerified = false);
int exitCode(const Result& result);

}  // namespace heddle
