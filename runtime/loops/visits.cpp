#include "runtime/loops/visits.hpp"

#include <algorithm>
#include <utility>

#include "runtime/arch/x86_64/dead_values/dead_values.hpp"
#include "runtime/machine/contexts.hpp"
#include "runtime/memory/accesses.hpp"
#include "runtime/toolchain/audit/audit.hpp"

namespace heddle {

Pool<std::uint64_t> visitWords;
std::uint32_t visitsFrozen = 0;

namespace {

/// Only this much of the inner end of a stack is kept. The rest is hashed, and all of it counts as live.
constexpr std::size_t kMaxKeptStackBytes = 16384;
constexpr int kSiteFrames = 12;

/// Followed by the kept part of the stack.
struct [[gnu::may_alias]] Visit {
  CallState call;
  std::uintptr_t address;
  Value operand;
  Value expected;
  std::uint64_t drift;
  std::uint64_t outerHash;
  std::uintptr_t heapTop;
  EventId epoch;
  std::uint32_t events;
  std::uint32_t idleEvents;
  std::uint32_t timeOuts;
  std::uint32_t idleTimeOuts;
  std::uint32_t progress;
  std::uint32_t writeLog;
  std::uint32_t laps;

  [[nodiscard]] Word* stack() { return reinterpret_cast<Word*>(this + 1); }
};

// An address's low bits are the same wherever its module is loaded.
std::uint32_t siteOf(const Thread& thread) {
  std::uint64_t site = wordAt(thread.call.stackPointer) % kPageBytes;
  std::uintptr_t floor = thread.call.stackPointer;
  std::uintptr_t frame = thread.call.registers[static_cast<int>(SavedRegister::Rbp)];
  for (int depth = 0; depth < kSiteFrames && frame > floor && frame + 16 <= thread.stack.end; ++depth) {
    site = site * 8191 + wordAt(frame + 8) % kPageBytes;
    floor = frame;
    frame = wordAt(frame);
  }
  return static_cast<std::uint32_t>(site ^ site >> 32);
}

DeadValues& analysisFor(DeadValues::Delays delays) {
  static std::array analyses{DeadValues(DeadValues::Delays::Counted), DeadValues(DeadValues::Delays::Ignored),
                             DeadValues(DeadValues::Delays::IgnoredWithReads)};
  return analyses[static_cast<int>(delays)];
}

// The length of a sleep decides the time, and a rule may see what is changed around a pause.
DeadValues& analysisForStateOf(const Thread& thread) {
  const bool mayBePausing = thread.pending->action == Action::Yield || thread.isInterruptible;
  const bool ignoresDelays = machine.uses(Pruning::BackOff) && machine.time.frozen &&
                             machine.program.rules == nullptr && !mayBePausing;
  return analysisFor(ignoresDelays ? DeadValues::Delays::Ignored : DeadValues::Delays::Counted);
}

std::uint8_t differingBytes(std::uint64_t difference) {
  std::uint8_t bytes = 0;
  for (int byte = 0; byte < 8; ++byte) bytes |= (difference >> 8 * byte & 0xff) != 0 ? 1 << byte : 0;
  return bytes;
}

// Atomics and what other threads wrote are shared memory that happens to lie on this stack.
std::uint8_t sharedBytes(const Thread& thread, const Visit& visit, std::uintptr_t word) {
  const Cell& cell = cellAt(word);
  std::uint8_t bytes = 0;
  for (std::uint32_t index = cell.atomic; index != 0 && bytes != cell.atomicBytes;
       index = accessRecords[index].next) {
    if (accessRecords[index].epoch < visit.epoch) break;
    if (accessRecords[index].writes) bytes |= accessRecords[index].bytes;
  }
  for (std::uint32_t index = visit.writeLog; index < writeLog.size(); ++index) {
    if (writeLog[index].word == word && writeLog[index].thread != thread.id) bytes |= writeLog[index].bytes;
  }
  return bytes;
}

/// Whether the word holds a time, in any of the usual units, that has moved on by `shift` nanoseconds.
bool isShiftedTime(std::int64_t before, std::int64_t after, std::int64_t shift) {
  constexpr std::int64_t kSecond = 1'000'000'000;
  if (shift <= 0 || before < 0 || after < 0) return false;
  if (before < kSecond) return after < kSecond && (after - before - shift) % kSecond == 0;
  return std::ranges::any_of(
      std::array<std::int64_t, 4>{1, 1000, 1'000'000, kSecond}, [&](std::int64_t unit) {
        return after - before == shift / unit || after - before == (shift + unit - 1) / unit;
      });
}

bool hasSameLiveState(const Thread& thread, Visit& visit, std::size_t words, std::int64_t shift,
                      DeadValues::Delays delays) {
  const OutsideTest outside;
  DeadValues& analysis = analysisFor(delays);
  const auto agree = [shift](std::uint64_t before, std::uint64_t after) {
    return before == after || (shift != 0 && isShiftedTime(static_cast<std::int64_t>(before),
                                                           static_cast<std::int64_t>(after), shift));
  };
  for (std::size_t index = 0; index < visit.call.registers.size(); ++index) {
    if (!agree(visit.call.registers[index], thread.call.registers[index]) &&
        !analysis.isDead(thread.call, thread.stack.end, static_cast<SavedRegister>(index))) {
      return false;
    }
  }
  for (std::size_t index = 0; index < words; ++index) {
    const std::uintptr_t word = thread.call.stackPointer + 8 * index;
    if (agree(visit.stack()[index], wordAt(word))) continue;
    std::uint8_t bytes = differingBytes(wordAt(word) ^ visit.stack()[index]);
    bytes &= ~analysis.deadBytes(thread.call, thread.stack.end, word);
    if (bytes != 0 && (bytes & ~sharedBytes(thread, visit, word)) != 0) return false;
  }
  return true;
}

/// Sets `wrotePlain`, and tells whether the thread's plain writes since the visit cancel out.
bool leftPlainMemoryAlone(Thread& thread, const Visit& visit) {
  const std::span log(writeLog.begin() + visit.writeLog, writeLog.end());
  std::uint64_t drift = 0;
  thread.repeat.wrotePlain = false;
  for (const LoggedWrite& write : log) {
    if (write.thread != thread.id || ((write.before ^ write.after) & byteMask(write.bytes)) == 0) continue;
    // The block has come and gone since the visit. If another thread freed it, `heapDrift` differs.
    if (Range{visit.heapTop, thread.heapTop}.contains(write.word) &&
        shadowPage(write.word).isFreed(write.word))
      continue;
    const auto byOther = [&](const LoggedWrite& other) {
      return other.word == write.word && (other.bytes & write.bytes) != 0 && other.thread != thread.id;
    };
    if (thread.stack.contains(write.word) && !isShared(write.word, write.bytes, thread.id) &&
        std::ranges::none_of(log, byOther)) {
      continue;
    }
    for (unsigned byte = 0; byte < 8; ++byte) {
      if ((write.bytes >> byte & 1) == 0) continue;
      drift += mix(write.word + byte, write.after >> 8 * byte & 0xff) -
               mix(write.word + byte, write.before >> 8 * byte & 0xff);
    }
    thread.repeat.wrotePlain = thread.repeat.wrotePlain || !shadowPage(write.word).isFreed(write.word);
  }
  return drift == 0;
}

// A back-off's counter does not count. Within the pause itself it does, and so it does if a rule could see
// plain memory change and change back around a pause.
bool isAsBefore(Thread& thread, Visit& visit, std::size_t words, std::int64_t shift, bool pauses,
                bool inMidStep) {
  if (hasSameLiveState(thread, visit, words, shift, DeadValues::Delays::Counted))
    return leftPlainMemoryAlone(thread, visit);
  if (pauses || visit.drift != thread.drift || !machine.uses(Pruning::BackOff)) return false;
  const bool readsNothing = hasSameLiveState(thread, visit, words, shift, DeadValues::Delays::Ignored);
  // Only the host can look at the slow path, and it is not asked in the middle of a step.
  const bool mayRead = !inMidStep && machine.options.settings.scriptFormat != 1;
  const bool same =
      (readsNothing ||
       (mayRead && hasSameLiveState(thread, visit, words, shift, DeadValues::Delays::IgnoredWithReads))) &&
      leftPlainMemoryAlone(thread, visit) && (!thread.repeat.wrotePlain || machine.program.rules == nullptr);
  thread.repeat.byConfiguredBackOff =
      same && (!readsNothing || (mayRead && machine.options.settings.patience));
  if (same) machine.pruningUses.count(Pruning::BackOff);
  return same;
}

[[gnu::always_inline]] inline void visitPlace(Thread& thread, const Operation& operation,
                                              std::uint32_t progress, std::int64_t shift,
                                              bool inMidStep = false, bool remembers = true) {
  const std::uintptr_t stackPointer = thread.call.stackPointer;
  if (!thread.stack.contains(stackPointer)) refuseUnknownStack();
  const std::size_t words = std::min(thread.stack.end - stackPointer, kMaxKeptStackBytes) / 8;
  std::uint64_t outerHash = 0;
  for (std::uintptr_t word = stackPointer + 8 * words; word < thread.stack.end; word += 8) {
    outerHash += mix(word, wordAt(word));
  }
  const std::uint32_t site = siteOf(thread);
  const std::uint64_t key = mix(site, operation.address % (1 << 30) ^ stackPointer << 32 ^
                                          static_cast<unsigned>(operation.action) << 30)
                            << 32;

  Word* entry = thread.visitTable + thread.visits;
  while (entry != thread.visitTable && (entry[-1] ^ key) >> 32 != 0) --entry;
  Visit* visit = nullptr;
  std::uint32_t idleEvents = 0;
  std::uint32_t idleTimeOuts = 0;
  std::uint32_t laps = 0;
  if (entry == thread.visitTable) {
    if (!remembers) return;
    if (thread.visits == Thread::kMaxVisits) thread.visits = 0;
    entry += thread.visits++;
  } else {
    const auto index = static_cast<std::uint32_t>(*--entry);
    Visit& previous = *reinterpret_cast<Visit*>(&visitWords[index]);
    if (previous.call.stackPointer == stackPointer && previous.address == operation.address) {
      if (previous.drift == thread.drift) {
        idleEvents = previous.idleEvents + thread.events - previous.events;
        idleTimeOuts = previous.idleTimeOuts + thread.timeOuts - previous.timeOuts;
      }
      laps = previous.laps + 1;
      thread.repeat = {previous.epoch, idleEvents, idleTimeOuts, site, laps};
      thread.repeat.inEndlessStep = thread.inEndlessStep;
      thread.repeat.sameState =
          (inMidStep || !machine.findsLoopsByStates) && previous.operand == operation.operand &&
          previous.expected == operation.expected && previous.progress == progress &&
          previous.outerHash == outerHash &&
          isAsBefore(thread, previous, words, shift, operation.action == Action::Yield, inMidStep);
      if (index >= visitsFrozen) visit = &previous;
    }
  }
  if (!remembers) return;
  if (visit == nullptr) {
    setJournaled(entry, key | visitWords.size());
    visit = reinterpret_cast<Visit*>(visitWords.extend(sizeof(Visit) / 8 + words));
  }
  *visit = {thread.call,     operation.address, operation.operand, operation.expected, thread.drift,
            outerHash,       thread.heapTop,    thread.epoch,      thread.events,      idleEvents,
            thread.timeOuts, idleTimeOuts,      progress,          settledWrites,      laps};
  moveBytes(visit->stack(), pointerTo(stackPointer), 8 * words);
}

// In the middle of a step the log of writes is compared from the start of the earlier step up to now.
bool isBackInMidStep(Thread& thread, const Operation& operation, std::uint32_t progress, std::int64_t shift,
                     bool remembers) {
  for (LoggedWrite& write : std::span(writeLog.begin() + settledWrites, writeLog.end()))
    write.after = wordAt(write.word);
  const Repeat pending = std::exchange(thread.repeat, {});
  visitPlace(thread, operation, progress, shift, true, remembers);
  return std::exchange(thread.repeat, pending).sameState;
}

}  // namespace

std::uint32_t callSite(const Thread& thread) { return siteOf(thread); }

void visitLoopPoint(Thread& thread, const Operation& operation) {
  visitPlace(thread, operation, thread.progress + thread.heapDrift, 0);
}

bool holdsLiveValue(const Thread& thread, const std::function<bool(std::int64_t)>& matches) {
  const OutsideTest outside;
  DeadValues& analysis = analysisFor(DeadValues::Delays::Counted);
  for (std::size_t index = 0; index < thread.call.registers.size(); ++index) {
    if (matches(static_cast<std::int64_t>(thread.call.registers[index])) &&
        !analysis.isDead(thread.call, thread.stack.end, static_cast<SavedRegister>(index))) {
      return true;
    }
  }
  for (std::uintptr_t word = thread.call.stackPointer; word < thread.stack.end; word += 8) {
    if (matches(static_cast<std::int64_t>(wordAt(word))) &&
        analysis.deadBytes(thread.call, thread.stack.end, word) == 0) {
      return true;
    }
  }
  return false;
}

std::span<const std::uint64_t> liveMasksOf(const Thread& thread) {
  return analysisForStateOf(thread).liveMasks(thread.call, thread.stack.end);
}

bool discardsResult(const Thread& thread) {
  if (!thread.stack.contains(thread.call.stackPointer)) return false;
  DeadValues& analysis = analysisForStateOf(thread);
  return thread.pending->action == Action::CompareExchange
             ? analysis.isFailureValueDead(thread.call, thread.stack.end, thread.hook.arguments[1])
             : analysis.isResultDead(thread.call, thread.stack.end);
}

bool discardsResultOf(const Operation& operation) {
  Thread& self = *running;
  self.pending = &operation;
  const OutsideTest outside;
  return discardsResult(self);
}

bool onlyTestsForOne(const Thread& thread) {
  const OutsideTest outside;
  return thread.stack.contains(thread.call.stackPointer) &&
         analysisForStateOf(thread).isResultDead(thread.call, thread.stack.end, true);
}

bool isSectionInSight(const Thread& thread) {
  const OutsideTest outside;
  return thread.stack.contains(thread.call.stackPointer) &&
         analysisFor(DeadValues::Delays::Counted)
             .isSectionInSight(thread.call, thread.stack.end, isInstrumented);
}

const void* spinCounterOf(const Thread& thread) {
  const OutsideTest outside;
  return analysisFor(DeadValues::Delays::Ignored).spinCounter(thread.call, thread.stack.end);
}

bool isAsAtLastVisit(Thread& thread, const Operation& operation) {
  return isBackInMidStep(thread, operation, thread.progress + thread.heapDrift, 0, false);
}

bool onlyTimeHasPassed(Thread& thread, std::uint32_t readings, std::int64_t shift) {
  return isBackInMidStep(thread, {.action = Action::Internal, .operand = thread.drift},
                         thread.progress + thread.heapDrift - readings, shift, true);
}

}  // namespace heddle
