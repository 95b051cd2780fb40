#include "runtime/memory/shadow.hpp"

#include <unordered_map>

namespace heddle {

std::array<ShadowPage*, 1024> recentShadowPages{};

ShadowPage& findShadowPage(std::uintptr_t page) {
  static std::unordered_map<std::uintptr_t, ShadowPage> pages;
  return pages.try_emplace(page, ShadowPage{.address = page}).first->second;
}

}  // namespace heddle
