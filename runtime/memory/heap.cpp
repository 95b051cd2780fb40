#include "runtime/memory/heap.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>

#include "runtime/machine/fiber.hpp"
#include "runtime/machine/modules.hpp"
#include "runtime/machine/native.hpp"
#include "runtime/machine/regions.hpp"
#include "runtime/memory/accesses.hpp"
#include "runtime/memory/freed_pages.hpp"

namespace heddle {

Pool<HeapBlock> heapBlocks;
Pool<std::uintptr_t> traces;

namespace {

constexpr std::size_t kMaxTraceFrames = 24;
/// Holds the block's index, or for a rule's block its size.
constexpr std::size_t kHeaderBytes = 16;
/// A request for this much fails without Heddle too, so the test may see it fail.
constexpr std::size_t kImpossibleBytes = std::size_t{1} << 40;

/// The C library maps a block of this size, which is therefore zero. Smaller ones start as `kJunk`, which is
/// no valid pointer, size or flag.
constexpr std::size_t kLazyBytes = std::size_t{1} << 20;
constexpr std::uint8_t kJunk = 0xbe;

/// By the thread's token. Journaled.
std::array<std::uint64_t, std::size_t{1} << 15> lendingFrames{};

void zero(Range range) {
  if (range.size() < kLazyBytes) {
    fillBytes(pointerTo(range.begin), 0, range.size());
    return;
  }
  const Range pages{alignUp(range.begin, kPageBytes), alignDown(range.end, kPageBytes)};
  zero({range.begin, pages.begin});
  zero({pages.end, range.end});
  const OutsideTest outside;
  madvise(pointerTo(pages.begin), pages.size(), MADV_DONTNEED);
}

std::uintptr_t carve(std::size_t size, std::size_t alignment, bool zeroed = true) {
  Thread& self = *running;
  const std::uintptr_t address = alignUp(self.heapTop + kHeaderBytes, std::max<std::size_t>(alignment, 16));
  if (address > self.heap.end || size > self.heap.end - address) return 0;
  const std::uintptr_t end = address + alignUp(size, 16);
  if (!mapHeap(self, end)) lackAddressSpace("a thread's heap");
  zero({self.heapTop, zeroed ? end : address});
  if (!zeroed) fillBytes(pointerTo(address), kJunk, end - address);
  self.heapTop = end;
  return address;
}

std::uintptr_t revive(std::uintptr_t address, std::size_t size, bool zeroed) {
  setBarred({address, address + size}, 0);
  fillBytes(pointerTo(address), zeroed ? 0 : kJunk, alignUp(size, 16));
  return address;
}

/// The header of the block, and that of the next, are what lies just outside it.
void barSurroundings(Range block) {
  constexpr std::size_t kGranule = ShadowPage::kGranuleBytes;
  const std::uintptr_t end = alignUp(block.end, kGranule);
  setBarred({block.begin - kHeaderBytes, block.begin}, kGranule);
  setBarred({block.end, end}, static_cast<std::uint8_t>(end - block.end));
  setBarred({end, end + kHeaderBytes}, kGranule);
}

/// Added to a thread's `heapDrift` while the block lives: only an iteration that frees just the blocks that
/// it allocated leaves the heap as it was.
std::uint32_t driftOf(std::uintptr_t block) { return static_cast<std::uint32_t>(mix(block, 0)) | 1; }

HeapBlock& blockAt(const void* pointer) {
  const std::uintptr_t address = addressOf(pointer);
  const std::uint64_t index = address % 16 == 0 ? wordAt(address - kHeaderBytes) : heapBlocks.size();
  if (index >= heapBlocks.size() || heapBlocks[index].range.begin != address) {
    fail(ViolationKind::Misuse, "frees {variable}, which is not the start of a heap block", pointer);
  }
  HeapBlock& block = heapBlocks[index];
  if (block.freedAt != 0) {
    fail({.kind = ViolationKind::DoubleFree,
          .message = "{variable} is freed a second time",
          .address = address,
          .size = std::max<std::size_t>(block.range.size(), 1),
          .remarks = describeBlock(address)});
  }
  return block;
}

}  // namespace

std::uint32_t saveTrace() {
  if (traces.empty()) traces.push(0);
  const std::uint32_t trace = traces.size();
  std::uintptr_t* const words = traces.extend(1 + kMaxTraceFrames);
  const Range stack = running->stack;
  const Range libc = modules.libc;
  const Range heddle = modules.heddle;
  std::size_t length = 0;
  std::uint64_t hash = 0;
  for (std::uintptr_t frame = addressOf(__builtin_frame_address(0));
       length < kMaxTraceFrames && stack.contains(frame) && frame % 8 == 0;) {
    const std::uintptr_t pc = wordAt(frame + 8);
    const std::uintptr_t outer = wordAt(frame);
    // The C library has no frame pointers.
    if (libc.contains(pc) && LentHeap::frame() > frame) {
      frame = LentHeap::frame();
      continue;
    }
    if (!heddle.contains(pc)) {
      words[++length] = pc;
      hash = hash * 31 + pc;
    }
    if (outer <= frame) break;
    frame = outer;
  }
  words[0] = length;
  // Most are repeats. A remembered index may be from another execution, so only its contents count.
  static std::array<std::uint32_t, 256> recent{};
  std::uint32_t& earlier = recent[mix(hash, 0) % recent.size()];
  const auto isSame = [](std::uintptr_t one, std::uintptr_t other) { return one == other; };
  const bool repeats = earlier != 0 && earlier + length < trace &&
                       std::equal(words, words + length + 1, &traces[earlier], isSame);
  traces.truncate(repeats ? trace : trace + length + 1);
  return repeats ? earlier : earlier = trace;
}

Backtrace loadTrace(std::uint32_t trace) {
  Backtrace stack;
  for (std::size_t frame = 1; frame <= traces[trace]; ++frame)
    stack.push_back({.pc = traces[trace + frame] - 1});
  return stack;
}

LentHeap::LentHeap(std::uintptr_t frame) : outer_(LentHeap::frame()) {
  if (frame != outer_) setJournaled(&lendingFrames[running->token], frame);
}

LentHeap::~LentHeap() {
  if (frame() != outer_) setJournaled(&lendingFrames[running->token], outer_);
}

std::uintptr_t LentHeap::frame() { return lendingFrames[running->token]; }

void* allocate(const Allocation& request) {
  const std::size_t size = request.size;
  if (runsNatively) return allocateNatively(size, request.alignment);
  const bool zeroed = request.zeroed || size >= kLazyBytes;
  const std::uintptr_t address =
      request.reused != 0 ? revive(request.reused, size, zeroed) : carve(size, request.alignment, zeroed);
  if (address == 0) {
    if (std::max(size, request.alignment) < kImpossibleBytes) {
      refuse(
          fmt::format("an allocation of {} bytes passes Heddle's limit: this thread may allocate {} MB in "
                      "all, counting freed blocks",
                      size, alignUp(running->heap.size(), kPageBytes) >> 20));
    }
    return nullptr;
  }
  if (inRule()) {
    wordAt(address - kHeaderBytes) = size;
    return pointerTo(address);
  }
  wordAt(address - kHeaderBytes) = heapBlocks.size();
  heapBlocks.push(
      {.range = {address, address + size}, .allocatedAt = saveTrace(), .allocatedBy = running->id});
  barSurroundings({address, address + size});
  if (request.pc != 0 && size != 0 && running->quiet == 0)
    noteScopeEnd({address, alignUp(size, 8), true, request.pc}, Boundary::Allocation);
  ++machine.program.liveBlocks;
  running->heapDrift += driftOf(address);
  if (machine.observer != nullptr) machine.observer->onAllocate({address, address + size});
  return pointerTo(address);
}

void* allocateInternal(std::size_t size) {
  if (runsNatively)
    giveUp("a scheduler or a simulation that comes before heddle::explore needs a case of its own");
  const std::uintptr_t address = carve(size, 16);
  if (address == 0) refuse("a thread has used up its heap");
  if (!inRule()) heapBlocks.push({.range = {address, address + size}, .allocatedAt = kInternalBlock});
  return pointerTo(address);
}

std::size_t sizeOfBlock(const void* pointer) {
  if (runsNatively) return nativeSizeOf(pointer);
  if (inRule() && running->heap.contains(addressOf(pointer)))
    return wordAt(addressOf(pointer) - kHeaderBytes);
  return blockAt(pointer).range.size();
}

void release(void* pointer) {
  if (runsNatively) return releaseNatively(pointer);
  if (inRule()) {
    if (!running->heap.contains(addressOf(pointer)))
      breakContext("frees {variable}", {addressOf(pointer), 1});
    return;
  }
  if (machine.observer != nullptr)
    machine.observer->onFree({addressOf(pointer), addressOf(pointer) + sizeOfBlock(pointer)});
  HeapBlock& block = blockAt(pointer);
  // A library's hidden reference count may be all that orders the release.
  if (running->quiet == 0) noteRelease(block.range);
  if (running->quiet == 0) discardPages(block);
  block.freedBy = running->id;
  running->heapDrift -= driftOf(block.range.begin);
  setJournaled(&block, saveTrace() | std::uint64_t{running->epoch} << 32);
  if (&block >= heapBlocks.begin() + inheritance.blocks) --machine.program.liveBlocks;
}

Range nearestBlock(std::uintptr_t address) {
  const auto distance = [&](const HeapBlock& block) -> std::size_t {
    if (block.allocatedAt == kInternalBlock) return ~std::size_t{0};
    // An access between two blocks has more likely run off the end of the first.
    if (address < block.range.begin) return block.range.begin - address + ShadowPage::kGranuleBytes / 2;
    return address < block.range.end ? 0 : address - block.range.end;
  };
  return std::ranges::min_element(std::reverse_iterator(heapBlocks.end()),
                                  std::reverse_iterator(heapBlocks.begin()), {}, distance)
      ->range;
}

std::vector<Remark> describeBlock(std::uintptr_t address) {
  std::vector<Remark> remarks;
  for (std::size_t index = heapBlocks.size(); index-- != 0;) {
    const HeapBlock& block = heapBlocks[index];
    if (address < block.range.begin || address > alignUp(block.range.end, 16)) continue;
    if (block.allocatedAt == kInternalBlock) break;
    if (block.freedAt != 0)
      remarks.push_back({"freed by {thread}", loadTrace(block.freedAt), block.freedBy, block.freedIn});
    remarks.push_back({"allocated by {thread}", loadTrace(block.allocatedAt), block.allocatedBy});
    break;
  }
  return remarks;
}

}  // namespace heddle
