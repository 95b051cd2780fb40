#include "runtime/arch/x86_64/dead_values/bounded_spins.hpp"

#include <algorithm>
#include <set>

#include "runtime/arch/x86_64/dead_values/value_flow.hpp"

namespace heddle::dead_values {
namespace {

using Kind = Instruction::Kind;
using BlockSet = std::set<std::size_t>;

constexpr std::size_t kNoBlock = ~std::size_t{0};
constexpr std::size_t kLargestLoop = 100;

/// The paths on which a function changes nothing outside its frame.
class FailedPaths {
 public:
  FailedPaths(const FunctionFlow& function, const KnownCalls& known) : function_(function), known_(known) {}

  [[nodiscard]] Trial trialOf(std::size_t block) const {
    const KnownCall* call = callOf(block);
    return call != nullptr ? call->trial : Trial::None;
  }

  /// The blocks that can follow `start`, without passing `avoided`.
  [[nodiscard]] BlockSet reach(std::size_t start, std::size_t avoided = kNoBlock) const {
    BlockSet found;
    for (std::vector pending{start}; !pending.empty() && found.size() <= kLargestLoop;) {
      const std::size_t block = pending.back();
      pending.pop_back();
      for (const std::size_t next : successorsOf(block)) {
        if (next != avoided && isHarmless(next) && found.insert(next).second) pending.push_back(next);
      }
    }
    return found;
  }

  [[nodiscard]] bool isHarmless(std::size_t block) const {
    const auto& instructions = function_.blocks[block].instructions;
    const KnownCall* call = callOf(block);
    const bool callIsHarmless =
        call != nullptr && (call->onlyDelays || call->trial == Trial::Load ||
                            (call->trial != Trial::None && afterFailure(block) != kNoBlock));
    for (std::size_t index = 0; index + (callIsHarmless ? 1 : 0) < instructions.size(); ++index) {
      if (!isInert(instructions[index], function_.effects[block].effects[index])) return false;
    }
    return true;
  }

 private:
  [[nodiscard]] const KnownCall* callOf(std::size_t block) const {
    const bool returns = function_.effects[block].call && !function_.blocks[block].successors.empty();
    return returns ? known_.find(function_.blocks[block].instructions.back().target) : nullptr;
  }

  /// Where a trial that may write goes on if it has failed, if the next block does nothing but tell.
  [[nodiscard]] std::size_t afterFailure(std::size_t trial) const {
    const Block& next = function_.blocks[function_.blocks[trial].successors.front()];
    bool tested = false;
    for (const Instruction& instruction : next.instructions) {
      const auto isResult = [](const Operand& one) {
        return one.is(Operand::Kind::Register) && one.base == Rax;
      };
      if (!tested && (instruction.changed & only(Rax)) != 0) return kNoBlock;
      if (!instruction.changesFlags) continue;
      const bool both = isResult(instruction.destination) && isResult(instruction.source);
      const bool either = isResult(instruction.destination) || isResult(instruction.source);
      if (tested || instruction.kind != Kind::Compare ||
          !(trialOf(trial) == Trial::EqualOnSuccess ? either : both))
        return kNoBlock;
      tested = true;
    }
    const Instruction& branch = next.instructions.back();
    if (!tested || !branch.branchesOnZero) return kNoBlock;
    const bool jumpsOnFailure = *branch.branchesOnZero == (trialOf(trial) == Trial::TrueOnSuccess);
    return next.successors[jumpsOnFailure ? 0 : 1];
  }

  [[nodiscard]] std::vector<std::size_t> successorsOf(std::size_t block) const {
    const std::vector<std::size_t>& all = function_.blocks[block].successors;
    if (function_.effects[block].call && !all.empty()) return {all.front()};
    // Its other edge may still lead back into the loop, which `findSpinCounter` rules out.
    for (std::size_t trial = 0; trial < function_.blocks.size(); ++trial) {
      if (trialOf(trial) > Trial::Load && function_.blocks[trial].successors.front() == block &&
          afterFailure(trial) != kNoBlock) {
        return {afterFailure(trial)};
      }
    }
    return all;
  }

  const FunctionFlow& function_;
  const KnownCalls& known_;
};

}  // namespace

std::optional<Place> findSpinCounter(const FunctionFlow& function, const std::vector<Range>& exposed,
                                     const KnownCalls& known, std::size_t block) {
  const FailedPaths paths(function, known);
  if (paths.trialOf(block) == Trial::None) return std::nullopt;
  BlockSet loop = paths.reach(block);
  if (!loop.contains(block) || loop.size() > kLargestLoop) return std::nullopt;
  std::erase_if(loop, [&](std::size_t other) { return !paths.reach(other).contains(block); });

  std::vector<std::size_t> exits;
  std::vector<std::size_t> beyond;
  for (const std::size_t other : loop) {
    const auto isInside = [&](std::size_t next) { return loop.contains(next); };
    const Block& code = function.blocks[other];
    if (code.instructions.back().kind != Kind::Branch || std::ranges::all_of(code.successors, isInside))
      continue;
    exits.push_back(other);
    std::ranges::remove_copy_if(code.successors, std::back_inserter(beyond), isInside);
  }
  const auto leavesOnSuccess = [&](std::size_t other) {
    return paths.trialOf(other) <= Trial::Load ||
           std::ranges::count(exits, function.blocks[other].successors.front()) != 0;
  };
  if (exits.size() < 2 || !std::ranges::all_of(loop, leavesOnSuccess)) return std::nullopt;

  const auto isOnEveryTurn = [&](std::size_t other) { return !paths.reach(block, other).contains(block); };
  for (const std::size_t exit : exits) {
    if (!isOnEveryTurn(exit)) continue;
    const BlockSet rest = paths.reach(exit, block);
    const bool givesUpEarly =
        std::ranges::any_of(exits, [&](std::size_t other) { return other != exit && rest.contains(other); });
    const ValueFlow values(function, exposed, exit);
    const std::size_t afterTrial = function.blocks[block].successors.front();
    const auto isFit = [&](std::size_t other) {
      const bool isTrial = paths.trialOf(other) != Trial::None;
      // A path that does something and comes back must start the count again.
      const auto keepsCount = [&](std::size_t next) {
        return (values.ofWrites(function, other, next) & kGivesUp) != 0;
      };
      // If it gives up before it has looked at the result, the last trial may be the only one to succeed.
      const auto usesLastResult = [&](std::size_t next) {
        return givesUpEarly && !loop.contains(next) && values.ofWrites(function, other, next) != 0;
      };
      const Fate kept = values.ofKeptWrites(function, other, afterTrial);
      return (kept == 0 || (kept == kGivesUp && isOnEveryTurn(other))) &&
             std::ranges::none_of(function.blocks[exit].successors, usesLastResult) &&
             std::ranges::none_of(beyond, keepsCount) &&
             (!isTrial || (values.ofResult(function, other) & kGivesUp) == 0);
    };
    if (!std::ranges::all_of(loop, isFit)) continue;
    if (const auto counter = values.findWritten(function, {loop.begin(), loop.end()}, afterTrial))
      return counter;
  }
  return std::nullopt;
}

}  // namespace heddle::dead_values
