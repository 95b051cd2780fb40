#include "runtime/simulation/ownership.hpp"

#include <algorithm>
#include <map>

#include "runtime/machine/regions.hpp"

namespace heddle::simulation {
namespace {

bool isFreed(BlockIndex block) { return heapBlocks[block].freedAt != 0; }

}  // namespace

void Ownership::reset() {
  owners_.clear();
  live_.clear();
  for (BlockIndex block = 0; block < heapBlocks.size(); ++block) {
    if (!isFreed(block) && heapBlocks[block].allocatedAt != kInternalBlock) live_.push_back(block);
  }
  orphans_ = live_;
}

void Ownership::noteNewestBlock(Owner owner) {
  const BlockIndex block = heapBlocks.size() - 1;
  if (owners_.size() < block) owners_.resize(block, kTest);
  owners_.push_back(owner);
  live_.push_back(block);
  if (owner == kTest) orphans_.push_back(block);
  const Range range = heapBlocks[block].range;
  for (std::uintptr_t at = range.begin; at < std::min(range.end, range.begin + 256); at += 16) {
    recent_[at / 16 % recent_.size()] = block;
  }
}

void Ownership::assign(BlockIndex first, BlockIndex end, Owner owner) {
  if (owners_.size() < end) owners_.resize(end, kTest);
  std::fill(owners_.begin() + first, owners_.begin() + end, owner);
  std::erase_if(orphans_, [&](BlockIndex block) { return first <= block && block < end; });
}

BlockIndex Ownership::search(std::uintptr_t address) {
  if (!rootThread().heap.contains(address)) return kNoBlock;
  const HeapBlock* after = std::ranges::upper_bound(heapBlocks, address, {},
                                                    [](const HeapBlock& block) { return block.range.begin; });
  if (after == heapBlocks.begin() || address > after[-1].range.end) return kNoBlock;
  return recent_[address / 16 % recent_.size()] = static_cast<BlockIndex>(after - 1 - heapBlocks.begin());
}

const std::vector<BlockIndex>& Ownership::liveBlocks() {
  std::erase_if(live_, isFreed);
  return live_;
}

void Ownership::adopt() {
  std::erase_if(orphans_, isFreed);
  if (orphans_.empty()) return;
  std::map<BlockIndex, Owner> claims;
  std::vector<std::pair<BlockIndex, Owner>> toScan;
  for (const BlockIndex block : liveBlocks()) {
    if (ownerOf(block) != kTest) toScan.emplace_back(block, ownerOf(block));
  }
  while (!toScan.empty()) {
    const auto [block, claimant] = toScan.back();
    toScan.pop_back();
    const Range range = heapBlocks[block].range;
    for (std::uintptr_t word = range.begin; word + 8 <= range.end; word += 8) {
      const BlockIndex target = blockAt(wordAt(word));
      if (!std::ranges::binary_search(orphans_, target)) continue;
      const auto [claim, isFirst] = claims.emplace(target, claimant < 0 ? kTest : claimant);
      if (!isFirst && (claim->second == claimant || claim->second == kTest)) continue;
      if (!isFirst) claim->second = kTest;
      toScan.emplace_back(target, claim->second);
    }
  }
  owners_.resize(heapBlocks.size(), kTest);
  for (const auto& [block, owner] : claims) owners_[block] = owner;
  orphans_.clear();
}

}  // namespace heddle::simulation
