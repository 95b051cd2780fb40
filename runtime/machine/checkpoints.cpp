#include "runtime/machine/checkpoints.hpp"

#include <sys/mman.h>

#include <algorithm>

#include "runtime/loops/visits.hpp"
#include "runtime/machine/contexts.hpp"
#include "runtime/machine/modules.hpp"
#include "runtime/machine/open_files.hpp"
#include "runtime/machine/regions.hpp"
#include "runtime/memory/accesses.hpp"
#include "runtime/memory/bulk_accesses.hpp"
#include "runtime/memory/freed_pages.hpp"
#include "runtime/memory/heap.hpp"
#include "runtime/objects/clock.hpp"

namespace heddle {

Pool<JournalEntry> journal;
Pool<SavedThread> savedThreads;
std::uint64_t checkpointEra = 0;

namespace {

/// Smaller data is always copied, which is cheaper than a fault.
constexpr std::size_t kAlwaysCopiedBytes = 4096;

/// To look at one of many threads, even one with nothing to save, costs as much as to copy this.
constexpr std::size_t kBytesPerThread = 64;

struct Checkpoint {
  ProgramState program;
  std::uint32_t bytesBegin, bytesEnd, hotRanges, journal, savedThreads;
  std::uint32_t accessRecords, bulkRecords, writeLog, visitWords, blocks, traces, clockChanges;
};
struct HotRange {
  Range range;
  std::uint32_t original;  ///< Offset in `originals`.
};

Pool<Checkpoint> checkpoints;
Pool<std::byte> copies;
Pool<HotRange> hotRanges;
Pool<std::byte> originals;
std::vector<Range> protectedRanges;
std::vector<std::pair<void (*)(std::uintptr_t), std::uintptr_t>> undos;

void makeHot(Range range) {
  hotRanges.push({range, originals.size()});
  moveBytes(originals.extend(range.size()), pointerTo(range.begin), range.size());
}

void protect(Range range) {
  protectedRanges.push_back(range);
  const std::uintptr_t first = alignDown(range.begin, kPageBytes);
  mprotect(pointerTo(first), range.end - first, PROT_READ);
}

void track(Range range) {
  if (range.size() != 0) range.size() <= kAlwaysCopiedBytes ? makeHot(range) : protect(range);
}

void trackExistingMemory() {
  scanModules();
  for (const Range& data : modules.data) track(data);
  protect(modules.arguments);
  machine.program.openFiles += markOpenFiles();
  Thread& root = rootThread();
  track({root.heap.begin, root.heapTop});
  root.heapTop = root.heapFloor = alignUp(root.heapTop, kPageBytes);
}

inline void copyRange(void* to, const void* from, std::size_t size) {
  if (size > 64 || size < 16) {
    moveBytes(to, from, size);
    return;
  }
  auto* target = static_cast<char*>(to);
  const auto* source = static_cast<const char*>(from);
  for (std::size_t offset = 0; offset + 16 < size; offset += 16)
    __builtin_memcpy(target + offset, source + offset, 16);
  __builtin_memcpy(target + size - 16, source + size - 16, 16);
}

template <typename Visit>
void forEachThreadRange(Visit visit) {
  for (const Context& context : contexts) {
    if (context.isSuspended()) visit(context.liveStack());
  }
  for (const Thread* thread : std::span(machine.threads.data(), machine.program.threads)) {
    if (thread->heapTop != thread->heapFloor) forEachPartInUse({thread->heapFloor, thread->heapTop}, visit);
    if (thread->status != Status::Ready && thread->status != Status::Stopped) continue;
    // One that has only to end runs no more code, and only those of many give up their stacks.
    if (thread->pending == &kEnd && thread->id < kFewThreads) continue;
    // A crash leaves the context on the signal stack.
    const std::uintptr_t context = addressOf(thread->context);
    visit(
        Range{thread->stack.contains(context) ? context : thread->stack.end - kPageBytes, thread->stack.end});
    for (const ThreadLocalBlock& block : modules.threadLocals) {
      visit(Range{thread->threadPointer + block.offset, thread->threadPointer + block.offset + block.size});
    }
  }
}

}  // namespace

std::size_t saveCheckpoint() {
  if (checkpoints.empty()) trackExistingMemory();
  ++checkpointEra;
  machine.program.faults = static_cast<std::uint32_t>(machine.faults.size());
  const std::uint32_t begin = copies.size();
  const auto save = [](Range range) {
    copyRange(copies.extend(range.size()), pointerTo(range.begin), range.size());
  };
  for (const HotRange& hot : hotRanges) save(hot.range);
  forEachThreadRange(save);
  // In place: a wider copy of members that have just been stored stalls the processor.
  new (checkpoints.extend(1)) Checkpoint{machine.program,      begin,
                                         copies.size(),        hotRanges.size(),
                                         journal.size(),       savedThreads.size(),
                                         accessRecords.size(), bulkRecords.size(),
                                         writeLog.size(),      visitWords.size(),
                                         heapBlocks.size(),    traces.size(),
                                         clockChanges.size()};
  visitsFrozen = visitWords.size();
  return copies.size() - begin +
         (machine.program.threads > kFewThreads ? machine.program.threads * kBytesPerThread : 0);
}

void restoreCheckpoint(std::size_t index) {
  const Checkpoint& checkpoint = checkpoints[index];
  checkpoints.truncate(index + 1);
  copies.truncate(checkpoint.bytesEnd);
  ++checkpointEra;
  for (; !undos.empty(); undos.pop_back()) undos.back().first(undos.back().second);
  if (checkpoint.program.openFiles != 0) rewindOpenFiles();
  for (const JournalEntry* entry = journal.end(); entry-- != journal.begin() + checkpoint.journal;) {
    *entry->word = entry->previous;
  }
  journal.truncate(checkpoint.journal);
  for (; savedThreads.size() > checkpoint.savedThreads; savedThreads.pop()) {
    copyState(*savedThreads.back().thread, savedThreads.back().state);
  }
  machine.program = checkpoint.program;
  if (machine.faults.size() != checkpoint.program.faults) machine.faults.resize(checkpoint.program.faults);
  accessRecords.truncate(checkpoint.accessRecords);
  bulkRecords.truncate(checkpoint.bulkRecords);
  writeLog.truncate(checkpoint.writeLog);
  settledWrites = checkpoint.writeLog;
  visitWords.truncate(checkpoint.visitWords);
  visitsFrozen = checkpoint.visitWords;
  heapBlocks.truncate(checkpoint.blocks);
  traces.truncate(checkpoint.traces);
  clockChanges.truncate(checkpoint.clockChanges);

  const std::byte* saved = &copies[checkpoint.bytesBegin];
  const auto restore = [&](Range range) {
    copyRange(pointerTo(range.begin), saved, range.size());
    saved += range.size();
  };
  for (std::uint32_t hot = 0; hot < hotRanges.size(); ++hot) {
    const Range range = hotRanges[hot].range;
    if (hot < checkpoint.hotRanges) {
      restore(range);
    } else {
      moveBytes(pointerTo(range.begin), &originals[hotRanges[hot].original], range.size());
    }
  }
  forEachThreadRange(restore);
}

std::size_t checkpointedBlocks() { return checkpoints.empty() ? 0 : checkpoints.back().blocks; }

std::size_t checkpointBytes() { return copies.size(); }

void forEachWatchedRange(const std::function<void(Range, const void*)>& visit) {
  for (const HotRange& hot : hotRanges) visit(hot.range, &originals[hot.original]);
}

bool unprotectPage(std::uintptr_t address) {
  const Range page{alignDown(address, kPageBytes), alignDown(address, kPageBytes) + kPageBytes};
  for (const Range& range : protectedRanges) {
    if (page.end <= range.begin || range.end <= page.begin) continue;
    const Range part{std::max(page.begin, range.begin), std::min(page.end, range.end)};
    const OutsideTest outside;
    makeHot(part);
    return mprotect(pointerTo(page.begin), kPageBytes, PROT_READ | PROT_WRITE) == 0;
  }
  return false;
}

void unprotect(Range range) {
  for (const Range& tracked : protectedRanges) {
    const std::uintptr_t end = std::min(range.end, tracked.end);
    for (std::uintptr_t at = std::max(range.begin, tracked.begin); at < end;
         at = alignUp(at + 1, kPageBytes)) {
      auto* byte = pointerTo<volatile char>(at);
      *byte = *byte;
    }
  }
}

void undoOnRestore(void (*undo)(std::uintptr_t), std::uintptr_t handle) {
  undos.emplace_back(undo, handle);
  ++machine.program.openFiles;
}

bool forgetUndo(void (*undo)(std::uintptr_t), std::uintptr_t handle) {
  const std::size_t erased = std::erase(undos, std::pair(undo, handle));
  machine.program.openFiles -= static_cast<std::uint32_t>(erased);
  return erased != 0;
}

}  // namespace heddle
