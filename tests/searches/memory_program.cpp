#include "tests/searches/memory_program.hpp"

#include <algorithm>

namespace heddle::testing {
namespace {

constexpr std::uintptr_t kPlainAddresses = 1000;

Outcome adding(const Operation& operation, Value read, std::uint32_t /*variant*/) {
  return {.written = read + operation.operand, .effect = Effect::Writes};
}

Outcome turning(const Operation& operation, Value read, std::uint32_t /*variant*/) {
  return {.written = operation.operand,
          .effect = read == operation.operand ? Effect::Blocks : Effect::Writes};
}

LocationId locationOf(const Instruction& instruction) {
  const bool isMutex = instruction.kind == Instruction::Lock || instruction.kind == Instruction::Unlock;
  return 1 + instruction.object + (isMutex ? MemoryProgram::kObjects : 0);
}

Operation operationOf(const Instruction& instruction) {
  if (instruction.kind == Instruction::Fence) return {.kind = OpKind::Fence, .order = instruction.order};
  Operation operation{.kind = OpKind::Update,
                      .order = instruction.order,
                      .size = 8,
                      .address = 8 * std::uintptr_t{locationOf(instruction)},
                      .operand = instruction.value,
                      .transition = adding};
  operation.adds = instruction.kind == Instruction::Add || instruction.kind == Instruction::Count;
  if (operation.adds) return operation;
  if (instruction.kind <= Instruction::Await) {
    operation.kind = instruction.kind == Instruction::Store ? OpKind::Store : OpKind::Load;
    operation.transition = nullptr;
    return operation;
  }
  const bool locks = instruction.kind == Instruction::Lock;
  operation.order = locks ? Order::Acquire : Order::Release;
  operation.action = locks ? Action::Lock : Action::Unlock;
  operation.operand = operation.blocking = locks;
  operation.fresh = true;
  operation.transition = turning;
  return operation;
}

}  // namespace

MemoryProgram::MemoryProgram(std::vector<Body> bodies)
    : Program(static_cast<ProgramView&>(*this)), bodies_(std::move(bodies)) {
  ProgramView::status = &state_.status;
  for (LocationId id = 1; id < state_.locations.size(); ++id)
    locationViews.push_back({8 * std::uintptr_t{id}, 8, 8, &state_.locations[id]});
  for (Thread& thread : state_.threads) {
    thread.pathHash = thread.id = static_cast<ThreadId>(threadViews.size());
    thread.pending = &thread.operation;
    thread.operation.kind = OpKind::Start;
    threadViews.push_back(&thread);
  }
  state_.threads[0].status = Status::Ready;
  state_.threads[0].operation.kind = OpKind::Spawn;
}

void MemoryProgram::advanceRoot(Thread& root) {
  const std::size_t children = bodies_.size();
  if (root.operation.kind == OpKind::Spawn) state_.threads[state_.status.threads++].epoch = root.epoch;
  if (root.operation.kind == OpKind::Exit) {
    Reads reads;
    for (const Thread& child : std::span(state_.threads).subspan(1, children)) reads.push_back(child.reads);
    outcomes.insert(reads);
    state_.status.exited = true;
    root.status = Status::Finished;
  }
  if (++root.next >= children)
    root.operation = {.kind = root.next < 2 * children ? OpKind::Join : OpKind::Exit,
                      .operand = root.next - children + 1};
}

void MemoryProgram::advance(ThreadView& view, EventId event, const EventId* happensBefore, bool newest) {
  Thread& thread = state_.threads[view.id];
  const EventId before = std::exchange(thread.epoch, event);
  ++stepsTaken;
  thread.repeat = {};
  if (thread.id == kRootThread) return advanceRoot(thread);
  if (performed.wrote() && newest) state_.locations[thread.location] = performed.outcome.written;
  if (thread.operation.kind == OpKind::End) {
    thread.status = Status::Finished;
    return;
  }
  if (std::exchange(thread.status, Status::Ready) != Status::New) {
    const Instruction& done = bodies_[thread.id - 1][thread.next];
    if (done.kind == Instruction::Await && performed.read != done.value) {
      if (!findsLoopsByStates) thread.repeat = {.since = before, .sameState = true};
      return;
    }
    if (done.kind == Instruction::Load || done.kind == Instruction::Add)
      thread.reads.push_back(performed.read);
    ++thread.next;
  }
  runToOperation(thread, happensBefore);
}

void MemoryProgram::runToOperation(Thread& thread, const EventId* happensBefore) {
  const Body& body = bodies_[thread.id - 1];
  for (; thread.next < body.size() && thread.live(); ++thread.next) {
    const Instruction& instruction = body[thread.next];
    if (instruction.kind <= Instruction::Fence) {
      thread.operation = operationOf(instruction);
      thread.location = locationOf(instruction);
      return;
    }
    if (instruction.kind == Instruction::Fail) {
      fail(thread, ViolationKind::Assertion);
    } else if (instruction.kind != Instruction::SkipUnless) {
      access(thread, instruction, happensBefore);
    } else if (thread.reads.empty() || thread.reads.back() != instruction.value) {
      ++thread.next;
    }
  }
  thread.operation = {.kind = OpKind::End};
}

// The state search gets no help in finding a race, except when it replays one.
void MemoryProgram::access(Thread& thread, const Instruction& instruction, const EventId* happensBefore) {
  const bool writes = instruction.kind == Instruction::Write;
  if (observer != nullptr) observer->onAccess({kPlainAddresses + instruction.object, 1, writes});
  const auto races = [&](const Access& other) {
    return other.instruction.object == instruction.object && other.thread != thread.id &&
           (writes || other.instruction.kind == Instruction::Write) &&
           other.epoch >= happensBefore[other.thread];
  };
  if (!(findsLoopsByStates && observer != nullptr) && std::ranges::any_of(state_.accesses, races))
    return fail(thread, ViolationKind::DataRace);
  state_.accesses.push_back({instruction, thread.id, thread.epoch});
  if (writes) {
    state_.plain[instruction.object] = instruction.value;
  } else {
    thread.reads.push_back(state_.plain[instruction.object]);
  }
}

void MemoryProgram::fail(Thread& thread, ViolationKind kind) {
  ProgramView::faults.push_back({.kind = kind, .thread = thread.id, .event = thread.epoch});
  thread.status = Status::Stopped;
  state_.status.hasStopped = true;
}

void MemoryProgram::stop(ThreadView& thread, EventId event, bool newest) {
  if (performed.wrote() && newest) state_.locations[thread.location] = performed.outcome.written;
  thread.epoch = event;
  thread.status = Status::Stopped;
  state_.status.hasStopped = true;
}

std::size_t MemoryProgram::saveCheckpoint() {
  state_.faults = ProgramView::faults.size();
  checkpoints_.push_back(state_);
  return sizeof state_;
}

void MemoryProgram::restoreCheckpoint(std::size_t index) {
  checkpoints_.resize(index + 1);
  state_ = checkpoints_.back();
  ProgramView::faults.resize(state_.faults);
}

Fingerprint MemoryProgram::fingerprint() const {
  Fingerprint print;
  for (const Value value : state_.locations) print.add(value);
  for (const Value value : state_.plain) print.add(value);
  for (const Thread& thread : state_.threads) {
    print.add(static_cast<std::uint64_t>(thread.status)).add(thread.next).add(thread.reads.size());
    for (const Value value : thread.reads) print.add(value);
  }
  return print;
}

std::uint32_t MemoryProgram::callChainOf(const ThreadView& thread) const {
  return thread.id << 16 | state_.threads[thread.id].next;
}

Fault MemoryProgram::describeStandstill(const std::function<bool(const ThreadView&)>& spins) {
  const bool isLive =
      std::ranges::any_of(threads(), [&](const ThreadView* thread) { return spins(*thread); });
  return {.kind = isLive ? ViolationKind::Livelock : ViolationKind::Deadlock};
}

}  // namespace heddle::testing
