// Finds heap blocks that nothing points into when the program exits.
#include <fmt/format.h>

#include <algorithm>

#include "runtime/machine/contexts.hpp"
#include "runtime/machine/fiber.hpp"
#include "runtime/machine/modules.hpp"
#include "runtime/machine/native.hpp"
#include "runtime/machine/notices.hpp"
#include "runtime/machine/regions.hpp"
#include "runtime/memory/heap.hpp"
#include "runtime/memory/shadow.hpp"
#include "runtime/memory/suppressions.hpp"

namespace heddle {
namespace {

class LeakScan {
 public:
  void begin() {
    blocks_.clear();
    for (const HeapBlock& block : std::span(heapBlocks.begin() + inheritance.blocks, heapBlocks.end())) {
      if (block.freedAt == 0 && block.allocatedAt != kInternalBlock) blocks_.push_back({&block, false});
    }
    std::ranges::sort(blocks_, {}, [](const Candidate& candidate) { return candidate.block->range.begin; });
    unreached_ = blocks_.size();
  }

  void scan(Range root) {
    for (queue_.assign(1, root); !queue_.empty() && unreached_ != 0;) {
      const Range range = queue_.back();
      queue_.pop_back();
      for (std::uintptr_t word = alignUp(range.begin, 8); word + 8 <= range.end; word += 8)
        reach(wordAt(word));
    }
  }

  [[nodiscard]] std::size_t unreached() const { return unreached_; }

  /// As in LeakSanitizer, a suppressed block also excuses those that it leads to.
  void reachSuppressed() {
    for (Candidate& candidate : blocks_) {
      if (candidate.reached || !isLeakSuppressed(candidate.block->allocatedAt)) continue;
      candidate.reached = true;
      --unreached_;
      scan(candidate.block->range);
    }
  }

  /// The unreachable blocks that no other such block points into, or else the first of a cycle.
  std::vector<const HeapBlock*> culprits() {
    if (unreached_ == 0) return {};
    std::erase_if(blocks_, [](const Candidate& candidate) { return candidate.reached; });
    for (const Candidate& candidate : blocks_) {
      for (std::uintptr_t word = candidate.block->range.begin; word + 8 <= candidate.block->range.end;
           word += 8) {
        reach(wordAt(word));
      }
    }
    std::vector<const HeapBlock*> heads;
    for (const Candidate& candidate : blocks_) {
      if (!candidate.reached) heads.push_back(candidate.block);
    }
    return heads.empty() ? std::vector{blocks_.front().block} : heads;
  }

 private:
  struct Candidate {
    const HeapBlock* block;
    bool reached;
  };

  void reach(std::uintptr_t pointer) {
    pointer &= (std::uintptr_t{1} << 48) - 1;  // Lock-free code keeps tags in the high bits.
    if (!kArena.contains(pointer)) return;
    auto found = std::ranges::upper_bound(
        blocks_, pointer, {}, [](const Candidate& candidate) { return candidate.block->range.begin; });
    if (found == blocks_.begin() || (--found)->reached) return;
    if (pointer > found->block->range.end) return;  // An empty array at a block's end lies just past it.
    found->reached = true;
    --unreached_;
    queue_.push_back(found->block->range);
  }

  std::vector<Candidate> blocks_;
  std::vector<Range> queue_;
  std::size_t unreached_ = 0;
};

Range rangeOf(const auto& object) { return {addressOf(&object), addressOf(&object + 1)}; }

/// A hook's frames lie where those of calls that have returned did. Its arguments stand for them, if the
/// frames lead up to the call that saved those.
void scanWaitingStack(LeakScan& leaks, const Thread& thread) {
  const std::uintptr_t call = thread.call.stackPointer;
  if (thread.hook.masks == nullptr || !Range{addressOf(thread.context), thread.stack.end}.contains(call) ||
      wordAt(call) != thread.hook.returnAddress)
    return leaks.scan({addressOf(thread.context), thread.stack.end});
  auto arguments = thread.hook.arguments;
  for (std::size_t index = 0; index < arguments.size(); ++index)
    arguments[index] &= (*thread.hook.masks)[index];
  leaks.scan(rangeOf(arguments));
  leaks.scan(rangeOf(thread.call.registers));
  leaks.scan({call, thread.stack.end});
}

void scanStacks(LeakScan& leaks, bool ownStack) {
  for (const Thread* thread : std::span(machine.threads.data(), machine.program.threads)) {
    if (thread->status != Status::Ready) continue;
    if (thread != running) {
      scanWaitingStack(leaks, *thread);
    } else if (ownStack) {
      leaks.scan(rangeOf(thread->call.registers));
      leaks.scan({thread->call.stackPointer, thread->stack.end});
    }
  }
  for (const Context& context : contexts) {
    if (!context.isSuspended() ||
        (context.givenTop != 0 && shadowPage(context.givenTop - 1).isFreed(context.givenTop - 1)))
      continue;
    leaks.scan(rangeOf(context.call.registers));
    leaks.scan(context.liveStack());
  }
}

/// One fault for each place of allocation.
bool noteLeaks(const std::vector<const HeapBlock*>& blocks) {
  std::vector<Backtrace> noted;
  for (const HeapBlock* block : blocks) {
    const Backtrace stack = loadTrace(block->allocatedAt);
    const auto isSame = [&](const Backtrace& other) {
      return std::ranges::equal(stack, other, {}, &Frame::pc, &Frame::pc);
    };
    if (std::ranges::any_of(noted, isSame)) continue;
    noted.push_back(stack);
    noteFault(
        {.kind = ViolationKind::Leak,
         .message = fmt::format("the {} bytes allocated here are unreachable at exit", block->range.size()),
         .stack = stack,
         .address = block->range.begin});
  }
  return !noted.empty();
}

}  // namespace

void checkForLeaks(bool ownStack) {
  if (machine.program.liveBlocks == 0 || machine.options.settings.ignoresLeaks) return;
  static LeakScan leaks;
  leaks.begin();
  for (const Range& data : modules.data) leaks.scan(data);
  for (const HeapBlock& block : heapBlocks) {
    const bool inherited = &block < heapBlocks.begin() + inheritance.blocks && block.freedAt == 0;
    if (inherited) leaks.scan(block.range);
    if (block.allocatedAt != kInternalBlock) continue;
    // It may be a mapping, of which some pages are gone.
    forEachPage(block.range, [](const ShadowPage& page, Range part) {
      if (!page.isFreed(part.begin)) leaks.scan(part);
    });
  }
  for (const Thread* thread : std::span(machine.threads.data(), machine.program.threads)) {
    if (thread->live() || thread->claim == Claim::None) leaks.scan(rangeOf(thread->argument));
    if (thread->status != Status::Ready) continue;
    for (const ThreadLocalBlock& block : modules.threadLocals) {
      leaks.scan({thread->threadPointer + block.offset, thread->threadPointer + block.offset + block.size});
    }
  }
  leaks.scan(modules.libcData);
  leaks.reachSuppressed();
  // Nothing tells a variable that will not be read again from what an earlier call has left in its place.
  const bool needsStacks = leaks.unreached() != 0;
  scanStacks(leaks, ownStack);
  if (noteLeaks(leaks.culprits())) leave(Status::Stopped);
  if (needsStacks) {
    noteCaveat(
        "at exit only the stack of an unfinished thread pointed to some block, and a stale pointer there "
        "hides a leak: join each thread and return from main");
  }
}

}  // namespace heddle
