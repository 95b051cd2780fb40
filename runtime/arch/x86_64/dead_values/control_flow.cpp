#include "runtime/arch/x86_64/dead_values/control_flow.hpp"

#include <boost/container/static_vector.hpp>
#include <map>
#include <memory_resource>

#include "runtime/elf/unwind_tables.hpp"

namespace heddle::dead_values {
namespace {

using Kind = Instruction::Kind;

// Enough for the wrappers between a test and the hooks, as an unoptimised standard library has them.
constexpr std::size_t kLargestCallee = 2000;

using Successors = boost::container::static_vector<Address, 2>;

struct Node {
  Instruction instruction;
  Successors successors;
  bool startsBlock = false;
};

bool movesFrom(Register source, const Instruction& instruction) {
  return instruction.kind == Kind::Move && instruction.source.is(Operand::Kind::Register) &&
         instruction.source.base == source;
}

/// A function that stores its frame pointer may be resumed at an unknown place from any call, as by
/// `__builtin_longjmp` or a nested function's `goto`.
bool storesFramePointer(const auto& nodes) {
  bool hasFrame = false;
  bool stores = false;
  for (const auto& [address, node] : nodes) {
    const Operand& to = node.instruction.destination;
    hasFrame |= movesFrom(Rsp, node.instruction) && to.is(Operand::Kind::Register) && to.base == Rbp;
    stores |= movesFrom(Rbp, node.instruction) && to.is(Operand::Kind::Memory);
  }
  return hasFrame && stores;
}

/// Empty if they can't be known.
std::optional<Successors> successorsOf(Address address, const Instruction& instruction,
                                       const code::Function& function, const KnownCalls& known,
                                       Exceptions exceptions) {
  const Address next = address + instruction.length;
  Successors successors;
  switch (instruction.kind) {
    case Kind::Return:
    case Kind::Stop: break;
    case Kind::Jump:
      if (instruction.external) break;
      if (instruction.target == 0) return std::nullopt;
      successors = {instruction.target};
      break;
    case Kind::Branch: successors = {instruction.target, next}; break;
    case Kind::Call: {
      const KnownCall* call = known.find(instruction.target);
      if (call != nullptr && call->returnsTwice) return std::nullopt;
      if (function.contains(next) && (call == nullptr || !call->neverReturns)) successors = {next};
      if (const Address pad = function.landingPad(next); pad != 0 && exceptions == Exceptions::Followed)
        successors.push_back(pad);
      break;
    }
    default:
      if (function.contains(next)) successors = {next};
  }
  return successors;
}

}  // namespace

std::vector<Block> findBlocks(Address entry, const KnownCalls& known, std::size_t limit,
                              Exceptions exceptions) {
  const auto module = code::moduleAt(entry);
  auto function = code::functionAt(entry);
  if (!module || !function || function->begin != entry || !function->startsWithoutFrame) return {};

  // A direct jump is followed wherever it leads: into a cold part, or into the function that it tail-calls.
  std::pmr::monotonic_buffer_resource memory;
  std::pmr::map<Address, Node> nodes(&memory);
  for (std::vector<Address> pending{entry}; !pending.empty();) {
    const Address address = pending.back();
    pending.pop_back();
    if (const auto seen = nodes.find(address); seen != nodes.end()) {
      seen->second.startsBlock = true;
      continue;
    }
    if (!function->contains(address)) function = code::functionAt(address);
    if (!function || nodes.size() == limit) return {};
    const auto instruction = decode(address, *module);
    auto successors =
        instruction ? successorsOf(address, *instruction, *function, known, exceptions) : std::nullopt;
    if (!successors) return {};
    pending.insert(pending.end(), successors->begin(), successors->end());
    nodes.emplace(address, Node{*instruction, std::move(*successors)});
  }

  if (storesFramePointer(nodes)) return {};

  const auto endsBlock = [](const Node& node) {
    return node.instruction.kind >= Kind::Call || node.successors.empty();
  };
  for (const auto& [address, node] : nodes) {
    if (!endsBlock(node)) continue;
    for (const Address successor : node.successors) nodes.at(successor).startsBlock = true;
  }
  nodes.at(entry).startsBlock = true;
  std::pmr::map<Address, std::size_t> numbers({{entry, 0}}, &memory);
  for (const auto& [address, node] : nodes) {
    if (node.startsBlock) numbers.emplace(address, numbers.size());
  }

  std::vector<Block> blocks(numbers.size());
  for (const auto& [start, number] : numbers) {
    Block& block = blocks[number];
    block.end = start;
    const Node* node = nullptr;
    do {
      node = &nodes.at(block.end);
      block.instructions.push_back(node->instruction);
      block.end += node->instruction.length;
    } while (!endsBlock(*node) && !nodes.at(block.end).startsBlock);
    for (const Address successor : node->successors) block.successors.push_back(numbers.at(successor));
  }
  return blocks;
}

const std::vector<Block>& blocksOfCallee(Address entry, const KnownCalls& known, Exceptions exceptions) {
  static auto& kept = *new std::map<std::pair<Address, Exceptions>, std::vector<Block>>;
  const auto [place, isNew] = kept.try_emplace({entry, exceptions});
  const auto module = isNew ? code::moduleAt(entry) : std::nullopt;
  if (module && module->role() != code::Role::Heddle)
    place->second = findBlocks(entry, known, kLargestCallee, exceptions);
  return place->second;
}

}  // namespace heddle::dead_values
