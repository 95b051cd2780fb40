// Chunks whose sizes are powers of two, laid end to end, with a free list for each size.
#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cstdio>
#include <cstdlib>

#include "runtime/machine/native.hpp"
#include "runtime/machine/regions.hpp"
#include "runtime/memory/heap.hpp"

namespace heddle {
namespace {

/// Starts each chunk, and stands again just before its block if that is aligned further in.
struct Chunk {
  std::uint64_t size;         ///< Of the block. While the chunk is free, the address of the next free one.
  std::uint64_t offset : 56;  ///< Of the block; 0 while the chunk is free.
  std::uint64_t order : 8;
};

/// From this size on, a free chunk's pages go back to the system.
constexpr unsigned kReturnedOrder = 20;

std::array<std::uintptr_t, 64> freeChunks{};

Chunk& headerOf(std::uintptr_t block) { return *pointerTo<Chunk>(block - sizeof(Chunk)); }

}  // namespace

void* allocateNatively(std::size_t size, std::size_t alignment) {
  Thread& root = rootThread();
  alignment = std::max(alignment, sizeof(Chunk));
  if (size > root.heap.size() || alignment > root.heap.size()) return nullptr;
  const unsigned order = std::bit_width(std::max<std::size_t>(size, 1) + alignment - 1);
  const NativeLock lock;
  std::uintptr_t chunk = freeChunks[order];
  if (chunk != 0) {
    freeChunks[order] = pointerTo<Chunk>(chunk)->size;
  } else {
    if (std::size_t{1} << order > root.heap.end - root.heapTop) return nullptr;
    if (!mapHeap(root, root.heapTop + (std::size_t{1} << order))) return nullptr;
    chunk = std::exchange(root.heapTop, root.heapTop + (std::size_t{1} << order));
  }
  const std::uintptr_t block = alignUp(chunk + sizeof(Chunk), alignment);
  *pointerTo<Chunk>(chunk) = headerOf(block) = {size, block - chunk, order};
  // As `allocate` promises. A large chunk's later pages are fresh.
  fillBytes(pointerTo(block), 0, order < kReturnedOrder ? size : std::min(size, kPageBytes));
  return pointerTo(block);
}

void releaseNatively(void* pointer) {
  const Chunk header = headerOf(addressOf(pointer));
  if (header.offset == 0) {
    std::fputs("free(): double free or invalid pointer\n", stderr);
    std::abort();
  }
  const std::uintptr_t chunk = addressOf(pointer) - header.offset;
  if (header.order >= kReturnedOrder) {
    const std::uintptr_t end = chunk + (std::size_t{1} << header.order);
    const Range pages{alignUp(chunk + sizeof(Chunk), kPageBytes), alignDown(end, kPageBytes)};
    madvise(pointerTo(pages.begin), pages.size(), MADV_DONTNEED);
    fillBytes(pointerTo(pages.end), 0, end - pages.end);
  }
  const NativeLock lock;
  headerOf(addressOf(pointer)).offset = 0;
  *pointerTo<Chunk>(chunk) = {std::exchange(freeChunks[header.order], chunk), 0, header.order};
}

bool growNatively(void* pointer, std::size_t size) {
  Chunk& header = headerOf(addressOf(pointer));
  if (size < header.size || size > (std::size_t{1} << header.order) - header.offset) return false;
  header.size = pointerTo<Chunk>(addressOf(pointer) - header.offset)->size = size;
  return true;
}

std::size_t nativeSizeOf(const void* pointer) { return headerOf(addressOf(pointer)).size; }

void inheritHeap() {
  const Thread& root = rootThread();
  const std::uint32_t noTrace = saveTrace();
  for (std::uintptr_t at = root.heap.begin; at < root.heapTop;) {
    const Chunk chunk = *pointerTo<Chunk>(at);
    const std::uintptr_t block = at + chunk.offset;
    at += std::size_t{1} << chunk.order;
    if (chunk.offset == 0) continue;
    headerOf(block).size = heapBlocks.size();
    heapBlocks.push({.range = {block, block + chunk.size}, .allocatedAt = noTrace});
  }
  inheritance.blocks = heapBlocks.size();
}

}  // namespace heddle
