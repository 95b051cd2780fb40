// A thread of the test.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "runtime/vocabulary/bytes.hpp"
#include "runtime/vocabulary/frame.hpp"
#include "runtime/vocabulary/operation.hpp"

namespace heddle {

enum class Status : std::uint8_t {
  New,    ///< Waits at its `Start`.
  Ready,  ///< Waits at a switch point, or runs.
  Finished,
  Stopped,  ///< By a violation or a false `assume`.
};

inline constexpr EventId kNoVisit = ~EventId{0};

/// How the pending operation relates to the thread's previous visit to the same place.
struct Repeat {
  EventId since = kNoVisit;      ///< The thread's last event before that visit.
  std::uint32_t idleEvents = 0;  ///< How long it has come back here without a net write to an atomic.
  std::uint32_t site = 0;        ///< Names the place, in every process.
  bool sameState = false;        ///< Its live state is the same, and it has left plain memory as it was.
  bool wrotePlain = false;       ///< With `sameState`: it changed plain memory and changed it back.
};

struct ThreadExtras;

/// What a checkpoint restores. The entry stubs depend on the first two members' offsets.
struct ThreadState {
  CallState call;
  bool outside = false;    ///< Only of the stand-in for Heddle's own code.
  std::uint8_t quiet = 0;  ///< While not 0, its accesses and operations are neither checked nor explored.
  Status status = Status::New;
  bool detached = false;
  bool joined = false;
  bool weakExchangeFollows = false;
  bool failedSpuriously = false;
  bool testsBeforeWaiting = false;
  bool repeatsSpinAttempt = false;          ///< See bounded_spins.hpp.
  bool gaveWay = false;               ///< In the middle of a very long step.
  bool declaredTwin = false;          ///< Of the thread that its parent started before it.
  std::uint32_t symmetricFrom = ~0U;  ///< Its children from this one on are interchangeable.
  ThreadId id = 0;
  EventId epoch = 0;  ///< Its latest event.
  LocationId location = 0;
  int savedErrno = 0;
  std::uint32_t children = 0;
  std::uint32_t events = 0;
  std::uint32_t progress = 0;  ///< Counts changes to its state that lie outside its memory.
  std::uint32_t heapDrift =
      0;  ///< A hash of the net effect of its allocations, releases and unlogged writes.
  std::uint32_t visits = 0;
  std::uint32_t extraEvents = 0;  ///< Counted beside `events` towards taking a loop to be endless.
  Repeat repeat;
  std::uint64_t drift = 0;  ///< A hash of the net effect of its writes to atomics.
  void* context = nullptr;
  const Operation* pending = nullptr;
  std::uintptr_t heapTop = 0;
  void* (*body)(void*) = nullptr;
  void* argument = nullptr;  ///< Later, its result.
  ThreadExtras* extras = nullptr;
};

/// One for each spawn path, for the life of the process, so that no address depends on the schedule.
struct Thread : ThreadState {
  static constexpr std::size_t kMaxVisits = 256;

  Thread* parent = nullptr;
  std::uint32_t ordinal = 0;  ///< Among its parent's children.
  std::uint64_t pathHash = 0;
  std::uint32_t token = 0;  ///< Not 0, and unique in the process.
  std::vector<Thread*> offspring;
  Range region;
  Range stack;
  Range heap;
  std::uintptr_t heapFloor = 0;      ///< Below it, the heap belongs to the first checkpoint.
  std::uintptr_t threadPointer = 0;  ///< Also its `pthread_t`.
  std::uint64_t savedInEra = 0;
  /// For each place visited, half of its key and the index of its record.
  Word* visitTable = nullptr;

  [[nodiscard]] bool live() const { return status <= Status::Ready; }
};

/// The thread whose code is running, or a stand-in while Heddle's is.
extern Thread* running asm("heddle_running");
extern Thread outsideThread;

/// Lets Heddle's own code run on a test's stack, with every hook passing through.
class OutsideTest {
 public:
  OutsideTest() : thread_(running) { running = &outsideThread; }
  OutsideTest(const OutsideTest&) = delete;
  OutsideTest& operator=(const OutsideTest&) = delete;
  ~OutsideTest() { running = thread_; }

 private:
  Thread* thread_;
};

/// Orders threads by spawn path.
bool precedes(const Thread* first, const Thread* second);

}  // namespace heddle
