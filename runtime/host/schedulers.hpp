// Hand-written schedules and their threads, as reports and scripts see them.
#pragma once

#include <bit>
#include <optional>
#include <span>
#include <vector>

#include "runtime/vocabulary/bytes.hpp"
#include "runtime/vocabulary/thread_view.hpp"

namespace heddle {

struct Thread;
/// Null for null.
const ThreadView* viewOf(const Thread* thread);

enum class Phase : std::uint8_t { NotStarted, Running, Waiting, Finished, Blocked };

struct HandOver {
  Phase phase = Phase::NotStarted;
  bool proceeds = false;                 ///< Nobody waits for its turn to end, so it resumes by itself.
  bool asked = false;                    ///< Whether it is still blocked.
  bool released = false;                 ///< By joinAll(), for good.
  std::uint32_t budget : 31 = 0;         ///< Of a counted turn; otherwise 0.
  std::uint32_t countsAccesses : 1 = 0;  ///< The budget is spent on plain accesses too.

  bool operator==(const HandOver&) const = default;
};

inline HandOver toHandOver(Value value) { return std::bit_cast<HandOver>(value); }
inline Value fromHandOver(HandOver word) { return std::bit_cast<Value>(word); }

struct Scheduler;

struct Member {
  Scheduler* scheduler = nullptr;
  std::uint32_t index = 0;
  void (*body)(void*) = nullptr;
  void* argument = nullptr;

  // The scheduler's side.
  Thread* thread = nullptr;
  bool joined = false;
  std::uint64_t confirmedAt = 0;

  // The thread's side.
  HandOver order;  ///< As it last saw the word.
  bool hasRun = false;
  std::uint32_t spent = 0;
  std::uint32_t steps = 0;
  std::uint32_t accesses = 0;
  std::uint32_t stepsAtOrder = 0;
  const Operation* operation = nullptr;  ///< The one that its own code is making.
  const Operation* stuckOn = nullptr;    ///< The same, while that blocks.
  bool expired = false;                  ///< Set by the host: its timed wait is over.
  std::uint32_t spinSite = 0;
  std::uint32_t rivalSite = 0;
  std::uint32_t stepsAtSpinSite = 0;
  std::uint32_t spinLength = 0;  ///< Not 0 while it shows as blocked by a spin.

  [[nodiscard]] std::uintptr_t word() const { return addressOf(this) | kVirtualBit; }
};

struct Scheduler {
  std::span<Member> members;
  std::uint64_t calls = 0;
  bool spawned = false;
  const Thread* releasedBy = nullptr;
};

/// A statement such as `sch.choose(1)`, which a direct run follows in the next turn.
struct WrittenDecision {
  const Member* member = nullptr;  ///< Whose turn that is, once known.
  const char* verb = nullptr;
  std::uint32_t step = 0;  ///< 0 if the statement names none.
  std::optional<std::uint64_t> value;
};
std::vector<WrittenDecision>& writtenDecisions();

/// Each is null if there is none.
Member* memberOf(const ThreadView& thread);
const Scheduler* schedulerCalledBy(const ThreadView& thread);

/// Whether it resumes by itself from a wait that will time out if nothing ends it.
bool pollsWithDeadline(const ThreadView& thread);

/// With no operation, and so only for the host or a direct run.
HandOver currentHandOver(const Member& member);

/// What the thread's own code waits for or is about to do, whatever stands in for that.
const Operation& ownOperation(const ThreadView& thread);
/// Whether it is a scheduler's thread that waits only to be let go.
bool waitsForTurn(const ThreadView& thread);
/// What a thread waits for in an `Action::Schedule`.
std::string describeHandOverWait(const ThreadView& thread, const Operation& operation);
/// As the scheduler's interface spells it.
const char* statusName(Phase phase);

inline const Member& memberAt(const Operation& handOver) {
  return *pointerTo<Member>(handOver.address & ~kVirtualBit);
}

}  // namespace heddle
