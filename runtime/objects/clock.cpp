#include "runtime/objects/clock.hpp"

#include <algorithm>
#include <utility>

#include "runtime/host/host.hpp"
#include "runtime/loops/visits.hpp"
#include "runtime/machine/extras.hpp"
#include "runtime/machine/fiber.hpp"
#include "runtime/machine/scrub.hpp"
#include "runtime/memory/locations.hpp"
#include "runtime/objects/deadlines.hpp"

namespace heddle {

Pool<ClockChange> clockChanges;

namespace {

constexpr Nanoseconds kEpoch = 1'700'000'000 * kNanosecondsPerSecond;
constexpr Nanoseconds kEndOfTime = 4 * kEpoch;
constexpr Nanoseconds kLongestTick = 10'000'000;
/// A loop that this much time leaves unchanged does not depend on the time.
constexpr Nanoseconds kLongestWait = kYear;
constexpr std::uint32_t kUnhurriedReadings = 32;
/// A step with more readings than this is probably waiting for the frozen clock to move.
constexpr std::uint32_t kMostFrozenReadings = 1000;
/// Orders the readings. It holds the sum of their ticks.
constexpr std::uintptr_t kReadingsWord = kVirtualBit | 8;

using Use = ThreadClock::Use;

/// The latest values among so many threads, by which a reading passes over them all. Journaled.
constexpr ThreadId kGroup = 64;
std::array<ClockChange, ClockNode::kMaxThreads / kGroup> latestOfGroups{};

/// By thread, its latest of `clockChanges`, counted from 1. Journaled.
std::array<std::uint64_t, ClockNode::kMaxThreads> latestChanges{};

/// Just before a whole second, so that even a short stall crosses into the next.
Nanoseconds startOfTime() { return kEpoch + (replaysFormatOne() ? 0 : 999'000'000); }

/// The latest value of `member` in this past and in all of `own`'s, or in the whole run.
Nanoseconds latestIn(Nanoseconds ClockChange::*member, VectorClock past, ThreadId own, bool anywhere) {
  Nanoseconds time =
      std::max(startOfTime(), machine.time.trial != nullptr ? machine.time.trial->beginning : 0);
  for (ThreadId id = machine.program.threads; id-- != 0;) {
    if (id % kGroup == kGroup - 1 && latestOfGroups[id / kGroup].*member <= time) {
      id -= kGroup - 1;
      continue;
    }
    std::uint64_t change = latestChanges[id];
    while (change != 0 && id != own && !anywhere && clockChanges[change - 1].epoch >= past[id])
      change = clockChanges[change - 1].previous;
    if (change != 0) time = std::max(time, clockChanges[change - 1].*member);
  }
  return time;
}

/// The same for the running step.
Nanoseconds latestKnown(Nanoseconds ClockChange::*member, bool anywhere = inRule()) {
  const VectorClock past = replaysFormatOne() ? machine.happensBefore : VectorClock(machine.causalPast);
  return latestIn(member, past, running->id, anywhere || machine.time.frozen);
}

/// Other threads learn of it through this thread's events after `epoch`.
void setTime(Nanoseconds time, EventId epoch) {
  if (inRule() || machine.time.frozen) return;
  std::uint64_t& latestChange = latestChanges[running->id];
  clockChanges.push(
      {std::min(time, kEndOfTime), ownClock().lastReading, epoch, static_cast<std::uint32_t>(latestChange)});
  setJournaled(&latestChange, clockChanges.size());
  for (const auto member : {&ClockChange::time, &ClockChange::reading}) {
    Nanoseconds& latest = latestOfGroups[running->id / kGroup].*member;
    if (clockChanges.back().*member > latest) setJournaled(&latest, clockChanges.back().*member);
  }
}

void catchUp(ThreadClock& own) {
  own.still = replaysFormatOne() ? std::max(kEpoch, own.lastReading) : latestKnown(&ClockChange::reading);
}

/// Whether the thread's locals hold a time besides its last reading and the deadline that came of it.
bool holdsOtherTime(const ThreadClock& own) {
  return holdsLiveValue(*running, [&](std::int64_t value) {
    if (value < kEpoch) value += lagOf(CLOCK_MONOTONIC);
    return value >= kEpoch && value <= kEpoch + 2 * kLongestWait && value != own.lastReading &&
           value != own.missedDeadline;
  });
}

std::uint32_t noteSite() {
  const std::uint32_t site =
      (running->stack.contains(running->call.stackPointer) ? callSite(*running) : 0) | 1U << 31;
  const std::uint32_t before = std::exchange(machine.program.clockSite, site);
  machine.program.clockHasSeveralSites |= before != 0 && before != site;
  return site;
}

// Every reading makes this choice if any may, so that a script can count them without knowing their sites.
Nanoseconds chooseStall(std::uint32_t site) {
  if (machine.time.stalls.empty()) return 0;
  const auto transition = [](const Operation& operation, Value, std::uint32_t variant) {
    auto known = machine.time.stalls.find(static_cast<std::uint32_t>(operation.operand));
    if (known == machine.time.stalls.end()) known = machine.time.stalls.find(TimeModel::kAnySite);
    if (known == machine.time.stalls.end()) return Outcome{};
    Outcome outcome{.variants = static_cast<std::uint32_t>(known->second.size() + 1)};
    if (variant == 0) return outcome;
    outcome.written = static_cast<Value>(*std::next(known->second.begin(), variant - 1));
    outcome.cause = Cause::Stall;
    return outcome;
  };
  const Operation choice{.kind = OpKind::Choose,
                         .continuesStep = true,
                         .action = Action::Stall,
                         .operand = site,
                         .transition = transition};
  return static_cast<Nanoseconds>(perform(choice).outcome.written);
}

[[noreturn]] void abandonRun() {
  machine.program.futile = true;
  leave(Status::Stopped);
}

// A reading that comes after another thread's is no earlier than that. Where more than ticks lie between,
// the thread has been held up, which the options may forbid. The order by time is never forbidden.
void takeTurnToRead(Nanoseconds tick) {
  const Nanoseconds before = currentTime();
  const std::uint64_t drift = running->drift;
  const Performed turn = perform({.kind = OpKind::Update,
                                  .fresh = true,
                                  .action = Action::ReadClock,
                                  .size = 8,
                                  .address = kReadingsWord,
                                  .operand = static_cast<Value>(tick),
                                  .transition = [](const Operation& operation, Value read, std::uint32_t) {
                                    return Outcome{.written = read + operation.operand,
                                                   .effect = Effect::Writes,
                                                   .instruction = Instruction::Load};
                                  }});
  running->drift = drift;
  const Settings& settings = machine.options.settings;
  const Nanoseconds delay = currentTime() - before - static_cast<Nanoseconds>(turn.read);
  const Nanoseconds tooLong = settings.stalls == 0 ? 1 : settings.patience.value_or(kEndOfTime);
  if (delay >= tooLong) abandonRun();
}

/// Lets the search hold the thread up, and order its reading. Returns the stall.
Nanoseconds exploreReading(ReadingId id, Reading reading) {
  reading.stall = chooseStall(reading.site);
  if (ClockTrial* trial = machine.time.trial) {
    if (trial->heldUp == id || trial->stallsEveryReading) reading.stall = trial->stall;
    if (trial->lateTogether.contains(id)) {
      if (trial->endOfStall == 0) trial->endOfStall = currentTime() + trial->stall;
      passTime(trial->endOfStall - currentTime());
    }
    if (trial->followsTheRun) passTime(latestKnown(&ClockChange::reading, true) - currentTime());
    const OutsideTest outside;
    trial->readings[id] = reading;
  }
  if (reading.stall != 0) {
    noteDelay(Delay::Kind::Stall, reading.stall);
    passTime(reading.stall);
  }
  if (machine.time.ordered) takeTurnToRead(reading.tick);
  return reading.stall;
}

void forgetLibraryReadings(ThreadClock& own) {
  own.echo = own.lastEcho = own.lastDeadline = own.checks = own.openings = 0;
}

void noteTimeSite() {
  if (!machine.findsLoopsByStates || !running->stack.contains(running->call.stackPointer)) return;
  const std::uint64_t hash = mix(callSite(*running), 0);
  for (const int shift : {0, 6, 12}) running->timeSites |= std::uint64_t{1} << (hash >> shift) % 64;
}

Nanoseconds readFrozenClock() {
  static std::uint64_t step = 0;
  static std::uint32_t readingsInStep = 0;
  readingsInStep = std::exchange(step, machine.stepsTaken) == step ? readingsInStep + 1 : 0;
  if (readingsInStep > kMostFrozenReadings && !inRule()) abandonRun();
  if (running->extras != nullptr && running->extras->clock != nullptr) forgetLibraryReadings(ownClock());
  return latestKnown(&ClockChange::reading);
}

// A loop that renews the deadline of a wait hurries from the start, since each of its time-outs is a choice.
// It skips a year at once if it holds no time to measure against.
Nanoseconds leapOfIdleLoop(const ThreadClock& own, bool renewsDeadline) {
  const Nanoseconds waited = std::max<Nanoseconds>(own.lastReading - own.idleSince, 0);
  if (!renewsDeadline) return own.idleReadings > kUnhurriedReadings ? waited : 0;
  if (patienceLimit() || holdsOtherTime(own)) return waited;
  if (machine.program.clockHasSeveralSites)
    machine.program.skippedTimeAt = wordAt(running->call.stackPointer) - 1;
  return waited + kLongestWait;
}

// The other threads are not held up for as long as the patience, so beyond it time leaps only when they have
// stopped. The loop waits for that where it next sleeps, or else here, and has one more look before it leaps.
Nanoseconds limitLeap(ThreadClock& own, Nanoseconds leap, Nanoseconds tick, Nanoseconds patience) {
  const Nanoseconds earned = std::exchange(own.earnedLeap, 0);
  if (own.nextLeap != 0) awaitStandstill();
  const Nanoseconds time = currentTime() + tick;
  const Nanoseconds room = own.idleSince + patience - time - 3 * (time - own.lastReading);
  if (leap < room) return leap;
  leap = std::max(room, earned);
  own.nextLeap = std::max(time + leap - own.idleSince, patience);
  return leap;
}

}  // namespace

ThreadClock& ownClock() {
  ThreadExtras& own = extras();
  if (own.clock == nullptr) own.clock = makeInternal(ThreadClock{.still = startOfTime()});
  return *own.clock;
}

Nanoseconds currentTime() { return latestKnown(&ClockChange::time); }

Nanoseconds timeSetBy(ThreadId thread) {
  return latestChanges[thread] == 0 ? startOfTime() : clockChanges[latestChanges[thread] - 1].time;
}

KnownTime timeKnown(VectorClock past, ThreadId own) {
  return {latestIn(&ClockChange::time, past, own, false), latestIn(&ClockChange::reading, past, own, false)};
}

// Ticks double from a microsecond, so that a loop that polls the clock soon reaches its deadline.
// If only time passes in a loop, its wait then doubles until that is the longest, and the clock stops.
Nanoseconds readClock() {
  machine.program.readsClock |= !machine.solo;
  machine.hasReadClock |= !machine.solo;
  noteTimeSite();
  if (machine.time.frozen) return readFrozenClock();
  ThreadClock& own = ownClock();
  const bool isTests = !inRule() && running->quiet == 0;
  const std::uint32_t site = isTests ? noteSite() : 0;
  const bool isExplored = isTests && !machine.solo && running->stack.contains(running->call.stackPointer);
  const bool idle = isExplored && machine.uses(Pruning::IdleTime) &&
                    onlyTimeHasPassed(*running, own.readings, own.lastAdvance);
  // After one missed deadline a loop may only be looking whether that has come.
  const bool missed = std::exchange(own.readingUse, Use::None) == Use::MissedDeadline;
  const bool renewsDeadline =
      (std::exchange(own.missedBefore, missed && idle) || replaysFormatOne()) && missed;
  own.idleReadings = idle ? std::min(own.idleReadings, kUnhurriedReadings) + 1 : 0;
  own.lastAdvance = 0;
  forgetLibraryReadings(own);
  if (idle && own.lastReading - own.idleSince >= kLongestWait) return own.lastReading;

  const Nanoseconds tick = std::min(kLongestTick, Nanoseconds{1000} << std::min(own.readings, 20U));
  const bool isEvent = isExplored && !idle && machine.time.ordered;
  const Nanoseconds stall =
      isExplored && !idle ? exploreReading({running->id, own.readings}, {site, tick}) : 0;
  ++own.readings;
  Nanoseconds leap = idle ? leapOfIdleLoop(own, renewsDeadline) : 0;
  if (idle && patienceLimit()) leap = limitLeap(own, leap, tick, *patienceLimit());
  const Nanoseconds time = currentTime() + tick + leap;
  if (leap != 0) machine.pruningUses.count(Pruning::IdleTime);
  if (idle && own.nextLeap == 0) noteDelay(Delay::Kind::Polling, time - own.idleSince);
  if (!idle) {
    own.idleSince = time - stall;
    own.nextLeap = own.earnedLeap = 0;
  }
  own.lastAdvance = time - own.lastReading;
  own.still = own.lastReading = time;
  setTime(time, running->epoch - (isEvent ? 1 : 0));
  ++running->progress;
  return time;
}

Nanoseconds readClockForLibrary(std::uintptr_t pc) {
  ThreadClock& own = ownClock();
  if (own.readingUse == Use::None) own.readingUse = Use::ForLibrary;
  own.lastEcho = own.checks != 0 ? own.echo : 0;
  if (own.checks != 0) {
    if (--own.checks == 0) own.echo = 0;
    return std::max(own.still, own.lastEcho);
  }
  // A `wait_for` whose predicate holds reads the clock and never waits.
  if (std::exchange(own.openedAt, pc) == pc && pc != 0 && !replaysFormatOne()) own.openings = 0;
  if (own.openings == 0) catchUp(own);
  static std::uint64_t step = 0;
  own.opensInOneStep =
      std::exchange(step, machine.stepsTaken + machine.soloSteps) == step && own.openings != 0;
  own.openings = std::min(own.openings + 1, 3);
  return own.still;
}

// No wait need follow, and what does may depend on the time.
Nanoseconds readClockForDeadline() {
  if (replaysFormatOne()) return readClockForLibrary();
  machine.program.readsClock |= !machine.solo;
  machine.hasReadClock |= !machine.solo;
  const Nanoseconds still = readClockForLibrary();
  ownClock().openings = 0;
  return std::max(still, currentTime());
}

// A deadline that the library has made of a duration keeps its origin through each wait for it.
Nanoseconds originOfDeadline(Nanoseconds deadline) {
  ThreadClock& own = ownClock();
  if (replaysFormatOne()) return own.still;
  if (own.openings == 0 && deadline == own.lastDeadline) return own.origin;
  if (own.openings == 0) catchUp(own);
  own.lastDeadline = deadline;
  return own.origin = std::max(own.still, std::exchange(own.lastEcho, 0));
}

void passTime(Nanoseconds duration) {
  if (running->timeSites != 0) noteTimeSite();
  setTime(currentTime() + std::clamp<Nanoseconds>(duration, 0, kEpoch), running->epoch);
}

void missDeadline(Nanoseconds deadline) {
  ThreadClock& own = ownClock();
  if (own.readingUse == Use::None && deadline > own.lastReading) own.readingUse = Use::MissedDeadline;
  own.missedDeadline = deadline;
}

void expectLibraryCheck(Nanoseconds time) {
  ThreadClock& own = ownClock();
  own.echo = std::max(own.echo, time);
  ++own.checks;
}

void noteDelay(Delay::Kind kind, Nanoseconds length) {
  if (!machine.options.keepsTraces || machine.solo || machine.cooperative) return;
  const ThreadId thread = running->id;
  const OutsideTest outside;
  machine.delays.resize(machine.program.delays++);
  machine.delays.push_back({kind, thread, length, captureStack()});
}

}  // namespace heddle
