// What Heddle knows about each eight-byte word of the test's memory.
#pragma once

#include <algorithm>
#include <array>

#include "runtime/vocabulary/bytes.hpp"
#include "runtime/vocabulary/operation.hpp"

namespace heddle {

struct alignas(8) Cell {
  // Heads of two lists of access records, journaled as one word.
  std::uint32_t plain = 0;
  std::uint32_t atomic = 0;
  // The rest only grows, over the life of the process.
  LocationId location = 0;       ///< The latest of those that start in this word; 0 if none.
  std::uint8_t atomicBytes = 0;  ///< A bit for each byte that belongs to a location.
  std::uint8_t racyBytes = 0;    ///< Likewise for those whose plain accesses are switch points.
  std::uint8_t splitBytes = 0;   ///< And for those of split locations, which may also shrink.
  bool readByRule = false;
};

struct Thread;

/// A bit for each byte of a page. See dead_locals.hpp.
struct DeadBytes {
  static constexpr std::size_t kBytesPerWord = 64;

  std::array<std::uint64_t, kPageBytes / kBytesPerWord> words{};
  std::uint64_t era = 0;
  std::uint64_t journaled = 0;  ///< A bit for each word that has been, in that era of checkpoints.
};

struct ShadowPage {
  static constexpr std::size_t kCells = kPageBytes / 8;
  /// Heap blocks start at multiples of it.
  static constexpr std::size_t kGranuleBytes = 16;
  static constexpr std::uint8_t kFreed = 2 * kGranuleBytes;

  std::uintptr_t address = 0;
  Cell* cells = nullptr;   ///< Null until one is needed.
  std::uint64_t bulk = 0;  ///< The latest of its `bulkRecords`, counted from 1. Journaled.
  /// Stands for the list of plain accesses of each cell that has none: the page is in a large object.
  /// Journaled.
  std::uint64_t wholeRecord = 0;
  Thread* owner = nullptr;  ///< Whose stack or thread-local storage it is.
  DeadBytes* deadBytes = nullptr;
  bool exposed = false;  ///< Another thread has touched that, in some execution.
  /// For each granule, how many of its last bytes lie between heap blocks; or `kFreed`. Journaled.
  alignas(8) std::array<std::uint8_t, kPageBytes / kGranuleBytes> barred{};

  [[nodiscard]] std::uint8_t barredAt(std::uintptr_t at) const {
    return barred[at / kGranuleBytes % barred.size()];
  }
  [[nodiscard]] bool isFreed(std::uintptr_t at) const { return barredAt(at) == kFreed; }
  /// Whether any of the bytes, which lie in one granule, may not be accessed.
  [[nodiscard]] bool bars(std::uintptr_t at, std::size_t size) const {
    return at % kGranuleBytes + size + barredAt(at) > kGranuleBytes;
  }
  /// The bytes lie in one granule.
  [[nodiscard]] bool hasDeadBytes(std::uintptr_t at, std::size_t size) const {
    return deadBytes != nullptr &&
           (deadBytes->words[at % kPageBytes / 64] >> at % 64 & ((1U << size) - 1)) != 0;
  }
  [[nodiscard]] std::uint32_t plainList(const Cell& cell) const {
    return cell.plain != 0 ? cell.plain : static_cast<std::uint32_t>(wholeRecord);
  }
  Cell& cell(std::uintptr_t at) {
    if (cells == nullptr || bulk != 0) [[unlikely]]
      return prepareCell(at);
    return cells[at / 8 % kCells];
  }
  /// Defined with the bulk records, from which it takes the word's.
  [[gnu::noinline]] Cell& prepareCell(std::uintptr_t at);
};

extern std::array<ShadowPage*, 1024> recentShadowPages;
ShadowPage& findShadowPage(std::uintptr_t page);

inline ShadowPage& shadowPage(std::uintptr_t address) {
  const std::uintptr_t page = alignDown(address, kPageBytes);
  ShadowPage*& recent = recentShadowPages[page / kPageBytes * 0x9e3779b97f4a7c15 >> 54];
  if (recent == nullptr || recent->address != page) [[unlikely]]
    recent = &findShadowPage(page);
  return *recent;
}

inline Cell& cellAt(std::uintptr_t address) { return shadowPage(address).cell(address); }

/// Sets `barred` for each granule that the range touches.
void setBarred(Range range, std::uint8_t bytes);

/// Calls `visit(page, part)` for each page that the range touches.
template <typename Visit>
void forEachPage(Range range, Visit visit) {
  for (std::uintptr_t at = range.begin; at < range.end; at = alignUp(at + 1, kPageBytes))
    visit(shadowPage(at), Range{at, std::min(range.end, alignUp(at + 1, kPageBytes))});
}

/// Calls `visit(word, bytes)` for each word that the range touches, with a bit for each byte.
template <typename Visit>
void forEachWord(std::uintptr_t address, std::size_t size, Visit visit) {
  const std::uintptr_t end = address + size;
  for (std::uintptr_t word = alignDown(address, 8); word < end; word += 8) {
    unsigned bytes = 0xff;
    if (word < address) bytes <<= address - word;
    if (word + 8 > end) bytes &= 0xffU >> (word + 8 - end);
    visit(word, static_cast<std::uint8_t>(bytes));
  }
}

/// Widens a bit for each byte to a mask of the word.
constexpr std::uint64_t byteMask(std::uint8_t bytes) {
  const std::uint64_t spread = (bytes * 0x0101010101010101U & 0x8040201008040201U) + 0x7f7f7f7f7f7f7f7fU;
  return (spread >> 7 & 0x0101010101010101U) * 0xff;
}

}  // namespace heddle
