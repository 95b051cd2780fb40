// What Heddle knows about each eight-byte word of the test's memory.
#pragma once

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

struct ShadowPage {
  static constexpr std::size_t kCells = kPageBytes / 8;

  std::uintptr_t address = 0;
  Cell* cells = nullptr;                 ///< Null until one is needed.
  std::array<std::uint64_t, 4> freed{};  ///< A bit for each 16 bytes; journaled.

  [[nodiscard]] bool isFreed(std::uintptr_t at) const {
    return (freed[at / 1024 % 4] >> (at / 16 % 64) & 1) != 0;
  }
  Cell& cell(std::uintptr_t at) {
    if (cells == nullptr) [[unlikely]]
      cells = new Cell[kCells];
    return cells[at / 8 % kCells];
  }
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
