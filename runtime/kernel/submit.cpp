#include "runtime/kernel/submit.hpp"

#include <unordered_map>

#include "runtime/kernel/imports.hpp"
#include "runtime/kernel/kernel_thread.hpp"
#include "runtime/kernel/words.hpp"
#include "runtime/machine/notices.hpp"
#include "runtime/objects/deadlines.hpp"

namespace heddle::kernel {
namespace {

constexpr int kOrdinalBits = 20;

std::unordered_map<std::uint64_t, Backtrace> originsByHome;

/// No home is 0 or 1.
std::uint64_t homeNumbered(std::uint32_t ordinal) {
  return (running->pathHash % (std::uint64_t{1} << (kKeyBits - kOrdinalBits)) << kOrdinalBits) + ordinal + 2;
}

// A link is written once, and has a word of its own, so that threads which follow it do not conflict.
std::uint64_t followLinks(std::uint64_t home) {
  while (const Value next = loadWord(wordIn(Table::Links, home))) home = next;
  return home;
}

/// The link is written last, once the objects have arrived.
std::uint64_t followMove(std::uint64_t home) {
  return followLinks(perform(awaiting(wordIn(Table::Links, home))).read);
}

Reply submitAt(std::uint64_t& home, Request request) {
  bool blocking = request.timeout == kForever || (request.timeout == kAsDescribed && request.expectsToWait);
  request.patience = patienceLimit().value_or(INT64_MAX);
  if (request.timeout > 0 && addsUpToPatience(request.timeout)) request.patience = request.timeout;
  for (const Nanoseconds start = request.now;;) {
    const Operation operation = transacting(home, blobOf(request), blocking);
    const Performed performed =
        request.patientFor == 0
            ? perform(operation)
            : performPatiently(operation, {.kind = Patience::Long, .duration = request.patientFor});
    if (blocking && !performed.wrote()) {
      if (request.patientFor == 0) return {.result = -EINTR, .readings = request.readings};
      request.patience = std::exchange(request.patientFor, 0) + 1;
      continue;
    }
    Reply reply = variantOf(operation, performed.read, performed.variant).reply;
    if (reply.status == Reply::Status::Moved) {
      home = followMove(home);
    } else if (reply.status == Reply::Status::MustWait) {
      blocking = true;
      // The timer that it has met may have been set long after the wait began.
      const Nanoseconds passed = start != 0 && reply.elapsed != 0 ? currentTime() - request.now : 0;
      request.patientFor = passed > 0 ? 0 : reply.elapsed;
      request.now += passed;
      if (request.timeout > 0) request.timeout = std::max<Nanoseconds>(request.timeout - passed, 1);
    } else {
      if (reply.elapsed > 0) reply.elapsed += request.now - start;
      return reply;
    }
  }
}

// No timer can run on a clock that stands still. The search tries a run that ends so again, with one that
// moves.
void requireMovingClock() {
  if (machine.solo) return;
  machine.program.readsClock = true;
  if (!machine.time.frozen) return;
  machine.program.futile = true;
  leave(Status::Stopped);
}

}  // namespace

ObjectId makeHome() {
  const std::uint32_t ordinal = kernelThread().homes++;
  if ((ordinal + 2) >> kOrdinalBits != 0)
    refuse("a thread makes a million descriptors: make the test smaller");
  const std::uint64_t home = homeNumbered(ordinal);
  originsByHome[home] = machine.options.keepsTraces || machine.solo ? captureStack() : loadTrace(saveTrace());
  return home << 1;
}

void giveBackHome(ObjectId id) {
  const std::uint32_t homes = peekAt(*running).homes;
  if (homes != 0 && homeOf(id) == homeNumbered(homes - 1) && followLinks(homeOf(id)) == homeOf(id)) {
    --kernelThread().homes;
  }
}

const Backtrace& originOf(ObjectId id) { return originsByHome[homeOf(id)]; }

Reply submit(Request request) {
  std::uint64_t home = followLinks(homeOf(request.object));
  const bool isTimed = request.awaited != 0 && imports().timers;
  if (isTimed) request.now = currentTime(), request.readings = peekAt(*running).readings;
  if (isTimed || imports().signalDescriptors) request.thread = running->threadPointer;
  const Reply reply = submitAt(home, request);
  if (reply.status == Reply::Status::Closed) return reply;
  if (reply.readings.blob != request.readings.blob) kernelThread().readings = reply.readings;
  if (reply.timerRuns) requireMovingClock();
  if (reply.elapsed > 0) {
    if (reply.elapsed < patienceLimit().value_or(INT64_MAX)) {
      noteDelay(Delay::Kind::TimeOut, reply.elapsed);
      countShortWait(reply.elapsed);
    }
    passTime(isTimed ? request.now + reply.elapsed - currentTime() : reply.elapsed);
  }
  // A loop that polls a timer, with a time-out or none, is one that polls the clock.
  if (reply.timerRuns && reply.result == -EAGAIN) readClock();
  if (reply.outlivedClose) {
    noteBound(
        "a descriptor was closed while the call at {line} waited on it, and its peer saw that too early");
  }
  return reply;
}

// Objects only move to a lower home, so links form no cycle, and no two movers wait for each other.
void unite(ObjectId first, ObjectId second) {
  if (homeOf(first) == homeOf(second)) return;
  std::uint64_t low = followLinks(homeOf(first));
  for (std::uint64_t high = followLinks(homeOf(second)); low != high; high = followMove(high)) {
    if (high < low) std::swap(low, high);
    const Value taken = perform(exchanging(wordIn(Table::Domains, high), kMoved)).read;
    if (taken == kMoved) continue;
    const auto absorb = [](Transaction& transaction) -> Result {
      transaction.domain.absorb(Domain::named(transaction.request.argument));
      return 0;
    };
    submitAt(low, {.procedure = absorb, .argument = taken, .needsObject = false});
    perform(exchanging(wordIn(Table::Links, high), low));
    return;
  }
}

}  // namespace heddle::kernel
