#include "runtime/machine/fingerprint.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cstring>
#include <functional>

#include "runtime/arch/x86_64/floating_point.hpp"
#include "runtime/loops/bounded_spins.hpp"
#include "runtime/loops/visits.hpp"
#include "runtime/machine/checkpoints.hpp"
#include "runtime/machine/contexts.hpp"
#include "runtime/machine/modules.hpp"
#include "runtime/machine/regions.hpp"
#include "runtime/memory/heap.hpp"
#include "runtime/memory/locations.hpp"
#include "runtime/objects/clock.hpp"

namespace heddle {
namespace {

/// Real files are in no fingerprint. That loses nothing as long as they are only written.
bool hasLeftOutFiles = false;

Fingerprint hashOf(Range range, std::uint64_t seed) {
  const XXH128_hash_t hash = XXH3_128bits(pointerTo(range.begin), range.size());
  return Fingerprint{hash.low64, hash.high64}.add(seed);
}

/// Most of a large block is still as it was filled, and to see that a part only repeats itself costs far
/// less.
Fingerprint hashOfBlock(Range block, std::uint64_t seed) {
  constexpr std::size_t kPart = 2048;
  constexpr std::size_t kPeriod = 64;
  Fingerprint print;
  for (; block.size() > kPart + kPeriod; seed = mix(seed, 1)) {
    const auto* bytes = pointerTo<const char>(block.begin);
    std::size_t parts = 0;
    while ((parts + 1) * kPart + kPeriod <= block.size() &&
           std::memcmp(bytes + parts * kPart, bytes + parts * kPart + kPeriod, kPart) == 0)
      ++parts;
    print.include(hashOf({block.begin, block.begin + (parts != 0 ? kPeriod : kPart)}, seed).add(parts));
    block.begin += std::max<std::size_t>(parts, 1) * kPart;
  }
  print.include(hashOf(block, seed));
  return print;
}

/// Collects the parts that have a fixed order, to hash them at once.
class Words {
 public:
  Word* extend(std::size_t count) { return words_.extend(count); }
  void add(std::uint64_t word) { words_.push(word); }
  void add(const void* bytes, std::size_t size) {
    Word* words = extend(size / 8 + 1);
    words[size / 8] = 0;
    moveBytes(words, bytes, size);
  }
  /// A member that is added to the struct later is covered, unless `forget` clears it in the copy.
  template <typename T, typename Forget = std::identity>
  void addStruct(const T& value, Forget forget = {}) {
    static_assert(sizeof(T) % 8 == 0);
    T* copy = pointerTo<T>(addressOf(extend(sizeof(T) / 8)));
    moveBytes(copy, &value, sizeof(T));
    static_cast<void>(std::invoke(forget, *copy));
#if __has_builtin(__builtin_clear_padding)
    __builtin_clear_padding(copy);
#endif
  }
  /// Forgets them. Most are the same as the last ones in their `place`, and to compare costs far less.
  Fingerprint takeHash(std::size_t place) {
    struct Hashed {
      std::vector<std::uint64_t> words;
      Fingerprint hash;
    };
    static std::array<Hashed, 64>& recent = *new std::array<Hashed, 64>;
    Hashed& last = recent[place % recent.size()];
    if (!std::ranges::equal(last.words, std::span(words_.begin(), words_.end()))) {
      last.words.assign(words_.begin(), words_.end());
      last.hash = hashOf({addressOf(words_.begin()), addressOf(words_.end())}, 0);
    }
    words_.truncate(0);
    return last.hash;
  }

 private:
  static inline Pool<std::uint64_t> words_;
};

/// Adds the places in Heddle's code at which the thread waits. False unless they lead up to its saved call.
bool addHookFrames(const Thread& thread, Words& words) {
  std::uintptr_t frame = thread.hook.frame;
  for (; thread.stack.contains(frame) && modules.heddle.contains(wordAt(frame + 8)); frame = wordAt(frame))
    words.add(wordAt(frame + 8));
  return frame + 8 == thread.call.stackPointer && wordAt(frame + 8) == thread.hook.returnAddress;
}

void copyLocals(const Thread& thread, std::span<const std::uint64_t> masks, Word* live) {
  const std::size_t registers = thread.call.registers.size();
  for (std::size_t index = 0; index < registers; ++index)
    live[index] = thread.call.registers[index] & masks[index];
  const Word* stack = pointerTo<Word>(thread.call.stackPointer);
  for (std::size_t index = registers; index < masks.size(); ++index)
    live[index] = stack[index - registers] & masks[index];
}

// A hook's own frames are full of history, so `HookCall` stands for them.
void addStack(const Thread& thread, Words& words) {
  if (!addHookFrames(thread, words))
    return words.add(thread.context, thread.stack.end - addressOf(thread.context));
  words.add(thread.hook.history);
  for (std::size_t index = 0; index < thread.hook.arguments.size(); ++index)
    words.add(thread.hook.arguments[index] & (*thread.hook.masks)[index]);
  const auto masks = liveMasksOf(thread);
  Word* live = words.extend(masks.size());
  copyLocals(thread, masks, live);
  if (thread.repeat.since == kNoVisit || thread.repeat.laps < kLapsWithLocals) return;
  const auto ignored = machine.ignoredLocals.find(masks.data());
  if (ignored == machine.ignoredLocals.end()) return;
  for (const auto& [index, bits] : ignored->second) live[index] |= bits;
}

void addUnfinishedThread(const Thread& thread, Words& words) {
  words.addStruct<ThreadState>(thread, &ThreadState::forgetHistory);
  if (thread.status != Status::Ready) return;
  words.addStruct(*thread.pending);
  if (thread.repeatsSpinAttempt) words.add(repeatedValueOf(thread));
  words.add(floatingPointStateOf(thread.context) & machine.options.floatingPointBits);
  for (const ThreadLocalBlock& block : modules.threadLocals)
    words.add(pointerTo(thread.threadPointer + block.offset), block.size);
  addStack(thread, words);
}

// A suppression excuses a leak by where its block was allocated.
std::uint64_t hashOfOrigin(const HeapBlock& block) {
  if (machine.options.settings.suppressions.empty() || block.allocatedAt == kInternalBlock) return 0;
  const std::uintptr_t* trace = &traces[block.allocatedAt];
  return shortHashOf({addressOf(trace), addressOf(trace + 1 + *trace)});
}

void includeHeap(Fingerprint& print) {
  const Range early{rootThread().heap.begin, rootThread().heapFloor};
  for (const HeapBlock& block : heapBlocks) {
    const bool isEarly = early.contains(block.range.begin);
    if (block.freedAt == 0 && !isEarly)
      print.include(hashOfBlock(block.range, block.range.begin + hashOfOrigin(block)));
    if (block.freedAt != 0 && isEarly)
      print.include(Fingerprint().add(block.range.begin).add(block.range.end));
  }
}

}  // namespace

std::uint64_t shortHashOf(Range range) { return XXH3_64bits(pointerTo(range.begin), range.size()); }

Locals localsOf(const Thread& thread) {
  const auto masks = liveMasksOf(thread);
  Locals locals{masks.data(), std::vector<std::uint64_t>(masks.size())};
  copyLocals(thread, masks, locals.words.data());
  return locals;
}

Fingerprint fingerprintOfProgram() {
  Words words;
  const ProgramState& program = machine.program;
  if (program.files != FileHistory::Untouched && !std::exchange(hasLeftOutFiles, true)) ++machine.discoveries;
  const std::span threads(machine.threads.data(), program.threads);
  Fingerprint print;
  for (const Thread* thread : threads) {
    if (thread->status == Status::Finished) continue;
    addUnfinishedThread(*thread, words);
    print.include(words.takeHash(thread->token));
  }
  words.addStruct(program, [](ProgramState& copy) { copy.clockSite = 0; });
  Word* next = words.extend(2 * threads.size());
  for (const Thread* thread : threads) {
    *next++ = thread->pathHash + static_cast<std::uint64_t>(thread->claim);
    *next++ = addressOf(thread->argument);
  }
  for (const Location& location : locations) {
    if (location.virtualValue == 0) continue;
    words.add(location.address);
    words.add(location.virtualValue);
  }
  print.include(words.takeHash(0));
  // A page counts only once it has changed, since the search begins to watch it only then.
  forEachWatchedRange([&](Range range, const void* original) {
    if (std::memcmp(pointerTo(range.begin), original, range.size()) != 0)
      print.include(hashOf(range, range.begin));
  });
  for (const Context& context : contexts) {
    if (!context.isSuspended()) continue;
    print.include(hashOf(context.liveStack(), context.call.stackPointer));
    print.include(hashOf({addressOf(&context.call), addressOf(&context.call + 1)}, 0));
  }
  includeHeap(print);
  return print;
}

const char* stateOutsideFingerprint() {
  if (hasLeftOutFiles && machine.rereadsFiles) return "depends on what it has done to real files";
  if (machine.options.hasRacyBytes && machine.options.settings.races != Races::Explore)
    return "has suppressed races";
  if (machine.options.settings.reuse != 0) return "is searched with --reuse";
  if (machine.program.futile || (hasClockMoved() && machine.options.settings.patience))
    return "depends on how long its threads may be held up";
  return nullptr;
}

}  // namespace heddle
