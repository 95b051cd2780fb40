// A thread of the test.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "runtime/arch/x86_64/calls/hook_call.hpp"
#include "runtime/arch/x86_64/floating_point.hpp"
#include "runtime/vocabulary/bytes.hpp"
#include "runtime/vocabulary/frame.hpp"
#include "runtime/vocabulary/thread_view.hpp"

namespace heddle {

struct ThreadExtras;

/// What finished threads leave behind is tidied only for those after the first few.
inline constexpr ThreadId kFewThreads = 32;

/// Each thread's last operation.
inline constexpr Operation kEnd{.kind = OpKind::End};

/// What the entry stubs of the hooks read and write. They depend on these offsets.
struct HookState {
  CallState call;
  bool outside = false;    ///< Only of the stand-in for Heddle's own code.
  std::uint8_t quiet = 0;  ///< While not 0, its accesses and operations are neither checked nor explored.
  HookCall hook;
};

/// What a checkpoint restores.
struct ThreadState : HookState, ThreadView {
  bool weakExchangeFollows = false;
  bool failedSpuriously = false;
  bool testsBeforeWaiting = false;
  bool repeatsSpinAttempt = false;    ///< See bounded_spins.hpp.
  bool isInterruptible = false;       ///< See runtime/kernel/interruptions.hpp.
  bool hasLeftTest = false;           ///< For good, so `call` is stale, and its slot holds anything.
  bool gaveWay = false;               ///< In the middle of a very long step.
  bool inEndlessStep = false;         ///< While it does so.
  bool declaredSymmetric = false;     ///< With the thread that its parent started before it.
  std::uint32_t symmetricFrom = ~0U;  ///< Its children from this one on are interchangeable.
  int savedErrno = 0;
  std::uint32_t children = 0;
  std::uint32_t progress = 0;  ///< Counts changes to its state that lie outside its memory.
  std::uint32_t heapDrift =
      0;  ///< A hash of the net effect of its allocations, releases and unlogged writes.
  std::uint32_t visits = 0;
  std::uint32_t recordedWords = 0;                ///< See bulk_accesses.hpp.
  std::uint32_t timeOuts = 0;                     ///< Waits that it has chosen to end that way.
  std::uint64_t drift = 0;                        ///< A hash of the net effect of its writes to atomics.
  std::uint64_t timeSites = 0;                    ///< A Bloom filter; see `Program::timePast`.
  mutable std::uint64_t localState = 0;           ///< If it has been hashed since it last ran.
  FloatingPointState inheritedFloatingPoint = 0;  ///< From its parent, until it starts.
  struct {
    std::uint32_t events = 0, party = 0;
  } arrival;  ///< Its latest at a barrier, after so many events.
  void* context = nullptr;
  std::uintptr_t heapTop = 0;
  void* (*body)(void*) = nullptr;
  void* argument = nullptr;  ///< Later, its result.
  ThreadExtras* extras = nullptr;

  /// Clears what only tells how it came here, and what a fingerprint takes from elsewhere.
  void forgetHistory() {
    call = {}, hook = {}, repeat = {}, arrival = {};
    pending = nullptr, context = nullptr;
    localState = timeSites = drift = epoch = location = events = progress = heapDrift = visits =
        recordedWords = timeOuts = 0;
  }
};

enum class Claim : std::uint64_t { None, Joined, Detached };

/// One for each spawn path, for the life of the process, so that no address depends on the schedule.
struct Thread : ThreadState {
  static constexpr std::size_t kMaxVisits = 256;

  Claim claim = Claim::None;  ///< Journaled, which is cheaper than saving its state at each join.
  Thread* parent = nullptr;
  std::uint32_t ordinal = 0;  ///< Among its parent's children.
  std::uint32_t token = 0;    ///< Not 0, and unique in the process.
  std::vector<Thread*> offspring;
  Range region;
  Range stack;
  Range heap;
  std::uintptr_t heapFloor = 0;      ///< Below it, the heap belongs to the first checkpoint.
  std::uintptr_t threadPointer = 0;  ///< Also its `pthread_t`.
  bool isMapped = false;             ///< Its stack and thread-local storage.
  /// Of its stack and thread-local storage, those that another thread has touched in some execution.
  std::vector<std::uintptr_t> exposedPages;
  /// Unless it is one of the first few, how many access records there were when it started.
  std::uint32_t firstRecord = 0;
  std::uint64_t savedInEra = 0;
  std::uintptr_t deepestFrame = 0;  ///< Since its stack was last scrubbed, in any execution.
  /// For each place visited, half of its key and the index of its record.
  Word* visitTable = nullptr;
};

/// The thread behind a view.
inline Thread& threadOf(const ThreadView& view) {
  return static_cast<Thread&>(const_cast<ThreadView&>(view));
}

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

/// Says that of all that the running hook has learnt from its operations, only `kept` still matters.
inline void forgetResults(std::uint64_t kept = 0) { running->hook.history = kept; }

/// Orders threads by spawn path.
bool precedes(const Thread* first, const Thread* second);

}  // namespace heddle
