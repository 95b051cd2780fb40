#include "explorer/symbols/namer.hpp"

#include <algorithm>

namespace heddle::symbols {
namespace {

constexpr std::size_t kMaxBlocksInspected = 1024;
constexpr std::uintptr_t kNullPageSize = 4096;

std::string withOffset(const std::string& name, std::size_t offset) {
  return offset == 0 ? name : name + " +" + std::to_string(offset);
}

Root unnamedRoot(const TypedAddress& object) {
  return {.type = object.type, .piece = {.number = object.address, .size = object.type->size}};
}

}  // namespace

Naming Namer::name(const Target& target, Memory& memory) {
  std::vector<Root> roots = variables_.roots(memory);
  // A variable's own name beats that of an alias, such as a by-reference capture in another thread.
  const Root* owner = nullptr;
  for (const Root& root : roots) {
    if (root.name.empty() || !root.contains(target.address)) continue;
    if (owner == nullptr || root.piece.size >= owner->piece.size) owner = &root;
  }
  const HeapBlockView* block = memory.blockAt(target.address);
  std::optional<Match> match;
  if (owner != nullptr) {
    match = matchWithin(*owner, target);
  } else {
    addTypedBlocks(memory, block, roots);
    match = searchPointers(roots, target, types_, memory);
  }
  if (!match) return {.unnamed = describeRegion({target.address}, memory)};
  if (block != nullptr) remember(*block, match->object);
  return {match->path, match->path.isNamed() ? "" : describeRegion(match->object, memory), match->type};
}

void Namer::remember(const HeapBlockView& block, const TypedAddress& object) {
  if (object.type == nullptr || object.type->size == 0) return;
  if (object.address - block.address + object.type->size > block.size) return;
  TypedAddress& seen = seenInBlock_[block.address];
  if (seen.type == nullptr || object.type->size > seen.type->size) seen = object;
}

// Optimised code often keeps no pointer to a block, but a virtual table gives its type away: so it is with
// make_shared's blocks, futures' states, and the block that holds a thread's lambda and its captures.
void Namer::addTypedBlocks(const Memory& memory, const HeapBlockView* home, std::vector<Root>& roots) {
  const auto inspect = [&](const HeapBlockView& block) {
    if (const auto object = types_.dynamicObject(block.address, memory))
      roots.push_back(unnamedRoot(*object));
  };
  if (home != nullptr) {
    inspect(*home);
    if (const auto seen = seenInBlock_.find(home->address);
        seen != seenInBlock_.end() && seen->second.type != nullptr) {
      roots.push_back(unnamedRoot(seen->second));
    }
  }
  const auto blocks = memory.surroundings().blocks;
  std::ranges::for_each(blocks.first(std::min(blocks.size(), kMaxBlocksInspected)), inspect);
}

std::size_t Namer::ordinal(const std::string& description, std::uintptr_t address) {
  auto& mentioned = ordinals_[description];
  return mentioned.try_emplace(address, mentioned.size() + 1).first->second;
}

std::string Namer::identify(const TypedAddress& object, const Memory& memory) {
  const HeapBlockView* block = memory.blockAt(object.address);
  if (block == nullptr) return "";
  remember(*block, object);
  const std::string number = "#" + std::to_string(ordinal("block", block->address));
  const std::size_t offset = object.address - block->address;
  const TypedAddress& seen = seenInBlock_[block->address];
  const Type* type = seen.address == object.address ? seen.type : object.type;
  if (type != nullptr && type->kind == Type::Kind::Record && !type->name.empty() && !isReserved(type->name)) {
    // Only one object of its type fits, so the block's number identifies it.
    if (offset == 0 || block->size < 2 * type->size) return std::string(type->name) + number;
  }
  const SourceLine line = code_.userLine(block->allocatedAt);
  const std::string source =
      " from " + line.file.substr(line.file.rfind('/') + 1) + ":" + std::to_string(line.line);
  return withOffset("block" + number + (line.file.empty() ? "" : source), offset);
}

std::string Namer::describeRegion(const TypedAddress& object, const Memory& memory) {
  const std::uintptr_t address = object.address;
  if (memory.blockAt(address) != nullptr) return identify(object, memory);
  if (const ElfSymbol* symbol = modules_.symbolAt(address)) {
    return withOffset(symbol->readableName(), address - symbol->range.begin);
  }
  if (modules_.at(address) != nullptr) return "static data";
  for (const Backtrace& stack : memory.surroundings().stacks) {
    const auto frame = std::ranges::find_if(stack, [&](const Frame& each) {
      return each.stackPointer != 0 && Range{each.stackPointer, each.cfa}.contains(address);
    });
    if (frame == stack.end()) continue;
    const std::string function = code_.userLine(Backtrace(frame, stack.end())).function;
    return function.empty() ? "temporary" : "temporary in " + function;
  }
  return address < kNullPageSize ? withOffset("null", address) : std::string(kUnknownMemory);
}

void Namer::forgetBlocks() {
  seenInBlock_.clear();
  ordinals_.clear();
}

}  // namespace heddle::symbols
