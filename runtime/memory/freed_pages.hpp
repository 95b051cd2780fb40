// In a large heap, a page that lies within a freed block is given back, and no checkpoint copies it.
#pragma once

#include "runtime/memory/heap.hpp"

namespace heddle {

/// A smaller heap is cheaper to keep than to fault in again in each execution.
inline constexpr std::size_t kLargeHeapBytes = std::size_t{4} << 20;

/// Call once the block is marked as freed.
void discardPages(const HeapBlock& block);

/// The first run of whole freed pages in the range; empty, at its end, if there is none.
Range firstFreedPages(Range heap);

template <typename Visit>
void forEachPartInUse(Range heap, Visit visit) {
  if (heap.size() < kLargeHeapBytes) [[likely]]
    return visit(heap);
  while (heap.size() != 0) {
    const Range freed = firstFreedPages(heap);
    visit(Range{heap.begin, freed.begin});
    heap.begin = freed.end;
  }
}

}  // namespace heddle
