#include "runtime/simulation/fingerprint.hpp"

#include "runtime/machine/modules.hpp"
#include "runtime/machine/regions.hpp"

namespace heddle::simulation {
namespace {

void addBytes(Fingerprint& print, Range range) {
  print.add(range.size());
  for (std::uintptr_t at = range.begin; at < range.end; at += 8) {
    std::uint64_t word = 0;
    moveBytes(&word, pointerTo(at), std::min<std::size_t>(8, range.end - at));
    print.add(word);
  }
}

/// Hashes one owner's blocks in the order in which pointers lead to them, each pointer as a block's rank.
class Walk {
 public:
  Walk(World& world, Owner owner, Fingerprint& print)
      : world_(world), ownership_(world.ownership), owner_(owner), print_(print) {}

  void from(std::uintptr_t pointer) {
    addWord(pointer);
    for (; done_ < ranked_.size(); ++done_) {
      // The heap pads each block with zeroes to a whole word.
      const Range range = heapBlocks[ranked_[done_]].range;
      print_.add(range.size());
      for (std::uintptr_t word = range.begin; word < range.end; word += 8) addWord(wordAt(word));
    }
  }

  /// Blocks that only a disguised pointer leads to.
  void fromTheRest() {
    for (const BlockIndex block : ownership_.liveBlocks()) {
      if (ownership_.ownerOf(block) != owner_ || ranks_.contains(block)) continue;
      print_.add(heapBlocks[block].range.begin);
      from(heapBlocks[block].range.begin);
    }
  }

 private:
  static constexpr std::uint64_t kPointerTag = 0xa5c3'96e1'0000'0000;
  static constexpr std::uint64_t kDanglingTag = 0x5a3c'691e'7b2d'4f18;

  void addWord(std::uint64_t word) {
    const BlockIndex block = kArena.contains(word) ? ownership_.blockAt(word) : kNoBlock;
    if (block == kNoBlock || ownership_.ownerOf(block) != owner_) {
      print_.add(word);
      if (block != kNoBlock && (owner_ == kParcel || owner_ == kHistory)) noteEscape(block);
    } else if (heapBlocks[block].freedAt != 0) {
      print_.add(kDanglingTag);
    } else {
      const auto [rank, isNew] = ranks_.emplace(block, ranked_.size());
      if (isNew) ranked_.push_back(block);
      print_.add(kPointerTag + rank->second).add(word - heapBlocks[block].range.begin);
    }
  }

  // Such a pointer may come back to a node whose blocks have been ranked without regard to it.
  void noteEscape(BlockIndex block) {
    const Owner owner = ownership_.ownerOf(block);
    if (owner < 0 || heapBlocks[block].range.begin == world_.nodes[owner].object.begin) return;
    world_.assumptions.insert(
        owner_ == kHistory
            ? "A history variable holds the address of a node's heap block, so some different states may "
              "have been taken for the same. Keep a copy instead."
            : "A message or a value on disk holds the address of a node's heap block, so some different "
              "states may have been taken for the same. Send a number instead.");
  }

  World& world_;
  Ownership& ownership_;
  Owner owner_;
  Fingerprint& print_;
  std::map<BlockIndex, std::size_t> ranks_;
  std::vector<BlockIndex> ranked_;
  std::size_t done_ = 0;
};

void addParcel(Fingerprint& print, World& world, Object parcel) {
  Walk(world, kParcel, print.add(addressOf(parcel.type))).from(addressOf(parcel.address));
}

}  // namespace

Fingerprint fingerprintOfNode(World& world, int node) {
  const NodeState& state = world.nodes[node];
  Fingerprint print;
  print.add(node).add(addressOf(state.nodeClass)).add(static_cast<unsigned>(state.status));
  print.add(state.timersSet).add(state.clock.count()).add(state.doomed.size()).add(state.disk.size());
  for (const auto& [to, message] : state.doomed) print.add(to).add(addressOf(message));
  for (const auto& [key, value] : state.disk) {
    addBytes(print, {addressOf(key.data()), addressOf(key.data() + key.size())});
    addParcel(print, world, value);
  }
  Walk walk(world, node, print);
  walk.from(state.object.begin);
  for (const Task& task : world.queue.tasks()) {
    if (task.step.kind != StepKind::Fire || task.step.node != node) continue;
    print.add(task.step.index).add(task.time.count()).add(addressOf(task.object.type));
    print.add(task.period.least.count()).add(task.period.most.count());
    walk.from(addressOf(task.object.address));
  }
  walk.fromTheRest();
  return print;
}

Fingerprint fingerprintOfMessage(World& world, const Task& task) {
  Fingerprint print;
  addParcel(print.add(task.step.from).add(task.step.node), world, task.object);
  return print;
}

Fingerprint fingerprintOfHistory(World& world) {
  Fingerprint print;
  if (world.histories.empty()) return print;
  Walk walk(world, kHistory, print);
  for (const HistoryVariable& history : world.histories) walk.from(history.value);
  walk.fromTheRest();
  return print;
}

Fingerprint fingerprintOfTest(World& world) {
  Fingerprint print;
  print.add(world.now.count()).add(world.until.count()).add(world.cutOff).add(world.nodes.size());
  for (const NodeState& node : world.nodes) print.add(node.side).add(node.object.begin);
  for (const Task& task : world.queue.tasks()) {
    if (task.step.kind != StepKind::Act) continue;
    print.add(task.time.count()).add(addressOf(task.object.type)).add(addressOf(task.object.address));
  }
  for (const Range& data : modules.data) addBytes(print, data);
  const Thread& root = rootThread();
  addBytes(print, {world.bodyTop, root.stack.end});
  for (const ThreadLocalBlock& block : modules.threadLocals) {
    addBytes(print, {root.threadPointer + block.offset, root.threadPointer + block.offset + block.size});
  }
  for (const BlockIndex block : world.ownership.liveBlocks()) {
    const Owner owner = world.ownership.ownerOf(block);
    if (owner == kTest || owner == kFactory)
      addBytes(print.add(heapBlocks[block].range.begin), heapBlocks[block].range);
  }
  return print;
}

}  // namespace heddle::simulation
