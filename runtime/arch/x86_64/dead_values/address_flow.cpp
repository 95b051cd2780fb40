#include "runtime/arch/x86_64/dead_values/address_flow.hpp"

#include <numeric>
#include <set>
#include <utility>

#include "runtime/arch/x86_64/dead_values/detours.hpp"
#include "runtime/arch/x86_64/dead_values/interpreter.hpp"

namespace heddle::dead_values {
namespace {

constexpr std::size_t kLargestFunction = 20'000;
constexpr int kDeepestCallee = 8;

/// Finds each block's entry state, and then runs the blocks once more to record what they do.
std::vector<BlockEffects> solve(AddressFlow& flow, const std::vector<Block>& blocks, int depth,
                                RegisterSet origins, Findings& findings) {
  Findings provisional;
  Interpreter draft(flow, depth, origins, provisional);
  std::vector<std::optional<State>> entries(blocks.size());
  entries[0] = State::onEntry();
  for (std::set<std::size_t> pending{0}; !pending.empty();) {
    const std::size_t number = pending.extract(pending.begin()).value();
    State state = *entries[number];
    draft.run(blocks[number], state, false);
    for (const std::size_t next : blocks[number].successors) {
      if (!entries[next]) {
        entries[next] = state;
      } else if (!entries[next]->absorb(state)) {
        continue;
      }
      pending.insert(next);
    }
  }

  Interpreter final(flow, depth, origins, findings);
  std::vector<BlockEffects> effects;
  effects.reserve(blocks.size());
  for (std::size_t number = 0; number < blocks.size(); ++number) {
    effects.push_back(final.run(blocks[number], *entries[number], true));
  }
  return effects;
}

}  // namespace

std::optional<FunctionFlow> AddressFlow::analyse(Address entry) {
  FunctionFlow function{findBlocks(entry, known_, kLargestFunction)};
  if (function.blocks.empty()) return std::nullopt;
  Findings findings;
  function.effects = solve(*this, function.blocks, kDeepestCallee, only(Rsp), findings);
  if (findings.failed) return std::nullopt;
  function.frame = std::move(findings.frame);
  return function;
}

// A summary that did not run out of depth holds at any depth that is enough for it.
const Summary* AddressFlow::summarise(Address entry, int depth) {
  if (depth == 0) return lowestDepth_ = 0, nullptr;
  const auto whole = wholeSummaries_.find(entry);
  Summarised* found =
      whole != wholeSummaries_.end() && whole->second->height < depth ? whole->second : nullptr;
  if (found == nullptr) {
    const auto [place, isNew] = summaries_.try_emplace({entry, depth});
    found = &place->second;
    if (isNew) {
      const int outer = std::exchange(lowestDepth_, depth);
      found->summary = examine(entry, depth);
      found->height = depth - std::exchange(lowestDepth_, outer);
      if (found->height < depth && !callees_) wholeSummaries_.emplace(entry, found);
    }
  }
  lowestDepth_ = std::min(lowestDepth_, depth - found->height);
  return found->summary ? &*found->summary : nullptr;
}

std::optional<Summary> AddressFlow::examine(Address entry, int depth) {
  const bool delays = callees_ && callees_->describe({.target = entry}, depth).mayOnlyDelay;
  const std::vector<Block>& blocks =
      blocksOfCallee(entry, known_, delays ? Exceptions::Ignored : Exceptions::Followed);
  if (blocks.empty()) return std::nullopt;
  RegisterSet origins = only(Rsp);
  for (const Register index : kArgumentRegisters) origins |= only(index);
  Findings findings;
  const std::vector<BlockEffects> effects = solve(*this, blocks, depth - 1, origins, findings);
  if (callees_ && findings.summary.reach != Reach::Anywhere) {
    std::vector<std::size_t> all(blocks.size());
    std::iota(all.begin(), all.end(), 0);
    if (!loopsEnd(blocks, effects, all)) findings.summary.reach = Reach::Anywhere;
  }
  // Any slot may be part of an object that escaped.
  if (findings.frame.hasEscapes()) findings.summary.escaped |= findings.storedOrigins;
  return findings.failed ? std::nullopt : std::optional(findings.summary);
}

}  // namespace heddle::dead_values
