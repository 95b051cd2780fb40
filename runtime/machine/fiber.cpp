// Switches between the host and the test's threads. The only user of Boost.Context.
#include "runtime/machine/fiber.hpp"

#include <pthread.h>
#include <sys/single_threaded.h>
#include <unistd.h>

#include <boost/context/detail/fcontext.hpp>
#include <cstddef>
#include <utility>

#include "runtime/arch/x86_64/thread_pointer.hpp"
#include "runtime/elf/module.hpp"
#include "runtime/loops/bounded_spins.hpp"
#include "runtime/loops/endless_steps.hpp"
#include "runtime/loops/visits.hpp"
#include "runtime/machine/checkpoints.hpp"
#include "runtime/machine/modules.hpp"
#include "runtime/machine/native.hpp"
#include "runtime/machine/regions.hpp"
#include "runtime/machine/scrub.hpp"
#include "runtime/memory/accesses.hpp"
#include "runtime/memory/load_buffering.hpp"
#include "runtime/memory/locations.hpp"
#include "runtime/memory/racy_accesses.hpp"
#include "runtime/memory/split_locations.hpp"
#include "runtime/scripted/explicit_steps.hpp"
#include "runtime/scripted/scheduled_threads.hpp"

namespace heddle {

namespace context = boost::context::detail;

[[gnu::visibility("hidden")]] void fiberEntry(context::transfer_t from) asm("heddle_fiber_entry");

constinit Thread outsideThread{{{.outside = true, .quiet = 1}}};
[[gnu::used]] constinit Thread* running = &outsideThread;
Machine machine;

static_assert(offsetof(Thread, call) == 0 && offsetof(Thread, outside) == 56 && offsetof(Thread, hook) == 64);

namespace {

constexpr Operation kStart{.kind = OpKind::Start};
/// Past this many operations in a row that change nothing, the root is taken to be spinning.
constexpr std::uint32_t kMaxIdleSoloOperations = 1'000'000;
/// Past this many steps it goes to the host, whose limits end a loop that never does.
constexpr std::uint64_t kMaxSoloSteps = 10'000'000;

context::fcontext_t hostContext = nullptr;
/// The host keeps whichever thread's storage it was last left with: it uses only libc's part and its own.
constinit ThreadPointer threadPointer;
void (*programBody)() = nullptr;
Backtrace* wantedStack = nullptr;
const void* wantedRule = nullptr;
std::uint32_t idleSoloOperations = 0;
Thread* checker = nullptr;

int& errnoOf(const Thread& thread) { return *pointerTo<int>(thread.threadPointer + modules.errnoOffset); }

inline void resume(Thread& thread) {
  threadPointer.set(thread.threadPointer);
  errnoOf(thread) = thread.savedErrno;
  running = &thread;
  thread.localState = 0;
  machine.wordsInStep = 0;
  machine.accessesBeforeStep = machine.plainAccesses;
  machine.watchFrom = machine.plainAccesses + kAccessesBeforeWatch;
  thread.context = context::jump_fcontext(thread.context, nullptr).fctx;
  running = &outsideThread;
  thread.savedErrno = errnoOf(thread);
  if (machine.options.floatingPointBits != kFloatingPointModes) [[unlikely]]
    floatingPointStateOf(thread.context) |= takeX87Flags();
}

inline void suspend() {
  hostContext = context::jump_fcontext(hostContext, nullptr).fctx;
  while (wantedStack != nullptr) [[unlikely]] {
      *wantedStack = captureStack();
      hostContext = context::jump_fcontext(hostContext, nullptr).fctx;
    }
}

void prepare(Thread& thread) {
  const bool isUsed = thread.stack.contains(thread.deepestFrame - kScrubbedBytes);
  if (isUsed && scrubsStacks()) {
    const std::uintptr_t deepest =
        std::max(thread.deepestFrame - kScrubbedBytes, thread.stack.begin + kPageBytes);
    fillBytes(pointerTo(deepest), 0, thread.stack.end - deepest);
  }
  if (!isUsed || scrubsStacks()) thread.deepestFrame = thread.stack.end - 1;
  thread.context = context::make_fcontext(pointerTo(thread.stack.end), thread.stack.size(), fiberEntry);
  thread.status = Status::Ready;
}

void reset(Thread& thread, ThreadId id, void* (*body)(void*), void* argument) {
  static_cast<ThreadState&>(thread) = {{}, {.pathHash = thread.pathHash, .id = id}};
  thread.heapTop = thread.heap.begin;
  thread.body = body;
  thread.argument = argument;
}

void enrol(Thread& thread) {
  if (thread.id == machine.threads.size()) {
    machine.threads.emplace_back();
    machine.threadViews.emplace_back();
  }
  machine.threadViews[thread.id] = machine.threads[thread.id] = &thread;
}

void initialiseThreadLocals(const Thread& thread) {
  for (const ThreadLocalBlock& block : modules.threadLocals) {
    auto* storage = pointerTo<char>(thread.threadPointer + block.offset);
    if (block.imageSize != 0) moveBytes(storage, block.image, block.imageSize);
    fillBytes(storage + block.imageSize, 0, block.size - block.imageSize);
  }
}

/// Keeps a finished thread from costing anything, which only a test with many needs.
[[gnu::noinline]] void retire(Thread& thread) {
  std::uint64_t& retired = machine.retired[thread.id / 64];
  setJournaled(&retired, retired | std::uint64_t{1} << thread.id % 64);
  threadPointer.set(rootThread().threadPointer);
  releaseStack(thread);
}

bool readsFloatingPointFlags(const code::Module& module) {
  return module.role() == code::Role::Test &&
         std::ranges::any_of(std::array{"fetestexcept", "fegetexceptflag", "fegetenv", "feholdexcept"},
                             [&](const char* name) { return module.hasImport(name); });
}

std::optional<Performed> performAtOnce(const Operation& operation) {
  if (!operation.accessesMemory()) {
    if (operation.kind == OpKind::Fence || operation.action == Action::Yield) return Performed{};
    return std::nullopt;
  }
  const Location& location = locationAt(locate(operation));
  const Value value = location.load();
  const Outcome outcome = operation.outcome(value, 0);
  if (outcome.effect == Effect::Blocks) return std::nullopt;
  if (outcome.variants > 1 && running->quiet == 0 && machine.solo && machine.options.explored)
    return std::nullopt;
  if (outcome.effect == Effect::Writes) location.store(outcome.written);
  return Performed{.read = value, .outcome = outcome};
}

Performed performInRule(const Operation& operation) {
  const bool own = operation.accessesMemory() && checker->region.contains(operation.address);
  if (own || operation.kind == OpKind::Load || operation.kind == OpKind::Fence) {
    if (operation.kind == OpKind::Load && !isVirtual(operation.address)) {
      notePlainAccess({operation.address, operation.size});
    }
    if (const auto performed = performAtOnce(operation)) return *performed;
  }
  if (operation.kind == OpKind::Choose && operation.action == Action::Choice) breakContext("makes a choice");
  if (operation.kind == OpKind::Spawn) breakContext("starts a thread");
  if (!operation.accessesMemory()) breakContext("waits or yields");
  breakContext(
      operation.action <= Action::CompareExchange ? "writes {variable}" : "synchronises on {variable}",
      {operation.address & ~kVirtualBit, operation.size});
}

HEDDLE_SPANS_SWITCH [[gnu::noinline]] Performed awaitStateSearch(const Operation& operation) {
  HookCall& hook = running->hook;
  hook.frame = addressOf(__builtin_frame_address(0));
  suspend();
  const Performed& result = machine.performed;
  const Value read = operation.kind == OpKind::Store ? 0 : result.read;
  hook.history = mix(mix(hook.history, read), operation.address + 2 * result.variant + result.wrote());
  return result;
}

/// Empty if the operation has to go to the host after all.
[[gnu::noinline]] std::optional<Performed> performWithoutHost(const Operation& operation,
                                                              LoopPoint loopPoint) {
  if (runsNatively) return performNatively(operation);
  if (running->quiet != 0) return performAtOnce(operation);
  if (inRule()) return performInRule(operation);
  if (!machine.solo) return performCooperatively(operation, loopPoint);
  if (operation.accessesMemory() && !isVirtual(operation.address)) {
    notePlainAccess({operation.address, operation.size, operation.kind != OpKind::Load});
  }
  const bool staysAlone = idleSoloOperations < kMaxIdleSoloOperations && machine.soloSteps < kMaxSoloSteps;
  const auto performed = staysAlone ? performAtOnce(operation) : std::nullopt;
  if (performed) {
    const bool changed = performed->wrote() && performed->outcome.written != performed->read;
    idleSoloOperations = changed ? 0 : idleSoloOperations + 1;
    machine.soloSteps += operation.continuesStep || machine.options.switchesExplicitly ? 0 : 1;
    return performed;
  }
  if (!running->stack.contains(addressOf(__builtin_frame_address(0)))) {
    giveUp("a shared library's constructor starts a thread or waits, which is not modelled");
  }
  machine.solo = false;
  if (machine.cooperative) return performCooperatively(operation, loopPoint);
  return std::nullopt;
}

}  // namespace

[[gnu::used]] void fiberMain(context::transfer_t from) asm("heddle_fiber_main");
void fiberMain(context::transfer_t from) {
  hostContext = from.fctx;
  Thread& self = *running;
  if (inRule()) {
    reinterpret_cast<void (*)(void*)>(reinterpret_cast<void (*)()>(self.body))(self.argument);
    leave(Status::Finished);
  }
  if (self.parent == nullptr) programBody();
  if (machine.options.switchesExplicitly) beginFirstStep();
  finishThread(self.body(self.argument));
}

[[gnu::always_inline]] inline Performed awaitHost(const Operation& operation, LoopPoint loopPoint) {
  Thread& self = *running;
  if (operation.accessesMemory()) self.location = locate(operation);
  self.pending = &operation;
  endStep();
  self.repeat.since = kNoVisit;
  self.deepestFrame = std::min(self.deepestFrame, addressOf(__builtin_frame_address(0)));
  if (loopPoint == LoopPoint::Yes) visitLoopPoint(self, operation);
  if (machine.findsLoopsByStates) [[unlikely]]
    return awaitStateSearch(operation);
  suspend();
  return machine.performed;
}

Performed handToHost(const Operation& operation, LoopPoint loopPoint) {
  return awaitHost(operation, loopPoint);
}

[[gnu::always_inline]] inline Performed awaitHostAndCheck(const Operation& operation, LoopPoint loopPoint) {
  if (running->repeatsSpinAttempt) [[unlikely]] {
    if (const auto performed = repeatSpinAttempt(operation)) return *performed;
  }
  if (machine.options.splitsLocations) [[unlikely]] {
    if (const auto performed = performOnSplitLocation(operation)) return *performed;
  }
  if (machine.options.hasRacyBytes) [[unlikely]] {
    if (const auto performed = performOnRacyBytes(operation, loopPoint)) return *performed;
  }
  const Performed performed = awaitHost(operation, loopPoint);
  if (operation.isChecked()) {
    if (machine.options.splitsLocations) [[unlikely]]
      checkSplitsAfter(operation, performed);
    watchForLoadBuffering(operation, running->location, performed.wrote());
    noteAtomicAccess(locationAt(running->location), performed.wrote(), running->epoch - 1);
  }
  const Repeat& repeat = running->repeat;
  if (repeat.since != kNoVisit && repeat.idleEvents != 0 && !repeat.sameState &&
      machine.uses(Pruning::BoundedSpins)) [[unlikely]]
    noteSpinAttempt(operation, performed);
  return performed;
}

Performed performOnHost(const Operation& operation, LoopPoint loopPoint) {
  return awaitHostAndCheck(operation, loopPoint);
}

// Each frame that spans the switch costs an indirect jump, so the usual way has only this one.
Performed perform(const Operation& operation, LoopPoint loopPoint) {
  Thread& self = *running;
  if (self.isInterruptible) [[unlikely]]
    return performInterruptibly(operation, loopPoint);
  if (machine.solo || self.quiet != 0 || &self == checker || machine.cooperative) [[unlikely]] {
    if (const auto performed = performWithoutHost(operation, loopPoint)) return *performed;
  }
  if (knownSpinAttempts.count != 0 && takeKnownSpinAttempt(operation)) [[unlikely]]
    return knownSpinAttempts.result;
  if (!scrubsStacks()) [[likely]]
    return awaitHostAndCheck(operation, loopPoint);
  return scrubbed([&operation, loopPoint] { return performOnHost(operation, loopPoint); });
}

void leave(Status status) {
  Thread& self = *running;
  if (!self.region.contains(addressOf(__builtin_frame_address(0))) && hostContext == nullptr) {
    giveUp(machine.refusal ? machine.refusal->message : "the test fails in a shared library's constructor");
  }
  if (!inRule()) endStep();
  self.status = status;
  machine.program.hasStopped |= status == Status::Stopped;
  context::jump_fcontext(hostContext, nullptr);
  __builtin_unreachable();
}

Thread& spawn(void* (*body)(void*), void* argument) {
  static constexpr Operation kSpawn{.kind = OpKind::Spawn};
  perform(kSpawn);
  Thread& self = *running;
  const OutsideTest outside;
  if (machine.options.beforeFirstSpawn) std::exchange(machine.options.beforeFirstSpawn, nullptr)();
  Thread& child = childThread(self, self.children++);
  if (child.threadPointer == 0) furnish(child, machine.options.stackBytes);
  const ThreadId id = machine.program.threads++;
  reset(child, id, body, argument);
  child.inheritedFloatingPoint = currentFloatingPointState() & machine.options.floatingPointBits;
  child.epoch = self.epoch;
  child.pending = &kStart;
  child.declaredSymmetric = child.ordinal > self.symmetricFrom;
  enrol(child);
  ++self.progress;
  return child;
}

void adoptRoot() {
  if (!machine.threads.empty()) return;
  scanModules();
  enrol(rootThread());
  // Otherwise libstdc++ leaves out the atomic operations of shared_ptr.
  __libc_single_threaded = 0;
  decideOnNativeRun();
  if (!runsNatively) running = &rootThread();
}

void setProgram(void (*program)()) { programBody = program; }

void startProgram() {
  Thread& root = rootThread();
  threadPointer.probe();
  furnish(root, machine.options.stackBytes);
  mapStack(root);
  if (inheritance.taken) root.threadPointer = pthread_self();
  checker = &checkerThread();
  furnish(*checker, machine.options.stackBytes);
  mapStack(*checker);
  for (const ThreadLocalBlock& block : modules.threadLocals) {
    moveBytes(pointerTo(root.threadPointer + block.offset), pointerTo(pthread_self() + block.offset),
              block.size);
  }
  if (std::ranges::any_of(code::loadedModules(), readsFloatingPointFlags))
    machine.options.floatingPointBits |= kFloatingPointFlags;
  prepare(root);
  floatingPointStateOf(root.context) &= kFloatingPointModes;
  resume(root);
}

void awaitTest() {
  if (!machine.solo) return;
  machine.awaitsTest = true;
  suspend();
}

void continueProgram() {
  if (std::exchange(machine.awaitsTest, false)) resume(rootThread());
  machine.solo = false;
}

void advance(Thread& thread, EventId event, const EventId* happensBefore, bool newest, Value replaced) {
  touch(thread);
  ++machine.stepsTaken;
  ++thread.events;
  thread.epoch = event;
  machine.happensBefore = VectorClock(happensBefore);
  if (machine.performed.wrote()) {
    const Value written = machine.performed.outcome.written;
    if (newest) locationAt(thread.location).store(written);
    thread.drift += (thread.pending->address * 0x9e3779b97f4a7c15 | 1) * (written - replaced);
  } else if (thread.pending->kind == OpKind::End) {
    thread.status = Status::Finished;
    if (thread.id >= kFewThreads) retire(thread);
    return;
  } else if (thread.status == Status::New) {
    if (!thread.isMapped) mapStack(thread);
    thread.firstRecord = thread.id < kFewThreads ? 0 : accessRecords.size();
    initialiseThreadLocals(thread);
    prepare(thread);
    floatingPointStateOf(thread.context) = std::exchange(thread.inheritedFloatingPoint, 0);
  }
  resume(thread);
  while (wantedRule != nullptr) [[unlikely]] {
      checkRules(event, std::exchange(wantedRule, nullptr));
      resume(thread);
    }
}

void expire(Thread& thread) {
  static constexpr Operation kExpiry{.kind = OpKind::Pause, .action = Action::Sleep};
  touch(thread);
  thread.pending = &kExpiry;
}

Backtrace stackOf(Thread& thread) {
  Backtrace stack;
  if (thread.status != Status::Ready) return stack;
  touch(thread);
  wantedStack = &stack;
  const auto host = hostContext;
  resume(thread);
  hostContext = host;
  wantedStack = nullptr;
  return stack;
}

Backtrace stackOfOther(Thread& thread) {
  Thread& self = *running;
  const OutsideTest outside;
  Backtrace stack = stackOf(thread);
  threadPointer.set(self.threadPointer);
  return stack;
}

bool runOnChecker(const Thread& owner, void (*body)(void*), void* argument) {
  reset(*checker, owner.id, reinterpret_cast<void* (*)(void*)>(reinterpret_cast<void (*)()>(body)), argument);
  checker->savedErrno = owner.savedErrno;
  checker->threadPointer = owner.threadPointer;
  prepare(*checker);
  resume(*checker);
  return checker->status == Status::Finished;
}

bool inRule() { return running == checker; }

void checkRulesNow(const void* rule) {
  wantedRule = rule;
  suspend();
}

}  // namespace heddle
