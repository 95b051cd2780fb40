#include "explorer/symbols/pointer_search.hpp"

#include <set>

namespace heddle::symbols {
namespace {

constexpr std::size_t kMaxPointersRead = 8192;
constexpr std::size_t kMaxElementsScanned = 1024;
constexpr int kMaxPointerDepth = 8;

constexpr std::size_t kClear = 2;

std::size_t clarity(const Path& path) { return path.isVague() ? 0 : path.isThroughGuard() ? 1 : kClear; }

void finish(Match& match, const Type& type, std::size_t offset, const Target& target) {
  const Type& part = match.path.descend(type, offset, target.size, target.pointerAt.has_value());
  if (offset == 0 && part.size == target.size) match.type = &part;
  match.path.endAt(offset);
}

/// A root, or the objects that one pointer leads to.
struct Node {
  const Root* root = nullptr;
  std::size_t parent = 0;
  std::size_t slot = 0;  ///< The offset of that pointer in the parent.
  int depth = 0;
  TypedAddress first;
  std::size_t count = 1;
};

class Search {
 public:
  Search(const Target& target, Types& types, const Memory& memory)
      : target_(target), types_(types), memory_(memory), block_(memory.blockAt(target.address)) {}

  /// Searches from the roots that have a name, or from those that have none.
  void run(const std::vector<Root>& roots, bool named) {
    nodes_.clear();
    seen_.clear();
    pointersRead_ = 0;
    for (const Root& root : roots) {
      if (root.name.empty() == named || isDone()) continue;
      nodes_.push_back({.root = &root, .first = {root.piece.number - root.piece.offset, root.type}});
      if (root.contains(target_.address)) consider(matchWithin(root, target_));
    }
    for (std::size_t i = 0; i < nodes_.size() && nodes_[i].depth < kMaxPointerDepth && !isDone(); ++i)
      expand(i);
  }

  std::optional<Match> result() { return std::move(best_); }

 private:
  bool isDone() const {
    return pointersRead_ >= kMaxPointersRead ||
           (best_ && best_->path.isNamed() && clarity(best_->path) == kClear);
  }

  void consider(Match match) {
    // Without a name, the largest enclosing object tells the most.
    const auto rank = [](const Match& each) {
      const bool isNamed = each.path.isNamed();
      return std::pair(isNamed, isNamed ? clarity(each.path) : each.object.type->size);
    };
    if (!best_ || rank(match) > rank(*best_)) best_ = std::move(match);
  }

  std::optional<std::uintptr_t> pointerIn(const Node& node, std::size_t offset) const {
    if (node.root != nullptr) {
      const Piece& piece = node.root->piece;
      if (offset - piece.offset >= piece.size) return std::nullopt;
      if (piece.kind == Piece::Kind::Value) {
        return offset == piece.offset ? std::optional(piece.number) : std::nullopt;
      }
    }
    const std::uintptr_t address = node.first.address + offset;
    return address == target_.pointerAt ? std::nullopt : memory_.word(address);
  }

  void expand(std::size_t index) {
    const Node node = nodes_[index];
    for (std::size_t element = 0; element < std::min(node.count, kMaxElementsScanned); ++element) {
      for (const PointerSlot& slot : types_.pointersIn(*node.first.type)) {
        if (isDone()) return;
        ++pointersRead_;
        const std::size_t offset = element * node.first.type->size + slot.offset;
        const std::uintptr_t value = pointerIn(node, offset).value_or(0);
        if (value == 0 || !memory_.contains(value)) continue;
        add({.parent = index, .slot = offset, .depth = node.depth + 1, .first = {value, slot.pointee}});
      }
    }
  }

  /// A pointer is taken for an array if it is at the start of a block, or just after `new[]`'s count.
  std::size_t countAt(const TypedAddress& first) const {
    const HeapBlockView* block = memory_.blockAt(first.address);
    if (block == nullptr || first.type->isOpenEnded) return 1;
    const std::size_t bytes = block->address + block->size - first.address;
    const std::size_t count = bytes / first.type->size;
    if (bytes % first.type->size != 0) return 1;
    if (first.address == block->address) return isReserved(first.type->name) ? 1 : count;
    const bool followsCount =
        first.address - block->address == sizeof count && memory_.word(block->address) == count;
    return followsCount ? count : 1;
  }

  void add(Node node) {
    if (node.first.type->isPolymorphic) {
      node.first = types_.dynamicObject(node.first.address, memory_).value_or(node.first);
    }
    const Type& type = *node.first.type;
    node.count = countAt(node.first);
    const bool isInBlock = block_ != nullptr && memory_.blockAt(node.first.address) == block_;
    const std::size_t offset = target_.address - node.first.address;
    const bool mayExtend = isInBlock && target_.address >= node.first.address;
    if (offset < node.count * type.size || (mayExtend && type.isOpenEnded)) {
      consider(matchIn(node, offset));
    } else if (mayExtend && isReserved(type.name)) {
      // The links of a container's node, which its value follows.
      Match match{.object = node.first};
      pathToPointer(node, match.path);
      match.path.followToContents();
      if (match.path.isVague()) consider(std::move(match));
    }
    if (!types_.pointersIn(type).empty() && seen_.emplace(node.first.address, &type).second) {
      nodes_.push_back(node);
    }
  }

  /// Spells the way to the pointer that leads to `node`, and returns that pointer's type.
  const Type& pathToPointer(const Node& node, Path& path) const {
    const Node& parent = nodes_[node.parent];
    const Type& type = *parent.first.type;
    if (parent.root != nullptr) {
      path = Path(parent.root->name);
    } else {
      path.follow(pathToPointer(parent, path), type, parent.count > 1, node.slot / type.size);
    }
    std::size_t offset = node.slot % type.size;
    return path.descend(type, offset, sizeof(void*));
  }

  Match matchIn(const Node& node, std::size_t offset) const {
    Match match{.object = node.first};
    const Type& type = *node.first.type;
    const Type& pointer = pathToPointer(node, match.path);
    const std::size_t index = node.count > 1 ? offset / type.size : 0;
    if (node.count > 1 && target_.size > type.size) {
      match.path.followToContents();
    } else {
      match.path.follow(pointer, type, node.count > 1, index);
      finish(match, type, offset - index * type.size, target_);
    }
    return match;
  }

  const Target& target_;
  Types& types_;
  const Memory& memory_;
  const HeapBlockView* block_;
  std::vector<Node> nodes_;
  std::set<std::pair<std::uintptr_t, const Type*>> seen_;
  std::size_t pointersRead_ = 0;
  std::optional<Match> best_;
};

}  // namespace

Match matchWithin(const Root& root, const Target& target) {
  Match match{Path(root.name), {root.piece.number - root.piece.offset, root.type}};
  finish(match, *root.type, target.address - match.object.address, target);
  return match;
}

std::optional<Match> searchPointers(const std::vector<Root>& roots, const Target& target, Types& types,
                                    const Memory& memory) {
  Search search(target, types, memory);
  search.run(roots, true);
  search.run(roots, false);
  return search.result();
}

}  // namespace heddle::symbols
