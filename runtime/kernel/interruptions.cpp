#include "runtime/kernel/interruptions.hpp"

#include <array>
#include <utility>
#include "runtime/hooks/threading/threads.hpp"
#include "runtime/kernel/call.hpp"
#include "runtime/kernel/process_barriers.hpp"
#include "runtime/kernel/signals/signals.hpp"
#include "runtime/kernel/words.hpp"
#include "runtime/machine/notices.hpp"
#include "runtime/machine/regions.hpp"
#include "runtime/objects/deadlines.hpp"

namespace heddle::kernel {
namespace {

bool isCancelled() {
  return imports().cancels && !peekAt(*running).cancelIsDisabled && running->quiet == 0 && !inRule() &&
         loadWord(wordIn(Table::Cancels, running->pathHash)) != 0;
}

[[noreturn]] void actOnCancel() {
  KernelThread& own = kernelThread();
  own.cancelIsDisabled = true;
  own.call = nullptr;
  own.awaited = nullptr;
  own.isLooking = false;
  updateInterruptibility();
  heddle_hook_pthread_exit(PTHREAD_CANCELED);
}

// A wait with a deadline is left as it is: the executions in which it times out stand for the others.
bool mayWaitLong(const Operation& operation) {
  if (operation.kind == OpKind::Join) return endsAreAnnounced();
  if (operation.action == Action::Kernel && !isTransaction(operation)) return false;
  return operation.blocking && operation.action != Action::Internal && operation.action != Action::Notify &&
         operation.action != Action::Schedule && !operation.isTimedSleep() && remainingWait(*running) == 0;
}

/// A signal that has been sent reaches a running thread some time later, but by its next system call.
bool mayOvertakeSignal(const Operation& operation) {
  return operation.kind <= OpKind::Fence && operation.action != Action::Kernel;
}

/// The transitions that have been tried. A search may keep an operation, so all of it has to be in its
/// members.
std::array<Transition, 64> triedTransitions{};

template <std::size_t kIndex>
Outcome trying(const Operation& operation, Value read, std::uint32_t variant) {
  const Outcome outcome = triedTransitions[kIndex](operation, read, variant);
  return outcome.effect == Effect::Blocks ? Outcome{} : outcome;
}

Operation attemptAt(Operation operation) {
  static constexpr auto kAttempts = []<std::size_t... kIndex>(std::index_sequence<kIndex...>) {
    return std::array{trying<kIndex>...};
  }
  (std::make_index_sequence<triedTransitions.size()>());
  if (operation.kind == OpKind::Join) return lookingForEnd(*machine.threads[operation.operand]);
  std::size_t index = 0;
  while (triedTransitions.at(index) != nullptr && triedTransitions[index] != operation.transition) ++index;
  if (triedTransitions[index] == nullptr) ++machine.discoveries;
  triedTransitions[index] = std::exchange(operation.transition, kAttempts[index]);
  operation.blocking = false;
  return operation;
}

bool endsWait(InterruptibleCall* call) {
  if (call != nullptr && isCancelled()) {
    if (!call->defersCancel) actOnCancel();
    return true;
  }
  const Handled handled = kernelThread().watches ? deliverSignals() : Handled::None;
  if (call == nullptr || handled == Handled::None) return false;
  return call->restart == Restart::Never ||
         (call->restart == Restart::IfAsked && handled == Handled::Interrupting);
}

Performed waitInterruptibly(const Operation& operation, LoopPoint loopPoint) {
  KernelThread& own = kernelThread();
  const bool joins = operation.kind == OpKind::Join;
  const bool isCalls = own.call != nullptr && !own.call->wasInterrupted && operation.action != Action::Relock;
  if (!isCalls && !own.watches) return perform(operation, loopPoint);
  const Operation attempt = attemptAt(operation);
  // The end of a wait on a condition variable has state in its hook, which two visits may not share.
  if (operation.action != Action::Relock) loopPoint = LoopPoint::Yes;
  own.awaited = &operation;
  Performed performed;
  for (const std::uint64_t learnt = running->hook.history;; loopPoint = LoopPoint::Yes) {
    forgetResults(learnt);
    performed = perform(attempt, loopPoint);
    if (joins ? performed.read != 0 : performed.wrote()) break;
    if (loopPoint == LoopPoint::No) ++running->progress;
    if (endsWait(isCalls ? own.call : nullptr)) {
      own.call->wasInterrupted = true;
      break;
    }
  }
  own.awaited = nullptr;
  return joins && performed.read != 0 ? perform(operation) : performed;
}

}  // namespace

void updateInterruptibility() {
  const KernelThread& own = peekAt(*running);
  running->isInterruptible = !own.isLooking && (own.watches || own.call != nullptr || imports().barriers);
}

InterruptibleCall::InterruptibleCall(Restart how, const sigset_t* mask) : restart(how) {
  testCancel();
  isRegistered_ = (imports().cancels || peekAt(*running).watches || mask != nullptr) && running->quiet == 0;
  if (!isRegistered_) return;
  KernelThread& own = kernelThread();
  own.call = this;
  if (mask != nullptr) {
    didWatch_ = std::exchange(own.watches, true);
    mask_ = own.mask;
    setMask(readSignalSet(mask));
  }
  updateInterruptibility();
}

InterruptibleCall::~InterruptibleCall() {
  if (!isRegistered_ || kernelThread().call != this) return;
  KernelThread& own = kernelThread();
  own.call = nullptr;
  if (mask_) own.watches = didWatch_, setMask(*mask_);
  updateInterruptibility();
}

Nanoseconds InterruptibleCall::cutShort(Nanoseconds timeout) {
  const auto transition = [](const Operation&, Value, std::uint32_t variant) {
    return Outcome{.variants = 2, .cause = variant == 0 ? Cause::Ordinary : Cause::Spurious};
  };
  waits_ = timeout != 0;
  const bool mayEnd = restart == Restart::Never || peekAt(*running).hasInterruptingHandler;
  if (!waits_ || !mayEnd || !machine.options.allowsSpurious || running->quiet != 0) return timeout;
  const Operation choice{
      .kind = OpKind::Choose, .action = Action::Patience, .address = kKernelWords, .transition = transition};
  wasCutShort_ = perform(choice).variant != 0;
  return wasCutShort_ ? 0 : timeout;
}

Result InterruptibleCall::finish(Result result) {
  if (result != -EAGAIN || (!waits_ && !mask_)) return result;
  testCancel();
  const bool handled = peekAt(*running).watches && deliverSignals() != Handled::None;
  return wasCutShort_ || handled ? -EINTR : result;
}

bool InterruptibleCall::isEndedBySignal() const {
  return peekAt(*running).watches && running->quiet == 0 && deliverSignals(true) != Handled::None;
}

void testCancel() {
  if (isCancelled()) actOnCancel();
}

void requestCancel(const Thread& thread) {
  if (!imports().cancels)
    refuse("pthread_cancel is not modelled if it is looked up at run time: call it by name");
  machine.identityWasRead = true;
  Operation request = exchanging(wordIn(Table::Cancels, thread.pathHash), 1);
  request.expected = thread.threadPointer;
  perform(request);
  noteInterruptionOf(thread);
}

void noteInterruptionOf(const Thread& thread) {
  if (remainingWait(thread) != 0)
    noteCaveat(
        "{line} interrupts a wait that outlasts --patience, which takes effect only when that times out");
}

const Thread& makeNextChild() {
  Thread& parent = *running;
  const OutsideTest outside;
  return childThread(parent, parent.children);
}

KernelThread* prepareChild() {
  const KernelThread& own = peekAt(*running);
  publishChild();
  // A sleep is then more than a delay: the thread may be cancelled in it.
  if (imports().cancels) machine.options.settings.disabled |= bitOf(Pruning::BackOff);
  if (imports().barriers) {
    makeNextChild();
    admitBarriers(running->children + 1);
    updateInterruptibility();
  }
  if (own.mask == 0 && !own.watches && !own.hasInterruptingHandler) return nullptr;
  return makeInternal(KernelThread{
      .mask = own.mask, .watches = own.watches, .hasInterruptingHandler = own.hasInterruptingHandler});
}

void adoptChild(Thread& child, KernelThread* state) {
  child.isInterruptible = imports().barriers || (state != nullptr && state->watches);
  if (state != nullptr) child.extras = makeInternal(ThreadExtras{.kernel = state});
}

bool endsAreAnnounced() { return imports().cancels || imports().sendsSignals || imports().timesJoins; }

void announceEnd() {
  if (!endsAreAnnounced()) return;
  const bool watched = peekAt(*running).watches;
  if (watched) {
    deliverSignals();
    kernelThread().watches = false;
    updateInterruptibility();
  }
  Operation end = exchanging(wordIn(Table::Ends, running->pathHash), 1);
  end.size = 4;
  perform(end);
  if (watched) passOnSignals(*running);
}

Operation lookingForEnd(const Thread& thread) {
  Operation look = loading(wordIn(Table::Ends, thread.pathHash));
  look.order = Order::Relaxed;
  look.size = 4;
  return look;
}

}  // namespace heddle::kernel

namespace heddle {

// A system call is one step for a handler, except while it waits.
Performed performInterruptibly(const Operation& operation, LoopPoint loopPoint) {
  using namespace kernel;
  const Looking looking;
  const bool isWithinCall = operation.action == Action::Kernel && loopPoint == LoopPoint::No;
  if (operation.continuesStep || running->testsBeforeWaiting || running->quiet != 0)
    return perform(operation, loopPoint);
  if (kernelThread().watches && !isWithinCall && operation.address != kKernelWords) {
    const std::uint64_t learnt = running->hook.history;
    deliverSignals(mayOvertakeSignal(operation));
    forgetResults(learnt);
  }
  if (imports().barriers && operation.accessesMemory() && operation.action <= Action::CompareExchange) {
    admitBarriers(running->children);
    const Performed performed = perform(operation, loopPoint);
    admitBarriers(running->children);
    return performed;
  }
  return mayWaitLong(operation) ? waitInterruptibly(operation, loopPoint) : perform(operation, loopPoint);
}

}  // namespace heddle
