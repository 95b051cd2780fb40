// Who owns each block of the test's heap. Contexts, crashes and fingerprints all rest on it.
#pragma once

#include <array>
#include <vector>

#include "runtime/memory/heap.hpp"
#include "runtime/simulation/step.hpp"

namespace heddle::simulation {

/// A node's index, `kTest`, `kHistory`, or one of these.
using Owner = int;
inline constexpr Owner kFactory = -3;  ///< The arguments from which nodes are built.
inline constexpr Owner kParcel = -4;   ///< Messages and values on disk.
inline constexpr Owner kTraceObserver = -5;

/// An index into `heapBlocks`, which are in order of address because a simulation has one thread.
using BlockIndex = std::uint32_t;
inline constexpr BlockIndex kNoBlock = ~BlockIndex{0};

class Ownership {
 public:
  /// Gives all existing blocks to the test.
  void reset();
  void noteNewestBlock(Owner owner);
  void assign(BlockIndex first, BlockIndex end, Owner owner);

  /// The block, live or freed, that the address lies in or just past.
  BlockIndex blockAt(std::uintptr_t address) {
    const BlockIndex recent = recent_[address / 16 % recent_.size()];
    return recent < heapBlocks.size() && heapBlocks[recent].range.contains(address) ? recent
                                                                                    : search(address);
  }
  [[nodiscard]] Owner ownerOf(BlockIndex block) const {
    return block < owners_.size() ? owners_[block] : kTest;
  }
  Owner ownerAt(std::uintptr_t address) { return ownerOf(blockAt(address)); }

  /// In order of address, without the runtime's own.
  const std::vector<BlockIndex>& liveBlocks();

  /// Gives each block that the test has allocated since the last call to the node that alone points at it,
  /// so that the test may fill a node's containers.
  void adopt();

 private:
  BlockIndex search(std::uintptr_t address);

  std::vector<Owner> owners_;
  std::vector<BlockIndex> live_;  ///< And some that have been freed.
  std::vector<BlockIndex> orphans_;
  std::array<BlockIndex, 1024> recent_{};
};

}  // namespace heddle::simulation
