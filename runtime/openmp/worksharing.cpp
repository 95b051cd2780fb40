// Loops, sections and `single`. The threads of a team meet these in one order, and each has a counter of its
// own.
#include <algorithm>

#include "runtime/kernel/call.hpp"
#include "runtime/openmp/entries.hpp"
#include "runtime/openmp/team.hpp"

namespace heddle::openmp {
namespace {

enum class Counter : std::uint8_t { HandedOut = 1, Ordered };

std::uintptr_t counterOf(const Member& self, Counter counter) {
  return wordOf(self.team, std::uint64_t{self.constructs} << 2 | static_cast<unsigned>(counter));
}

void enterLoop(const Loop& loop) {
  Member& self = member();
  ++self.constructs;
  ++running->progress;
  self.loop = loop;
  self.chunksTaken = 0;
  self.chunk = {};
}

Range staticChunk(const Member& self) {
  const std::uint64_t threads = self.team->members.size();
  const Loop& loop = self.loop;
  if (loop.chunk != 0) {
    const std::uint64_t begin = std::min((self.chunksTaken * threads + self.index) * loop.chunk, loop.count);
    return {begin, std::min(begin + loop.chunk, loop.count)};
  }
  const auto boundary = [&](std::uint64_t index) {
    return loop.count / threads * index + std::min(index, loop.count % threads);
  };
  return self.chunksTaken == 0 ? Range{boundary(self.index), boundary(self.index + 1)} : Range{};
}

struct Sharing {
  std::uint64_t count;
  std::uint64_t chunk;
  std::uint64_t guidedAmong;  ///< 0 if the chunks are all alike.
};

Range sharedChunk(const Member& self, const char* text) {
  const auto take = [](const Operation& operation, Value read, std::uint32_t) {
    const auto [count, chunk, threads] = kernel::Blob{operation.operand}.as<Sharing>();
    const std::uint64_t share = threads == 0 ? 0 : (count - read + threads - 1) / threads;
    return read == count ? Outcome{} : kernel::turnsTo(read + std::min(std::max(chunk, share), count - read));
  };
  const Loop& loop = self.loop;
  const Sharing sharing{loop.count, std::max<std::uint64_t>(loop.chunk, 1),
                        loop.schedule == Schedule::Guided ? self.team->members.size() : 0};
  const Performed taken =
      performAs(kernel::updating(counterOf(self, Counter::HandedOut), take, kernel::blobOf(sharing).name),
                Order::Relaxed, text);
  return taken.wrote() ? Range{taken.read, taken.outcome.written} : Range{};
}

/// Waits until the chunks before the thread's own have ended, and then lets the next one in, or not.
template <bool kEndsChunk>
void awaitEarlierChunks() {
  const auto pass = [](const Operation& operation, Value read, std::uint32_t) {
    const auto chunk = kernel::Blob{operation.operand}.as<Range>();
    return read == chunk.begin ? kernel::turnsTo(kEndsChunk ? chunk.end : read)
                               : Outcome{.effect = Effect::Blocks};
  };
  const Member& self = member();
  Operation wait = kernel::updating(counterOf(self, Counter::Ordered), pass, kernel::blobOf(self.chunk).name);
  wait.blocking = true;
  performAs(wait, kEndsChunk ? Order::Release : Order::Acquire, "the ordered parts of earlier iterations");
}

bool takeChunk(const char* text) {
  Member& self = member();
  if (self.loop.isOrdered && self.chunk.size() != 0) awaitEarlierChunks<true>();
  self.chunk = self.loop.schedule == Schedule::Static ? staticChunk(self) : sharedChunk(self, text);
  ++self.chunksTaken;
  ++running->progress;
  return self.chunk.size() != 0;
}

bool nextChunk(std::uint64_t* first, std::uint64_t* limit) {
  if (!takeChunk("takes some iterations")) return false;
  const Member& self = member();
  kernel::copyOut(first, self.loop.valueAt(self.chunk.begin));
  kernel::copyOut(limit, self.loop.valueAt(self.chunk.end));
  return true;
}

/// The entries that begin one kind of loop. `schedule(runtime)` is dynamic, which can deal as any other does.
template <Schedule kSchedule, bool kIsOrdered>
struct LoopEntries {
  using Word = std::uint64_t;

  static Loop shaped(Loop loop, Word chunk) {
    loop.chunk = chunk;
    loop.schedule = kSchedule;
    loop.isOrdered = kIsOrdered;
    return loop;
  }
  static Loop overSigned(long first, long limit, long step, Word chunk) {
    return shaped(Loop::over(step > 0, step > 0 ? first >= limit : first <= limit, first, limit, step),
                  chunk);
  }

  static bool start(long first, long limit, long step, Word chunk, Word* from, Word* to) {
    enterLoop(overSigned(first, limit, step, chunk));
    return nextChunk(from, to);
  }
  static bool startUnsigned(bool rises, Word first, Word limit, Word step, Word chunk, Word* from, Word* to) {
    enterLoop(shaped(Loop::over(rises, rises ? first >= limit : first <= limit, first, limit, step), chunk));
    return nextChunk(from, to);
  }
  static void startRegion(Body body, void* data, unsigned threads, long first, long limit, long step,
                          Word chunk) {
    const Loop loop = overSigned(first, limit, step, chunk);
    runRegion(body, data, threads, &loop);
  }

  static void add(Entries& entries, const std::string& kind) {
    if (kind.ends_with("runtime")) {
      entries.add("GOMP_loop_" + kind + "_start",
                  [](long first, long limit, long step, Word* from, Word* to) {
                    return start(first, limit, step, 1, from, to);
                  });
      entries.add("GOMP_loop_ull_" + kind + "_start",
                  [](bool rises, Word first, Word limit, Word step, Word* from, Word* to) {
                    return startUnsigned(rises, first, limit, step, 1, from, to);
                  });
      entries.add("GOMP_parallel_loop_" + kind,
                  [](Body body, void* data, unsigned threads, long first, long limit, long step) {
                    startRegion(body, data, threads, first, limit, step, 1);
                  });
    } else {
      entries.add("GOMP_loop_" + kind + "_start", start);
      entries.add("GOMP_loop_ull_" + kind + "_start", startUnsigned);
      entries.add("GOMP_parallel_loop_" + kind, startRegion);
    }
    entries.add("GOMP_loop_" + kind + "_next", nextChunk);
    entries.add("GOMP_loop_ull_" + kind + "_next", nextChunk);
  }
};

/// Counted from 1; 0 if none is left.
unsigned nextSection() { return takeChunk("takes a section") ? member().chunk.end : 0; }

bool enterSingle() {
  enterLoop({.count = 1});
  return takeChunk("takes the single region");
}

}  // namespace

Loop Loop::over(bool rises, bool isEmpty, std::uint64_t first, std::uint64_t limit, std::uint64_t step) {
  const std::uint64_t count = isEmpty ? 0
                              : rises ? (limit - first - 1) / step + 1
                                      : (first - limit - 1) / -step + 1;
  return {first, limit, step, count};
}

void addWorksharing(Entries& entries) {
  for (const std::string order : {"", "nonmonotonic_", "maybe_nonmonotonic_"}) {
    LoopEntries<Schedule::Dynamic, false>::add(entries, order + "dynamic");
    LoopEntries<Schedule::Dynamic, false>::add(entries, order + "runtime");
    LoopEntries<Schedule::Guided, false>::add(entries, order + "guided");
  }
  LoopEntries<Schedule::Static, false>::add(entries, "static");
  LoopEntries<Schedule::Static, true>::add(entries, "ordered_static");
  LoopEntries<Schedule::Dynamic, true>::add(entries, "ordered_dynamic");
  LoopEntries<Schedule::Dynamic, true>::add(entries, "ordered_runtime");
  LoopEntries<Schedule::Guided, true>::add(entries, "ordered_guided");
  entries.add("GOMP_ordered_start", awaitEarlierChunks<false>);

  entries.add("GOMP_sections_next", nextSection);
  entries.add("GOMP_sections_start",
              [](unsigned count) { return enterLoop({.count = count}), nextSection(); });
  entries.add("GOMP_parallel_sections", [](Body body, void* data, unsigned threads, unsigned count) {
    const Loop sections{.count = count};
    runRegion(body, data, threads, &sections);
  });

  entries.add("GOMP_single_start", enterSingle);
  entries.add("GOMP_single_copy_start",
              []() -> void* { return enterSingle() ? nullptr : (passBarrier(), member().team->copied); });
  entries.add("GOMP_single_copy_end", [](void* data) {
    member().team->copied = data;
    passBarrier();
  });

  for (const char* name : {"GOMP_loop_end", "GOMP_sections_end"}) entries.add(name, passBarrier);
  for (const char* name : {"GOMP_loop_end_nowait", "GOMP_sections_end_nowait", "GOMP_ordered_end"}) {
    entries.add(name, [] {});
  }
}

}  // namespace heddle::openmp
