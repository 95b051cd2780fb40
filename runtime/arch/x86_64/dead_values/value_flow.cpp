#include "runtime/arch/x86_64/dead_values/value_flow.hpp"

#include <bit>
#include <set>
#include <utility>

namespace heddle::dead_values {
namespace {

constexpr std::size_t kFlags = 2 * kRegisters;
constexpr std::size_t kFirstCell = kFlags + 1;

}  // namespace

ValueFlow::ValueFlow(const FunctionFlow& function) : atCall_(function.blocks.size()) {
  findCells(function);
  solve(function);
}

// Each detour is harmless until something that it writes proves to matter, which may make more matter.
ValueFlow::ValueFlow(const FunctionFlow& function, std::vector<Range> exposed,
                     std::optional<std::size_t> givingUp)
    : atCall_(function.blocks.size()), ignoresDelays_(true), exposed_(std::move(exposed)) {
  findCells(function);
  std::vector<Detour> detours = findDetours(function);
  std::vector<Fates> atStart;
  const auto matters = [&](const Detour& detour) {
    return std::ranges::any_of(detour.blocks, [&](std::size_t block) {
      return ofWrites(function, block, atStart[detour.join]) != 0;
    });
  };
  do {
    decisions_.assign(function.blocks.size(), kUsed);
    for (const Detour& detour : detours) decisions_[detour.start] = 0;
    if (givingUp) decisions_[*givingUp] = kGivesUp;
    atStart = solve(function);
  } while (std::erase_if(detours, matters) != 0);
  if (givingUp) atStart_ = std::move(atStart);
}

std::vector<ValueFlow::Fates> ValueFlow::solve(const FunctionFlow& function) {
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
  return atStart;
}

Fate ValueFlow::ofRegister(std::size_t block, Register index) const {
  return atCall_[block][2 * index] | atCall_[block][2 * index + 1];
}

Fate ValueFlow::ofByte(std::size_t block, Offset offset) const {
  const auto above = std::upper_bound(cellBounds_.begin(), cellBounds_.end(), offset) - cellBounds_.begin();
  return above == 0 ? 0 : atCall_[block][kFirstCell + above - 1];
}

Fate ValueFlow::ofWrites(const FunctionFlow& function, std::size_t block, Fates& fates) const {
  const std::vector<Instruction>& instructions = function.blocks[block].instructions;
  Fate fate = 0;
  for (std::size_t index = 0; index < instructions.size(); ++index)
    fate |= fateOfOutputs(instructions[index], function.effects[block].effects[index], fates);
  return fate;
}

ValueFlow::Fates ValueFlow::keptAt(std::size_t block) const {
  Fates fates = atStart_[block];
  for (const Register index : kScratchRegisters) fates[2 * index] = fates[2 * index + 1] = 0;
  return fates;
}

Fate ValueFlow::ofWrites(const FunctionFlow& function, std::size_t block, std::size_t at) const {
  Fates fates = atStart_[at];
  return ofWrites(function, block, fates);
}

Fate ValueFlow::ofKeptWrites(const FunctionFlow& function, std::size_t block, std::size_t at) const {
  Fates fates = keptAt(at);
  return ofWrites(function, block, fates);
}

std::optional<Place> ValueFlow::findWritten(const FunctionFlow& function,
                                            const std::vector<std::size_t>& blocks, std::size_t at) const {
  std::vector<Place> places;
  for (const Register index : kSavedRegisters) places.push_back({whole(index)});
  for (std::size_t cell = 1; cell < cellBounds_.size(); ++cell)
    places.push_back({0, {cellBounds_[cell - 1], cellBounds_[cell]}});
  Fates kept = keptAt(at);
  for (const Place& place : places) {
    Fate fate = 0;
    forEach(place, kept, [&fate](Fate one) { fate |= one; });
    if (fate != kGivesUp) continue;
    Fates alone(kept.size());
    mark(place, kGivesUp, alone);
    if (std::ranges::any_of(blocks, [&](std::size_t block) { return ofWrites(function, block, alone) != 0; }))
      return place;
  }
  return std::nullopt;
}

Fate ValueFlow::ofResult(const FunctionFlow& function, std::size_t block) const {
  Fates fates = atStart_[function.blocks[block].successors.front()];
  return fateOfOutputs(function.blocks[block].instructions.back(), function.effects[block].effects.back(),
                       fates);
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
  std::size_t left = effects.effects.size();
  const auto undoLast = [&] {
    const Effect& effect = effects.effects[--left];
    if (!ignoresDelays_) return undo(effect, function.frame, fates);
    undoUnlessInert(function.blocks[block].instructions[left], effect, decisions_[block], fates);
  };
  if (effects.call) {
    Fate& operands = operandsAfterCall_[block] = 0;
    for (const Range& bytes : effects.effects.back().read)
      forEach({0, bytes}, fates, [&operands](Fate one) { operands |= one; });
    undoLast();
    for (std::size_t number = 0; number < kSavedRegisters.size(); ++number) {
      mark(effects.call->saved[number], 1U << number, fates);
    }
    if (effects.call->mayHaveStackArguments) {
      for (const Range& bytes : function.frame.arguments) mark({0, bytes}, kUsed, fates);
    }
    atCall_[block] = fates;
  }
  while (left != 0) undoLast();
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

Fate ValueFlow::fateOfOutputs(const Instruction& instruction, const Effect& effect, Fates& fates) const {
  const auto isExposed = [&](const Range& bytes) {
    return !bytes.empty() &&
           std::ranges::any_of(exposed_, [&](const Range& one) { return one.overlaps(bytes); });
  };
  Fate fate = isExposed(effect.checked) ? kUsed : 0;
  const auto add = [&](const Place& place) {
    forEach(place, fates, [&fate](Fate one) { fate |= one; });
    if (isExposed(place.bytes)) fate |= kUsed;
  };
  add(effect.overwritten);
  if (instruction.kind != Instruction::Kind::Move) add({partsOf(instruction.changed)});
  if (effect.mayWriteWhatItReads) {
    for (const Range& bytes : effect.read) add({0, bytes});
  }
  return instruction.changesFlags ? fate | fates[kFlags] : fate;
}

void ValueFlow::undoUnlessInert(const Instruction& instruction, const Effect& effect, Fate ofDecision,
                                Fates& fates) const {
  const Fate ofOutputs = fateOfOutputs(instruction, effect, fates);
  Fate ofInputs = instruction.kind == Instruction::Kind::Branch ? ofDecision : ofOutputs;
  if (!isInert(instruction, effect)) ofInputs = kUsed;
  forEach(effect.overwritten, fates, [](Fate& one) { one = 0; });
  if (instruction.overwritesFlags || instruction.kind == Instruction::Kind::Call) fates[kFlags] = 0;
  mark(effect.copied, ofOutputs, fates);
  mark({effect.used}, ofInputs, fates);
  for (const Range& bytes : effect.read) mark({0, bytes}, ofInputs, fates);
  if (instruction.testsFlags) fates[kFlags] |= ofInputs;
}

}  // namespace heddle::dead_values
