#include "runtime/liveness/value_flow.hpp"

#include <bit>
#include <set>
#include <utility>

namespace heddle::liveness {
namespace {

constexpr std::size_t kFirstCell = 2 * kRegisters;

}  // namespace

ValueFlow::ValueFlow(const FunctionFlow& function) : atCall_(function.blocks.size()) {
  findCells(function);
  const std::size_t count = function.blocks.size();
  std::vector<std::vector<std::size_t>> predecessors(count);
  std::set<std::size_t, std::greater<>> pending;
  for (std::size_t block = 0; block < count; ++block) {
    for (const std::size_t next : function.blocks[block].successors) predecessors[next].push_back(block);
    pending.insert(block);
  }

  const Fates nothing(kFirstCell + cellBounds_.size());
  std::vector<Fates> atStart(count, nothing);
  while (!pending.empty()) {
    const std::size_t block = pending.extract(pending.begin()).value();
    Fates atEnd = nothing;
    for (const std::size_t next : function.blocks[block].successors) {
      std::transform(atEnd.begin(), atEnd.end(), atStart[next].begin(), atEnd.begin(), std::bit_or<Fate>());
    }
    Fates fates = runBackwards(function, block, std::move(atEnd));
    if (fates == atStart[block]) continue;
    atStart[block] = std::move(fates);
    pending.insert(predecessors[block].begin(), predecessors[block].end());
  }
}

Fate ValueFlow::ofRegister(std::size_t block, Register index) const {
  return atCall_[block][2 * index] | atCall_[block][2 * index + 1];
}

Fate ValueFlow::ofByte(std::size_t block, Offset offset) const {
  const auto above = std::upper_bound(cellBounds_.begin(), cellBounds_.end(), offset) - cellBounds_.begin();
  return above == 0 ? 0 : atCall_[block][kFirstCell + above - 1];
}

void ValueFlow::findCells(const FunctionFlow& function) {
  std::set<Offset> bounds;
  const auto add = [&](const Range& bytes) {
    if (!bytes.empty()) bounds.insert({bytes.begin, bytes.end});
  };
  for (const BlockEffects& block : function.effects) {
    for (const Effect& effect : block.effects) {
      std::for_each(effect.read.begin(), effect.read.end(), add);
      add(effect.overwritten.bytes);
      add(effect.copied.bytes);
    }
  }
  cellBounds_.assign(bounds.begin(), bounds.end());
}

template <class Visit>
void ValueFlow::forEach(const Place& place, Fates& fates, const Visit& visit) const {
  for (Parts parts = place.parts; parts != 0; parts &= parts - 1) visit(fates[std::countr_zero(parts)]);
  if (place.bytes.empty()) return;
  auto bound = std::lower_bound(cellBounds_.begin(), cellBounds_.end(), place.bytes.begin);
  for (; bound != cellBounds_.end() && *bound < place.bytes.end; ++bound) {
    visit(fates[kFirstCell + (bound - cellBounds_.begin())]);
  }
}

void ValueFlow::mark(const Place& place, Fate fate, Fates& fates) const {
  forEach(place, fates, [fate](Fate& one) { one |= fate; });
}

ValueFlow::Fates ValueFlow::runBackwards(const FunctionFlow& function, std::size_t block, Fates fates) {
  const BlockEffects& effects = function.effects[block];
  for (std::size_t number = 0; effects.returns && number < kSavedRegisters.size(); ++number) {
    mark({whole(kSavedRegisters[number])}, 1U << number, fates);
  }
  auto effect = effects.effects.rbegin();
  if (effects.call) {
    undo(*effect++, function.frame, fates);
    for (std::size_t number = 0; number < kSavedRegisters.size(); ++number) {
      mark(effects.call->saved[number], 1U << number, fates);
    }
    if (effects.call->mayHaveStackArguments) {
      for (const Range& bytes : function.frame.arguments) mark({0, bytes}, kUsed, fates);
    }
    atCall_[block] = fates;
  }
  for (; effect != effects.effects.rend(); ++effect) undo(*effect, function.frame, fates);
  return fates;
}

void ValueFlow::undo(const Effect& effect, const FrameUse& frame, Fates& fates) const {
  // A local may belong to an object that has escaped.
  const Range& written = effect.overwritten.bytes;
  Fate fate = frame.hasEscapes() && !written.empty() && written.begin < frame.localsEnd ? kUsed : 0;
  forEach(effect.overwritten, fates, [&fate](Fate& one) { fate |= std::exchange(one, 0); });
  mark(effect.copied, fate, fates);
  mark({effect.used}, kUsed, fates);
  for (const Range& bytes : effect.read) mark({0, bytes}, kUsed, fates);
}

}  // namespace heddle::liveness
