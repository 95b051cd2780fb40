#include "runtime/host/fiber_program.hpp"

#include <algorithm>

#include "runtime/loops/visits.hpp"
#include "runtime/machine/fingerprint.hpp"
#include "runtime/machine/modules.hpp"
#include "runtime/memory/access_faults.hpp"
#include "runtime/memory/accesses.hpp"
#include "runtime/memory/bulk_accesses.hpp"
#include "runtime/memory/forgotten_reads.hpp"
#include "runtime/memory/heap.hpp"
#include "runtime/memory/racy_accesses.hpp"
#include "runtime/memory/split_locations.hpp"
#include "runtime/objects/barriers.hpp"
#include "runtime/objects/clock.hpp"
#include "runtime/objects/wait_queues.hpp"
#include "runtime/scripted/explicit_steps.hpp"
#include "runtime/scripted/scheduled_threads.hpp"

namespace heddle {
namespace {

constexpr std::size_t kMaxArgumentBlockBytes = 256;
/// For each thread, how many of the latest heap blocks may be a new thread's.
constexpr std::size_t kBlocksSearched = 8;
constexpr std::size_t kMaxHashedStackBytes = 2048;

template <typename Predicate>
bool hasRecord(std::uint32_t head, Predicate matches) {
  for (std::uint32_t index = head; index != 0; index = accessRecords[index].next) {
    if (matches(accessRecords[index])) return true;
  }
  return false;
}

class FiberProgram final : public Program {
 public:
  FiberProgram() : Program(machine) {}

  [[gnu::flatten]] HEDDLE_SPANS_SWITCH void advance(ThreadView& thread, EventId event,
                                                    const EventId* happensBefore, bool newest) override {
    heddle::advance(threadOf(thread), event, happensBefore, newest, machine.performed.read);
  }

  void stop(ThreadView& thread, EventId event, bool newest) override {
    touch(threadOf(thread));
    thread.epoch = event;
    thread.status = Status::Stopped;
    machine.program.hasStopped = true;
    if (machine.performed.wrote() && newest)
      locationAt(thread.location).store(machine.performed.outcome.written);
  }

  void expire(ThreadView& thread) override {
    if (pollsWithDeadline(thread)) memberOf(thread)->expired = true;
    if (!canRun(thread)) heddle::expire(threadOf(thread));
  }

  [[nodiscard]] Nanoseconds remainingWait(const ThreadView& thread) const override {
    return heddle::remainingWait(threadOf(thread));
  }

  std::size_t saveCheckpoint() override { return heddle::saveCheckpoint(); }
  void restoreCheckpoint(std::size_t index) override { heddle::restoreCheckpoint(index); }
  [[nodiscard]] std::size_t checkpointBytes() const override { return heddle::checkpointBytes(); }

  [[nodiscard]] const char* stateOutsideFingerprint() const override {
    return heddle::stateOutsideFingerprint();
  }
  [[nodiscard]] Fingerprint fingerprint() const override { return fingerprintOfProgram(); }
  [[nodiscard]] Locals localsOf(const ThreadView& thread) const override {
    return heddle::localsOf(threadOf(thread));
  }
  [[nodiscard]] std::uint64_t timePast() const override {
    std::uint64_t past = 0;
    for (const Thread* thread : std::span(machine.threads.data(), machine.program.threads))
      past += thread->timeSites == 0 ? 0 : mix(thread->pathHash, thread->timeSites);
    return past;
  }
  [[nodiscard]] bool hasClockMoved() const override { return heddle::hasClockMoved(); }
  [[nodiscard]] Nanoseconds timeSetBy(ThreadId thread) const override { return heddle::timeSetBy(thread); }
  [[nodiscard]] KnownTime timeKnown(const EventId* causalPast, ThreadId own) const override {
    return heddle::timeKnown(VectorClock(causalPast), own);
  }
  [[nodiscard]] std::uint32_t callChainOf(const ThreadView& thread) const override {
    return threadOf(thread).stack.contains(threadOf(thread).call.stackPointer) ? callSite(threadOf(thread))
                                                                               : 0;
  }
  [[nodiscard]] bool discardsResult(const ThreadView& thread) const override {
    return heddle::discardsResult(threadOf(thread));
  }
  [[nodiscard]] bool onlyTestsForOne(const ThreadView& thread) const override {
    return heddle::onlyTestsForOne(threadOf(thread));
  }
  [[nodiscard]] std::uint32_t partyOfArrival(const ThreadView& thread) const override {
    return heddle::partyOfArrival(threadOf(thread));
  }
  [[nodiscard]] bool isFreed(LocationId id) const override {
    return locationAt(id).page->isFreed(locationAt(id).address);
  }
  [[nodiscard]] bool excusesRaces(const MemoryAccess& access) const override {
    return isWhollyRacy(access.address, access.size) || isInCtypeCache(access) || willBeForgotten(access);
  }

  Backtrace stackOf(const ThreadView& thread) override { return heddle::stackOf(threadOf(thread)); }

  [[nodiscard]] ThreadOrigin originOf(const ThreadView& view) const override {
    const Thread& thread = threadOf(view);
    return {.parent = thread.parent,
            .elderSibling = thread.ordinal == 0 ? nullptr : thread.parent->offspring[thread.ordinal - 1],
            .ordinal = thread.ordinal,
            .declaredSymmetric = thread.declaredSymmetric,
            .isDistinct = thread.extras != nullptr || thread.claim == Claim::Detached || thread.children != 0,
            .body = addressOf(reinterpret_cast<void*>(thread.body)),
            .argument = addressOf(thread.argument),
            .region = thread.region,
            .stack = thread.stack,
            .heap = thread.heap};
  }

  [[nodiscard]] Range argumentBlockOf(const ThreadView& view) const override {
    const ThreadOrigin origin = originOf(view);
    if (!modules.cppLibrary.contains(origin.body)) return {};
    const std::size_t searched =
        std::min<std::size_t>(heddle::heapBlocks.size(), kBlocksSearched * machine.program.threads);
    for (std::size_t age = 1; age <= searched; ++age) {
      const Range block = heddle::heapBlocks[heddle::heapBlocks.size() - age].range;
      if (block.begin == origin.argument && block.size() <= kMaxArgumentBlockBytes) return block;
    }
    return {};
  }

  [[nodiscard]] std::uintptr_t callerOf(const ThreadView& thread) const override {
    const std::uintptr_t slot = threadOf(thread).call.stackPointer;
    return slot == 0 || threadOf(thread).hasLeftTest ? 0 : wordAt(slot);
  }

  [[nodiscard]] std::uint64_t localStateOf(const ThreadView& view) const override {
    const Thread& thread = threadOf(view);
    if (thread.localState != 0 || thread.stack.end - thread.call.stackPointer > kMaxHashedStackBytes)
      return thread.localState;
    const Operation& operation = *thread.pending;
    const std::uint64_t ofOperation = mix(mix(operation.address, operation.operand), operation.expected);
    return thread.localState =
               mix(ofOperation ^ shortHashOf({addressOf(&thread.call), addressOf(&thread.call + 1)}),
                   shortHashOf({thread.call.stackPointer, thread.stack.end}));
  }

  [[nodiscard]] std::vector<const ThreadView*> waitersIn(Value queue) const override {
    const auto waiters = heddle::waitersIn(queue);
    return {waiters.begin(), waiters.end()};
  }

  bool hasLockCycle() const override { return heddle::hasLockCycle(); }
  Fault describeStandstill(const std::function<bool(const ThreadView&)>& spins) override {
    return heddle::describeStandstill(spins);
  }

  [[nodiscard]] std::optional<EventId> coveringAccess(ThreadId thread,
                                                      const MemoryAccess& access) const override {
    std::optional<EventId> earliest = ~EventId{0};
    forEachWord(access.address, access.size, [&](std::uintptr_t word, std::uint8_t bytes) {
      std::optional<EventId> latest;
      hasRecord(cellAt(word).plain, [&](const AccessRecord& record) {
        if (record.thread == thread && (bytes & ~record.bytes) == 0 && record.writes >= access.writes)
          latest = std::max(latest, std::optional(record.epoch));
        return false;
      });
      earliest = std::min(earliest, latest);
    });
    return earliest;
  }

  [[nodiscard]] bool mayRace(const ThreadView& thread, const EventId* happensBefore) const override {
    const Location& location = locationAt(thread.location);
    return location.overlapped ||
           hasRecord(location.page->plainList(*location.cell), [&](const AccessRecord& record) {
             return (record.writes || thread.pending->kind != OpKind::Load) && record.thread != thread.id &&
                    record.epoch >= happensBefore[record.thread];
           });
  }

  [[nodiscard]] bool isTouched(const ThreadView& thread, Range bytes,
                               const std::function<bool(ThreadId, EventId)>& matches) const override {
    bool touched = false;
    forEachPage(bytes, [&](const ShadowPage& page, Range part) {
      if (page.owner == &thread && !page.exposed) return;
      touched |= page.bulk != 0;
      forEachWord(part.begin, touched ? 0 : part.size(), [&](std::uintptr_t word, std::uint8_t within) {
        const Cell cell = page.cells != nullptr ? cellAsItIs(page, word) : Cell{};
        for (std::uint32_t index : {page.plainList(cell), cell.atomic}) {
          for (; index != 0 && !touched; index = accessRecords[index].next) {
            const AccessRecord& record = accessRecords[index];
            touched = (record.bytes & within) != 0 && record.thread != thread.id &&
                      matches(record.thread, record.epoch);
          }
        }
      });
    });
    return touched;
  }

  [[nodiscard]] bool isOverwritten(Range bytes,
                                   const std::function<bool(ThreadId, EventId)>& matches) const override {
    bool overwritten = false;
    forEachWord(bytes.begin, bytes.size(), [&](std::uintptr_t word, std::uint8_t within) {
      const auto overwrites = [&](const AccessRecord& record) {
        return record.writes && (record.bytes & within) != 0 && matches(record.thread, record.epoch);
      };
      const auto isOfAnotherKind = [&](const AccessRecord& record) {
        return !record.isOfAtomic(within, bytes.size()) && overwrites(record);
      };
      const Cell& cell = cellAt(word);
      overwritten |= hasRecord(shadowPage(word).plainList(cell), overwrites) ||
                     ((machine.options.splitsLocations || hasOverlappedLocations) &&
                      hasRecord(cell.atomic, isOfAnotherKind));
    });
    if (overwritten || !shadowPage(bytes.begin).isFreed(bytes.begin)) return overwritten;
    bool isMapping = true;
    for (const HeapBlock& block : heddle::heapBlocks) {
      if (block.freedAt == 0 || !block.range.contains(bytes.begin)) continue;
      if (matches(block.freedBy, block.freedIn)) return true;
      isMapping = false;
    }
    return isMapping;
  }

  [[nodiscard]] std::vector<BlockView> heapBlocks() const override {
    std::vector<BlockView> blocks;
    blocks.reserve(heddle::heapBlocks.size());
    for (const HeapBlock& block : heddle::heapBlocks) {
      blocks.push_back(
          {block.range, block.allocatedBy, block.freedAt != 0 ? block.freedBy : kNoThread, block.freedIn});
    }
    return blocks;
  }

  [[nodiscard]] std::size_t plainWriteCount() const override { return writeLog.size(); }

  [[nodiscard]] std::vector<WriteView> plainWrites(std::size_t from) const override {
    std::vector<WriteView> writes;
    for (const LoggedWrite& write : std::span(writeLog.begin() + from, writeLog.end()))
      writes.push_back({write.word, write.after, byteMask(write.bytes), write.thread});
    return writes;
  }

  void spell(Value value, void* bytes, std::size_t size) const override { fromValue(value, bytes, size); }

  void checkRules(EventId event) override { heddle::checkRules(event); }
  [[nodiscard]] std::span<const std::uintptr_t> wordsReadByRules() const override {
    return heddle::wordsReadByRules();
  }
  [[nodiscard]] bool isReadByRule(std::uintptr_t address, std::size_t size) const override {
    bool read = false;
    forEachWord(address, size, [&](std::uintptr_t word, std::uint8_t) { read |= cellAt(word).readByRule; });
    return read;
  }

  [[nodiscard]] bool runsUnscheduled(const ThreadView& thread) const override {
    const Member* member = memberOf(thread);
    return member != nullptr && currentHandOver(*member).proceeds;
  }
  [[nodiscard]] bool pollsToWait(const ThreadView& thread) const override {
    return heddle::pollsToWait(thread);
  }
  [[nodiscard]] bool pollsWithDeadline(const ThreadView& thread) const override {
    return heddle::pollsWithDeadline(thread);
  }
  [[nodiscard]] bool wasRacedSince(const ThreadView& thread, EventId event) const override {
    return heddle::wasRacedSince(threadOf(thread), event);
  }
  [[nodiscard]] std::set<std::pair<StepKey, StepKey>> conflictingSteps() const override {
    return heddle::conflictingSteps();
  }

  void makeRacy(std::uintptr_t address, std::size_t size) override { heddle::makeRacy(address, size); }
  void uniteSteps(StepKey first, StepKey second) override { heddle::uniteSteps(first, second); }
  void splitLocations(const std::vector<SplitLocation>& split) override { setSplitLocations(split); }

 private:
  [[nodiscard]] Value loadOddSize(LocationId id) const override { return locationAt(id).load(); }
};

}  // namespace

Program& fiberProgram() {
  static FiberProgram program;
  return program;
}

}  // namespace heddle
