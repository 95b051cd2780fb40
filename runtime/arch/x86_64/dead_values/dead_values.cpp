#include "runtime/arch/x86_64/dead_values/dead_values.hpp"

#include <bit>
#include <numeric>
#include <unordered_map>

#include "runtime/arch/x86_64/dead_values/bounded_spins.hpp"
#include "runtime/arch/x86_64/dead_values/exposure.hpp"
#include "runtime/arch/x86_64/dead_values/results.hpp"
#include "runtime/arch/x86_64/dead_values/sections.hpp"
#include "runtime/arch/x86_64/dead_values/value_flow.hpp"
#include "runtime/elf/unwind_tables.hpp"

namespace heddle {
namespace {

using namespace dead_values;

constexpr Offset kWord = 8;
constexpr Offset kLargestFrame = 1 << 20;
constexpr std::uint64_t kEveryByte = 0x0101010101010101;

struct Function {
  Function(Address start, FunctionFlow analysed) : entry(start), flow(std::move(analysed)), values(flow) {}
  Function(Address start, FunctionFlow analysed, const std::vector<dead_values::Range>& reachable)
      : entry(start), flow(std::move(analysed)), values(flow, reachable), exposed(reachable) {}

  Address entry;
  FunctionFlow flow;
  ValueFlow values;
  std::optional<std::vector<dead_values::Range>>
      exposed;  ///< Found on demand, since that reads debugging information.
};

/// One call in a function, by its return address.
struct Site {
  Function* function = nullptr;  ///< Null if nothing is known: all in this frame and above it is live.
  std::size_t block = 0;
  bool framePointerGivesCfa = false;
  Offset cfaDistance = 0;        ///< From the frame pointer, or else from the stack pointer.
  Offset savedFramePointer = 0;  ///< 0 if the register still has the caller's value.
  std::array<Fate, kSavedRegisters.size()> registers{};
  /// The fates of each word's bytes, from the CFA downwards, once asked for.
  std::vector<std::optional<std::uint64_t>> words;
  std::array<std::optional<ResultUse>, whole(Rax) + 1>
      results;                                      ///< By the parts that hold it, once asked for.
  std::optional<std::optional<Place>> spinCounter;  ///< Once asked for.
};

/// A frame of the suspended thread.
struct Cursor {
  Site* site = nullptr;  ///< Null past the last frame that is understood.
  Address cfa = 0;
  Address framePointer = 0;
};

using Chain = std::vector<Address>;
struct ChainHash {
  std::size_t operator()(const Chain& chain) const {
    return std::accumulate(chain.begin(), chain.end(), Address{0},
                           [](Address hash, Address part) { return hash * 8191 + part; });
  }
};

}  // namespace

struct DeadValues::Implementation {
  explicit Implementation(Delays delays)
      : addresses(delays != Delays::Counted, delays == Delays::IgnoredWithReads) {}

  AddressFlow addresses;
  Exposure exposure;
  std::optional<Sections> sections;
  std::unordered_map<Address, std::optional<Function>> functions;
  std::unordered_map<Address, Site> sites;
  std::array<std::pair<Address, Site*>, 512> recent{};
  /// By the size of the stack, and the site and the place of each frame.
  std::unordered_map<Chain, std::vector<std::uint64_t>, ChainHash> masks;
  Chain chain;

  Function* functionOf(Address returnAddress) {
    const auto extent = code::functionAt(returnAddress - 1);
    if (!extent) return nullptr;
    const auto [place, isNew] = functions.try_emplace(extent->begin);
    if (auto flow = isNew ? addresses.analyse(extent->begin) : std::nullopt) {
      if (addresses.callees() == nullptr) {
        place->second.emplace(extent->begin, std::move(*flow));
      } else {
        const std::vector<dead_values::Range> exposed = exposure.exposedBytes(extent->begin, flow->frame);
        place->second.emplace(extent->begin, std::move(*flow), exposed);
      }
    }
    return place->second ? &*place->second : nullptr;
  }

  Site describe(Address returnAddress) {
    Function* function = functionOf(returnAddress);
    for (std::size_t block = 0; function != nullptr && block < function->flow.blocks.size(); ++block) {
      const auto& call = function->flow.effects[block].call;
      if (!call || function->flow.blocks[block].end != returnAddress) continue;
      // Unwinding moves the stack pointer past pushed arguments, unseen, so the frame pointer comes first.
      Site site{function, block, call->framePointer.isFrameAddress()};
      const Value& base = site.framePointerGivesCfa ? call->framePointer : call->stackPointer;
      if (!base.isFrameAddress()) break;
      site.cfaDistance = -base.low;
      const Place& framePointer = call->saved[static_cast<int>(SavedRegister::Rbp)];
      site.savedFramePointer = framePointer.parts != 0 ? 0 : framePointer.bytes.begin;
      for (std::size_t number = 0; number < kSavedRegisters.size(); ++number) {
        site.registers[number] = function->values.ofRegister(block, kSavedRegisters[number]);
      }
      return site;
    }
    return {};
  }

  Site& siteOf(Address returnAddress) {
    auto& [key, site] = recent[returnAddress % recent.size()];
    if (key != returnAddress || site == nullptr) {
      auto found = sites.find(returnAddress);
      if (found == sites.end()) found = sites.emplace(returnAddress, describe(returnAddress)).first;
      key = returnAddress;
      site = &found->second;
    }
    return *site;
  }

  /// The frame whose stack pointer is `bottom`, with the address that its call returns to just below.
  Cursor frameAt(Address bottom, Address framePointer, Address stackTop) {
    Site& site = siteOf(code::readAt<Address>(bottom - kWord));
    const Address cfa = (site.framePointerGivesCfa ? framePointer : bottom) + site.cfaDistance;
    if (site.function == nullptr || cfa <= bottom || cfa > stackTop) return {};
    return {&site, cfa, framePointer};
  }

  Cursor innermost(const CallState& call, Address stackTop) {
    return frameAt(call.stackPointer + kWord, call.registers[static_cast<int>(SavedRegister::Rbp)], stackTop);
  }

  Cursor callerOf(const Cursor& frame, Address stackTop) {
    const Offset saved = frame.site->savedFramePointer;
    return frameAt(frame.cfa, saved != 0 ? code::readAt<Address>(frame.cfa + saved) : frame.framePointer,
                   stackTop);
  }

  /// Whether a caller of `frame` uses a value that has this fate in it.
  bool reachesUse(Fate fate, Cursor frame, Address stackTop) {
    while (fate != 0 && (fate & kUsed) == 0) {
      frame = callerOf(frame, stackTop);
      if (frame.site == nullptr) return true;
      Fate inCaller = 0;
      for (unsigned bits = fate; bits != 0; bits &= bits - 1)
        inCaller |= frame.site->registers[std::countr_zero(bits)];
      fate = inCaller;
    }
    return fate != 0;
  }

  Fate fateOfByte(const Site& site, Offset offset) {
    Function& function = *site.function;
    const Fate fate = offset >= -kWord ? kUsed : function.values.ofByte(site.block, offset);
    if ((fate & kUsed) != 0 || offset >= function.flow.frame.localsEnd) return fate;
    return isExposed(function, {offset, offset + 1}) ? kUsed : fate;
  }

  bool isExposed(Function& function, const dead_values::Range& bytes) {
    if (!function.exposed) function.exposed = exposure.exposedBytes(function.entry, function.flow.frame);
    return std::ranges::any_of(*function.exposed,
                               [&](const dead_values::Range& exposed) { return exposed.overlaps(bytes); });
  }

  std::uint64_t fatesOfWord(Site& site, Offset offset) {
    if (offset < -kLargestFrame || offset % kWord != 0) return kUsed * kEveryByte;
    const auto index = static_cast<std::size_t>(-offset / kWord);
    if (index >= site.words.size()) site.words.resize(index + 1);
    std::optional<std::uint64_t>& fates = site.words[index];
    if (!fates) {
      fates = 0;
      for (int byte = 0; byte < kWord; ++byte)
        *fates |= std::uint64_t{fateOfByte(site, offset + byte)} << 8 * byte;
    }
    return *fates;
  }
};

DeadValues::DeadValues(Delays delays) : delays_(delays) {}
DeadValues::~DeadValues() = default;

DeadValues::Implementation& DeadValues::implementation() {
  if (!implementation_) implementation_ = std::make_unique<Implementation>(delays_);
  return *implementation_;
}

bool DeadValues::isDead(const CallState& call, std::uintptr_t stackTop, SavedRegister candidate) {
  Implementation& self = implementation();
  const Cursor frame = self.innermost(call, stackTop);
  return frame.site != nullptr &&
         !self.reachesUse(frame.site->registers[static_cast<int>(candidate)], frame, stackTop);
}

std::span<const std::uint64_t> DeadValues::liveMasks(const CallState& call, std::uintptr_t stackTop) {
  Implementation& self = implementation();
  self.chain.assign(1, stackTop - call.stackPointer);
  for (Cursor frame = self.innermost(call, stackTop); frame.site != nullptr;
       frame = self.callerOf(frame, stackTop)) {
    self.chain.push_back(reinterpret_cast<Address>(frame.site));
    self.chain.push_back(stackTop - frame.cfa);
  }
  std::vector<std::uint64_t>& masks = self.masks[self.chain];
  if (!masks.empty()) return masks;
  for (std::size_t number = 0; number < kSavedRegisters.size(); ++number)
    masks.push_back(isDead(call, stackTop, static_cast<SavedRegister>(number)) ? 0 : ~std::uint64_t{0});
  for (Address word = call.stackPointer; word < stackTop; word += kWord) {
    const std::uint8_t dead = deadBytes(call, stackTop, word);
    std::uint64_t& mask = masks.emplace_back();
    for (int byte = 0; byte < kWord; ++byte)
      mask |= (dead >> byte & 1) != 0 ? 0 : std::uint64_t{0xff} << 8 * byte;
  }
  return masks;
}

bool DeadValues::isResultDead(const CallState& call, std::uintptr_t stackTop, bool mayCompareWithOne) {
  Implementation& self = implementation();
  Parts parts = whole(Rax);
  for (Cursor frame = self.innermost(call, stackTop); frame.site != nullptr;
       frame = self.callerOf(frame, stackTop)) {
    Site& site = *frame.site;
    std::optional<ResultUse>& use = site.results[parts];
    if (!use) use = useOfResult(site.function->flow, site.block, parts);
    if (use->isUsedOtherwise || (use->isComparedWithOne && !mayCompareWithOne)) return false;
    parts = use->returned;
    if (parts == 0) return true;
  }
  return false;
}

bool DeadValues::isSectionInSight(const CallState& call, std::uintptr_t stackTop,
                                  bool (*hasHooks)(std::uintptr_t)) {
  Implementation& self = implementation();
  if (!self.sections) self.sections.emplace(self.addresses.known(), hasHooks);
  for (Cursor frame = self.innermost(call, stackTop); frame.site != nullptr;
       frame = self.callerOf(frame, stackTop)) {
    const Function& function = *frame.site->function;
    const Sections::End end =
        self.sections->endOf(function.entry, function.flow.blocks[frame.site->block].end);
    if (end != Sections::End::Returns) return end == Sections::End::Unlocks;
  }
  return false;
}

bool DeadValues::isFailureValueDead(const CallState& call, std::uintptr_t stackTop, std::uintptr_t expected) {
  Implementation& self = implementation();
  const Cursor frame = self.innermost(call, stackTop);
  if (frame.site == nullptr) return false;
  Function& function = *frame.site->function;
  const std::size_t block = frame.site->block;
  const KnownCall* hook = self.addresses.known().find(function.flow.blocks[block].instructions.back().target);
  if (hook == nullptr || hook->trial != Trial::TrueOnSuccess) return false;
  const auto offset = static_cast<Offset>(expected - frame.cfa);
  const dead_values::Range bytes{offset, offset + hook->size};
  const auto holdsBytes = [&](const dead_values::Range& read) {
    return read.begin <= bytes.begin && bytes.end <= read.end;
  };
  return bytes.end <= function.flow.frame.localsEnd &&
         std::ranges::any_of(function.flow.effects[block].effects.back().read, holdsBytes) &&
         !self.reachesUse(function.values.ofOperandsAfter(block), frame, stackTop) &&
         !self.isExposed(function, bytes);
}

const void* DeadValues::spinCounter(const CallState& call, std::uintptr_t stackTop) {
  Implementation& self = implementation();
  const Cursor frame = self.innermost(call, stackTop);
  if (frame.site == nullptr) return nullptr;
  const Function& function = *frame.site->function;
  auto& counter = frame.site->spinCounter;
  if (!counter)
    counter = findSpinCounter(function.flow, *function.exposed, self.addresses.known(), frame.site->block);
  if (!*counter) return nullptr;
  for (std::size_t number = 0; number < kSavedRegisters.size(); ++number) {
    if ((*counter)->parts == whole(kSavedRegisters[number])) return &call.registers[number];
  }
  return reinterpret_cast<const void*>(frame.cfa + (*counter)->bytes.begin);
}

std::uint8_t DeadValues::deadBytes(const CallState& call, std::uintptr_t stackTop, std::uintptr_t word) {
  if (word <= call.stackPointer) return 0;
  Implementation& self = implementation();
  Cursor frame = self.innermost(call, stackTop);
  while (frame.site != nullptr && word >= frame.cfa) frame = self.callerOf(frame, stackTop);
  if (frame.site == nullptr) return 0;

  const std::uint64_t fates = self.fatesOfWord(*frame.site, -static_cast<Offset>(frame.cfa - word));
  const auto isLive = [&](int byte) { return self.reachesUse(fates >> 8 * byte & 0xff, frame, stackTop); };
  if (fates == (fates & 0xff) * kEveryByte) return isLive(0) ? 0 : 0xff;
  std::uint8_t dead = 0;
  for (int byte = 0; byte < kWord; ++byte) dead |= isLive(byte) ? 0 : 1U << byte;
  return dead;
}

}  // namespace heddle
