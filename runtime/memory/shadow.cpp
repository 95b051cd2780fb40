#include "runtime/memory/shadow.hpp"

#include <unordered_map>

#include "runtime/machine/checkpoints.hpp"
#include "runtime/machine/regions.hpp"

namespace heddle {

std::array<ShadowPage*, 1024> recentShadowPages{};

ShadowPage& findShadowPage(std::uintptr_t page) {
  static std::unordered_map<std::uintptr_t, ShadowPage> pages;
  const auto [entry, added] = pages.try_emplace(page);
  if (!added) return entry->second;
  entry->second.address = page;
  entry->second.owner = stackOwnerAt(page);
  return entry->second;
}

void setBarred(Range range, std::uint8_t bytes) {
  constexpr std::size_t kGranule = ShadowPage::kGranuleBytes;
  forEachPage(range, [&](ShadowPage& page, Range part) {
    const std::uintptr_t first = addressOf(page.barred.data()) + part.begin % kPageBytes / kGranule;
    const std::size_t count = (alignUp(part.end, kGranule) - alignDown(part.begin, kGranule)) / kGranule;
    forEachWord(first, count, [&](std::uintptr_t word, std::uint8_t granules) {
      const std::uint64_t mask = byteMask(granules);
      const std::uint64_t value = (wordAt(word) & ~mask) | (bytes * 0x0101010101010101U & mask);
      if (value != wordAt(word)) setJournaled(pointerTo(word), value);
    });
  });
}

}  // namespace heddle
