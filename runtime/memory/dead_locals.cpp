#include "runtime/memory/dead_locals.hpp"

#include "runtime/machine/checkpoints.hpp"
#include "runtime/machine/fiber.hpp"
#include "runtime/machine/modules.hpp"
#include "runtime/machine/notices.hpp"
#include "runtime/memory/access_records.hpp"
#include "runtime/toolchain/audit/audit.hpp"

namespace heddle {
namespace {

constexpr std::size_t kBytesPerDeadWord = DeadBytes::kBytesPerWord;
/// A compiler may call `memcpy` or `memset` for an unnamed copy of anything larger.
constexpr std::size_t kLargestInlineCopy = 128;

// A word is journaled once between two checkpoints, however often a loop's local comes and goes.
void markDeadBytes(ShadowPage& page, Range part, bool dead) {
  DeadBytes& bytes = *page.deadBytes;
  if (std::exchange(bytes.era, checkpointEra) != checkpointEra) bytes.journaled = 0;
  for (std::uintptr_t at = part.begin, end = 0; at < part.end; at = end) {
    end = std::min(part.end, alignUp(at + 1, kBytesPerDeadWord));
    const std::uint64_t bits = ~std::uint64_t{0} >> (kBytesPerDeadWord - (end - at))
                                                        << at % kBytesPerDeadWord;
    const std::size_t index = at % kPageBytes / kBytesPerDeadWord;
    std::uint64_t& word = bytes.words[index];
    if ((word & bits) == (dead ? bits : 0)) continue;
    if ((bytes.journaled >> index & 1) == 0) setJournaled(&word, word);
    bytes.journaled |= std::uint64_t{1} << index;
    word = dead ? word | bits : word & ~bits;
  }
}

/// The hooks' frames, below the innermost of the test's, hold nothing that the test may use.
bool isInOwnFrameWithoutHooks(std::uintptr_t address) {
  const Backtrace stack = captureStack();
  const OutsideTest outside;
  const auto frame = std::ranges::find_if(stack, [&](const Frame& each) { return address < each.cfa; });
  return frame == stack.end() || !isInstrumented(frame->pc);
}

bool isInFrameWithoutHooks(Thread& owner, std::uintptr_t address) {
  const Backtrace stack = stackOfOther(owner);
  const OutsideTest outside;
  const auto frame = std::ranges::find_if(stack, [&](const Frame& each) { return address < each.cfa; });
  if (frame == stack.end()) return true;
  if (address < frame->stackPointer || modules.isLibrary(frame->pc)) return false;
  return !isInstrumented(frame->pc);
}

}  // namespace

void markAsDead(Range local) {
  forEachPage(local, [](ShadowPage& page, Range part) {
    if (page.owner != running) return;
    if (page.deadBytes == nullptr) {
      const OutsideTest outside;
      page.deadBytes = new DeadBytes;
    }
    markDeadBytes(page, part, true);
  });
}

void noteScopeBegin(Range local) {
  if (inRule()) return;
  forEachPage(local, [](ShadowPage& page, Range part) {
    if (page.deadBytes != nullptr) markDeadBytes(page, part, false);
  });
}

void checkOwnDeadLocals(ShadowPage& page, Range part, const MemoryAccess& access, bool atomic) {
  const bool isLibrarys = modules.isLibrary(access.pc);
  if (isLibrarys || access.size > kLargestInlineCopy) {
    if (!isLibrarys)
      noteCaveat(
          "{line} copies or fills a large object where a local has ended, which is taken for a new one");
    return access.writes ? markDeadBytes(page, part, false) : void();
  }
  if (isInOwnFrameWithoutHooks(part.begin)) return markDeadBytes(page, part, false);
  Fault fault{.kind = ViolationKind::UseAfterFree,
              .message = std::string(atomic ? "atomic " : "") + (access.writes ? "write" : "read") +
                         " of a local after its scope has ended"};
  for (std::uint32_t index = page.plainList(page.cell(part.begin)); index != 0 && fault.remarks.empty();
       index = accessRecords[index].next) {
    const AccessRecord& end = accessRecords[index];
    if (end.boundary == Boundary::ScopeEnd && (end.bytes >> part.begin % 8 & 1) != 0)
      fault.remarks.push_back({"{thread} has left this scope", stackOf(end), end.thread, end.epoch});
  }
  fail(std::move(fault));
}

void checkDeadLocals(ShadowPage& page, Range part, const MemoryAccess& access, bool atomic) {
  forEachWord(part.begin, part.size(), [&](std::uintptr_t word, std::uint8_t bytes) {
    bytes &= page.deadBytes->words[word % kPageBytes / kBytesPerDeadWord] >> word % kBytesPerDeadWord;
    if (bytes == 0) return;
    const AccessRecord* end = nullptr;  // There is none from before the first thread, or late in a long step.
    for (std::uint32_t index = page.plainList(page.cell(word)); index != 0;
         index = accessRecords[index].next) {
      const AccessRecord& record = accessRecords[index];
      if (record.boundary == Boundary::ScopeEnd && (record.bytes & bytes) != 0 && end == nullptr)
        end = &record;
    }
    if (end != nullptr && isConcurrent(*end, running->id)) return;
    if (!isInFrameWithoutHooks(*page.owner, word)) reportUseAfterScope(access, atomic, end);
    markDeadBytes(page, {word, word + 8}, false);
  });
}

}  // namespace heddle
