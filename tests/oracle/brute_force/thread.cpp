#include "tests/oracle/brute_force/thread.hpp"

namespace oracle {
namespace {

/// Set in a queue of waiters while one of them tests the atomic, which no notification may interrupt.
constexpr int kBeingTested = 1 << 8;

enum AtomicWaitPhase : std::uint8_t { kEntering, kComparing, kStaying, kAsleep, kLeaving };
enum WaitPhase : std::uint8_t { kTesting, kQueueing, kUnlocking, kSleeping, kRelocking };

/// Part of a `PeekLoop`'s phase between its two loads.
constexpr std::uint8_t kPeeking = 0x80;

bool doesNothing(const Thread& thread, const Instruction& instruction) {
  switch (instruction.op) {
    case Op::Assume:
    case Op::Assert: return thread.registers.last != instruction.value;
    case Op::AssertHistory: return thread.registers.history != instruction.pattern;
    case Op::BeginRule: return thread.rules[instruction.object] != nullptr;
    case Op::EndRule: return thread.rules[instruction.object] == nullptr;
    case Op::Spawn: return thread.children[instruction.object] != kNone;
    case Op::Join: return thread.children[instruction.object] == kNone || thread.joined[instruction.object];
    case Op::Lock:
    case Op::TryLock:
    case Op::LockShared:
    case Op::TryLockShared: return thread.holds[instruction.object];
    case Op::Unlock: return !thread.holds[instruction.object];
    case Op::Wait:
    case Op::TimedWait:
    case Op::WaitUntil: return !thread.holds[0];
    default: return false;
  }
}

class Reactions {
 public:
  Reactions(const Thread& thread, int value)
      : thread_(thread), instruction_(*thread.instruction()), value_(value) {}

  std::vector<Reaction> all() && {
    const Op op = instruction_.op;
    if (op <= Op::PlainWrite) {
      access();
    } else if (op <= Op::Unlock) {
      lock();
    } else if (op <= Op::WaitUntil) {
      wait();
    } else if (op == Op::AtomicWait) {
      atomicWait();
    } else if (op <= Op::NotifyAll) {
      notify();
    } else if (op <= Op::Release) {
      semaphore();
    } else {
      loop();
    }
    for (Reaction& reaction : reactions_) {
      if (reaction.after.phase == thread_.phase) reaction.after.finishInstruction();
    }
    return std::move(reactions_);
  }

 private:
  /// The instruction is finished unless the caller changes the phase of the thread returned.
  Thread& add(Kind kind, Order order, int value, bool locked = false) {
    const Event event{.kind = kind,
                      .order = order,
                      .locked = locked,
                      .fresh = thread_.location() >= kFirstLock,
                      .value = static_cast<std::int16_t>(value)};
    return reactions_.emplace_back(Reaction{event, thread_}).after;
  }
  Thread& read(Order order) { return add(Kind::Read, order, value_); }
  Thread& update(Order order, int written) { return add(Kind::Update, order, written); }
  Thread& failToUpdate(Order order, bool locked = true) {
    Thread& after = add(Kind::Read, order, value_, locked);
    reactions_.back().event.fresh = false;
    return after;
  }

  void access() {
    const Order order = instruction_.order;
    const int operand = thread_.registers.operand(instruction_);
    const bool matches = value_ == instruction_.expected;
    switch (instruction_.op) {
      case Op::Load: return read(order).registers.note(value_);
      case Op::PlainRead: return read(Order::Plain).registers.note(value_);
      case Op::Store: add(Kind::Write, order, operand); return;
      case Op::PlainWrite: add(Kind::Write, Order::Plain, operand); return;
      case Op::FetchAdd:
        if (instruction_.style == Style::Discards) return void(update(order, value_ + operand));
        return update(order, value_ + operand).registers.note(value_);
      case Op::Exchange: return update(order, operand).registers.note(value_);
      case Op::CompareExchange:
        return (matches ? update(order, operand) : failToUpdate(instruction_.failureOrder))
            .registers.note(value_);
      default:
        if (matches) update(order, operand).registers.note(1);
        failToUpdate(instruction_.failureOrder).registers.note(0);
        reactions_.back().spurious = matches;
    }
  }

  void lock() {
    const Op op = instruction_.op;
    if (op == Op::Unlock) {
      update(Order::Release, value_ == kExclusive ? 0 : value_ - 1).holds[instruction_.object] = false;
      reactions_.back().event.shared = value_ != kExclusive;
      return;
    }
    const bool shared = op == Op::LockShared || op == Op::TryLockShared;
    const bool tries = op == Op::TryLock || op == Op::TryLockShared;
    if (shared ? value_ != kExclusive : value_ == 0) {
      Thread& owner = update(Order::Acquire, shared ? value_ + 1 : kExclusive);
      owner.holds[instruction_.object] = true;
      reactions_.back().event.shared = shared;
      if (tries) owner.registers.note(1);
    } else if (tries) {
      failToUpdate(Order::Relaxed, instruction_.object != kSharedMutex).registers.note(0);
      reactions_.back().timesOut = reactions_.back().endsWait = instruction_.style == Style::Timed;
    }
  }

  // A condition variable holds the set of its waiters.
  void wait() {
    const int self = 1 << thread_.id;
    switch (thread_.phase) {
      case kTesting: read(Order::Relaxed).phase = value_ == instruction_.value ? kTesting : kQueueing; break;
      case kQueueing: update(Order::Relaxed, value_ | self).phase = kUnlocking; break;
      case kUnlocking: update(Order::Release, 0).phase = kSleeping; break;
      case kSleeping: sleep(self); break;
      default:
        if (value_ != 0) return;
        Thread& owner = update(Order::Acquire, kExclusive);
        reactions_.back().endsWait = true;
        if (instruction_.op == Op::TimedWait) owner.registers.note(owner.timedOut);
        if (instruction_.op == Op::WaitUntil) owner.phase = kTesting;
    }
  }

  void sleep(int self) {
    const auto leave = [](Thread& waiter, bool timedOut) {
      waiter.phase = kRelocking;
      waiter.timedOut = timedOut;
    };
    if ((value_ & self) == 0) return leave(read(Order::Relaxed), false);
    if (instruction_.op == Op::TimedWait) {
      leave(update(Order::Relaxed, value_ & ~self), true);
      reactions_.back().timesOut = reactions_.back().endsWait = true;
    }
    leave(update(Order::Relaxed, value_ & ~self), false);
    reactions_.back().spurious = true;
  }

  void atomicWait() {
    const int self = 1 << thread_.id;
    const bool busy = (value_ & kBeingTested) != 0;
    switch (thread_.phase) {
      case kEntering:
        if (!busy) update(Order::Relaxed, value_ | kBeingTested).phase = kComparing;
        break;
      case kComparing:
        read(instruction_.order).phase = value_ == instruction_.value ? kStaying : kLeaving;
        reactions_.back().event.testsWait = true;
        break;
      case kStaying: update(Order::Relaxed, (value_ & ~kBeingTested) | self).phase = kAsleep; break;
      case kLeaving: update(Order::Relaxed, value_ & ~kBeingTested); break;
      default:
        sleep(self);
        for (Reaction& reaction : reactions_) reaction.after.phase = kEntering;
    }
  }

  void notify() {
    if ((value_ & kBeingTested) != 0) return;
    if (value_ == 0 || instruction_.op == Op::NotifyAll) {
      update(Order::Relaxed, 0);
    } else {
      for (int rest = value_; rest != 0; rest &= rest - 1) update(Order::Relaxed, value_ & ~(rest & -rest));
    }
    for (Reaction& reaction : reactions_) {
      reaction.event.notifies = true;
      reaction.event.onlyLoads = value_ == 0;
    }
  }

  void semaphore() {
    const bool tries = instruction_.op == Op::TryAcquire;
    if (instruction_.op == Op::Release) {
      update(Order::Release, value_ + 1);
    } else if (value_ > 0) {
      Thread& owner = update(Order::Acquire, value_ - 1);
      if (tries) owner.registers.note(1);
    } else if (tries) {
      failToUpdate(Order::Relaxed, false).registers.note(0);
      reactions_.back().endsWait = instruction_.style == Style::Timed;
    }
  }

  /// A load, and an update that finds the same value. Between them the phase is that value plus 1.
  void confirm() {
    const bool locks = instruction_.op == Op::TestThenSet;
    const int peeks = instruction_.op == Op::PeekLoop ? kPeeking : 0;
    if (thread_.phase == 0) {
      if (!locks || value_ == 0)
        read(instruction_.failureOrder).phase = static_cast<std::uint8_t>(value_ + 1 + peeks);
    } else if (thread_.phase >= kPeeking && value_ == instruction_.expected) {
      read(Order::Relaxed).registers.note(thread_.phase - kPeeking - 1 + kGaveUp);
    } else if (thread_.phase >= kPeeking) {
      read(Order::Relaxed).phase -= kPeeking;
    } else if (value_ + 1 == thread_.phase) {
      Thread& after = update(instruction_.order, locks ? 1 : scramble(value_, instruction_.value));
      if (!locks) after.registers.note(value_);
    }
  }

  void loop() {
    const Order order = instruction_.order;
    switch (instruction_.op) {
      case Op::Await:
        if (value_ == instruction_.value) read(order);
        break;
      case Op::AwaitBoth:
        if (value_ == (thread_.phase == 0 ? instruction_.value : instruction_.expected))
          read(order).phase = 1;
        break;
      case Op::AwaitAndSet:
        if (value_ == instruction_.expected) update(order, instruction_.value);
        break;
      case Op::TestAndSet:
        if (value_ != 1) update(order, 1);
        break;
      case Op::TestThenSet:
      case Op::PeekLoop:
      case Op::ReloadLoop: confirm(); break;
      default: update(order, scramble(value_, instruction_.value)).registers.note(value_);
    }
  }

  const Thread& thread_;
  const Instruction& instruction_;
  int value_;
  std::vector<Reaction> reactions_;
};

}  // namespace

bool Thread::owns(int lock) const {
  const bool waits = isAt(Op::Wait) || isAt(Op::TimedWait) || isAt(Op::WaitUntil);
  return holds[lock] && !(lock == 0 && waits && phase >= kSleeping);
}

void Thread::settle() {
  while (pc < body->size() && (!registers.passes((*body)[pc]) || doesNothing(*this, (*body)[pc]))) ++pc;
  phase = isAt(Op::Wait) || isAt(Op::TimedWait) ? kQueueing : kTesting;
  if (isAt(Op::Assume)) status = Status::Dropped;
  if (isAt(Op::Assert) || isAt(Op::AssertHistory)) status = Status::Failed;
}

void Thread::finishInstruction() {
  ++pc;
  settle();
}

int Thread::location() const {
  if (instruction() == nullptr) return kNone;
  const Op op = instruction()->op;
  const int object = instruction()->object;
  if (op == Op::AwaitBoth) return object ^ phase;
  if (op == Op::PeekLoop && phase >= kPeeking) return object ^ 1;
  if (op < Op::Fence || op >= Op::Await) return object;
  if (op == Op::PlainRead || op == Op::PlainWrite) return kAtomics + object;
  if (op < Op::Lock) return kNone;
  if (op <= Op::Unlock) return kFirstLock + object;
  if (op >= Op::Acquire) return kFirstSemaphore + object;
  if (op == Op::AtomicWait) return phase == kComparing ? 0 : kFirstCondition + object;
  if (op >= Op::NotifyOne || phase == kQueueing || phase == kSleeping) return kFirstCondition + object;
  return phase == kTesting ? instruction()->expected : kFirstLock;
}

std::vector<Reaction> react(const Thread& thread, int value) { return Reactions(thread, value).all(); }

}  // namespace oracle
