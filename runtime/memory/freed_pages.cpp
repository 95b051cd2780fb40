#include "runtime/memory/freed_pages.hpp"

#include <sys/mman.h>

#include <algorithm>

#include "runtime/memory/shadow.hpp"

namespace heddle {
namespace {

bool isFreedPage(std::uintptr_t page) {
  const auto& barred = shadowPage(page).barred;
  return std::ranges::all_of(barred, [](std::uint8_t mark) { return mark == ShadowPage::kFreed; });
}

}  // namespace

void discardPages(const HeapBlock& block) {
  if (block.range.size() < 2 * kPageBytes) return;
  const Thread& owner = *machine.threads[block.allocatedBy];
  // An older block comes back with the next restore, which may have no copy of it.
  if (&block < heapBlocks.begin() + checkpointedBlocks() || owner.heapTop - owner.heapFloor < kLargeHeapBytes)
    return;
  const Range pages{alignUp(block.range.begin, kPageBytes), alignDown(block.range.end, kPageBytes)};
  const OutsideTest outside;
  madvise(pointerTo(pages.begin), pages.size(), MADV_DONTNEED);
}

Range firstFreedPages(Range heap) {
  const auto runFrom = [&](std::uintptr_t page, bool freed) {
    while (page + kPageBytes <= heap.end && isFreedPage(page) == freed) page += kPageBytes;
    return page;
  };
  const std::uintptr_t begin = runFrom(alignUp(heap.begin, kPageBytes), false);
  const std::uintptr_t end = runFrom(begin, true);
  return begin == end ? Range{heap.end, heap.end} : Range{begin, end};
}

}  // namespace heddle
