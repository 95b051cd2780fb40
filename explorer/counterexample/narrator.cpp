#include "explorer/counterexample/narrator.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "explorer/counterexample/scheduler_text.hpp"
#include "explorer/protocol/names.hpp"

namespace heddle {
namespace {

constexpr std::uint32_t kMaxPlainAccessesInStep = 12;
constexpr std::size_t kMaxShownBytes = 16;
constexpr std::size_t kMaxStepsBeforeEnd = 5000;
constexpr EventId kEventsOfEnd = 300;
constexpr Verb kDoes{"does", "did", "done"};
constexpr Verb kMakes{"makes", "made", "made"};

ThreadId allocatorOf(const Program& program, std::uintptr_t address) {
  for (const BlockView& block : program.heapBlocks()) {
    if (block.range.begin == address) return block.allocatedBy;
  }
  return kNoThread;
}

}  // namespace

Narrator::Narrator(Execution& execution, Symboliser& symboliser, Outline outline, double seconds)
    : execution_(execution),
      symboliser_(symboliser),
      outline_(std::move(outline)),
      middle_(seconds / 2),
      end_(seconds) {
  symboliser_.symbols().forgetBlocks();
}

bool Narrator::isWorthTelling(EventId event) const {
  if (outline_.keyEvents.contains(event)) return true;
  if (event + kEventsOfEnd > outline_.length) return !end_.passed();
  return story_.deeds.size() < kMaxStepsBeforeEnd && !middle_.passed();
}

void Narrator::beginTurn(const ThreadView& thread) {
  endTurn();
  story_.turns.push_back({.actor = threadName(thread.id)});
  actor_ = &thread;
}

void Narrator::endTurn() {
  const ThreadView* thread = std::exchange(actor_, nullptr);
  if (thread == nullptr || !tells_ || thread->status != Status::Ready || execution_.program().status().exited)
    return;
  const bool spins = execution_.stutters().stopping(*thread) != nullptr;
  const Operation& awaited = ownOperation(*thread);
  const Member* member = memberOf(*thread);
  if (member != nullptr &&
      (member->stuckOn != nullptr || awaited.address == member->word() || waitsForTurn(*thread)))
    return;
  if (!spins && (execution_.canRun(*thread) || awaited.action == Action::Sleep)) return;
  symboliser_.refresh();
  Deed deed = sites_.deedAt(thread->id, symboliser_.stack(thread->id));
  deed.event = thread->epoch;
  deed.movesThreads = true;
  const auto lineOf = [&](const Backtrace& origin) { return shortLine(symboliser_.userLine(origin)); };
  const bool waits = !spins || waitsBetweenSignals(*thread);
  deed.step.text = waits ? describeKernelWait(*thread, lineOf).value_or("blocks") : "spins";
  if (awaited.kind == OpKind::Join)
    deed.step.text = "waits for " + threadName(static_cast<ThreadId>(awaited.operand));
  if (awaited.action == Action::Schedule) deed.step.text = describeHandOverWait(*thread, awaited);
  add(std::move(deed));
}

Deed& Narrator::add(Deed deed) {
  if (story_.turns.empty()) story_.turns.push_back({.actor = threadName(kRootThread)});
  deed.turn = story_.turns.size() - 1;
  if (const std::uint32_t untold = std::exchange(untoldSteps_, 0); untold != 0) {
    story_.deeds.push_back({.step = {.text = fmt::format("... {} steps that are not told ...", untold)},
                            .turn = deed.turn,
                            .thread = kNoThread,
                            .isNotable = true});
  }
  return story_.deeds.emplace_back(std::move(deed));
}

Deed Narrator::describe(const ThreadView& thread, const Operation& operation, const Backtrace& stack) {
  Deed deed = sites_.deedAt(thread.id, stack);
  deed.isOperation = true;
  deed.action = operation.action;
  deed.movesThreads = operation.kind == OpKind::Spawn || operation.kind == OpKind::Join ||
                      operation.action == Action::Wait || operation.action == Action::Kernel;
  deed.endsWait = operation.action == Action::Unlock && operation.continuesStep;
  if (operation.accessesMemory()) deed.memory = {operation.address, operation.address + operation.size};
  return deed;
}

void Narrator::run(const Pending& pending, const Decision& decision) {
  const EventId event = execution_.size() + 1;
  stepOf_.resize(event + 1);
  tells_ = isWorthTelling(event);
  if (tells_) {
    tell(pending, decision);
  } else if (!pending.operation->continuesStep) {
    ++untoldSteps_;
  }
  plainInStep_ = 0;
  execution_.run(pending, decision);
}

void Narrator::tell(const Pending& pending, const Decision& decision) {
  const Graph& graph = execution_.graph();
  const ThreadView& thread = execution_.program().thread(pending.thread);
  const Operation& operation = *pending.operation;
  // The write that wakes a thread stands for the notification before it.
  if (operation.action == Action::Wake) stepOf_.back() = stepOf_[thread.epoch];
  // In explicit steps the search sees only stand-ins for accesses, which `onOperation` tells.
  if (execution_.settings().switchAt == SwitchAt::Explicit && operation.kind <= OpKind::Choose &&
      operation.action != Action::Choice && operation.action != Action::Patience)
    return;

  symboliser_.refresh();
  const Backtrace& stack = symboliser_.stack(thread.id);
  const Value value = valueAt(graph, pending, decision.source);
  const Performed result{value, decision.variant, operation.outcome(value, decision.variant)};
  const Variable subject = subjectOf(symboliser_, operation, stack);
  std::string text = describeOperation(symboliser_, thread, operation, subject, stack, result);
  if (text.empty()) return;
  Deed& deed = add(describe(thread, operation, stack));
  stepOf_.back() = static_cast<std::uint32_t>(story_.deeds.size() - 1);
  deed.step.text = std::move(text);
  deed.event = graph.size() + 1;
  deed.writes = result.wrote();
  deed.isNotable = result.outcome.cause != Cause::Ordinary || operation.action == Action::Choice;
  if (operation.action == Action::Kernel) deed.phrase = {kDoes, fmt::format("\"{}\"", deed.step.text)};
  if (!subject.name.empty()) deed.phrase = {verbOf(operation, deed.writes), subject.name};
  if (!operation.accessesMemory()) return;
  const EventId source = graph.writes(pending.location)[decision.source].event;
  const bool waits = operation.action == Action::Wait;
  const EventDetail& written = execution_.trail().details[source];
  const bool wokeNobody = written.action == Action::Notify && written.read == 0;
  if (operation.kind != OpKind::Store && stepOf_[source] && graph[source].thread() != thread.id &&
      (!waits || wokeNobody)) {
    deed.step.source = stepOf_[source];
    deed.step.link = operation.action == Action::Sleep ? "wake-up" : waits ? "missed" : "reads-from";
    deed.step.unsynchronised = operation.action <= Action::CompareExchange &&
                               !(acquires(operation.order) && releases(graph[source].order));
  }
  if (decision.source != graph.newest(pending.location)) explainStaleness(pending, decision, deed);
}

void Narrator::explainStaleness(const Pending& pending, const Decision& decision, Deed& deed) {
  const Graph& graph = execution_.graph();
  const auto writes = graph.writes(pending.location);
  const auto noteOn = [&](EventId event, Order order, std::string_view before, std::string_view after) {
    if (!stepOf_[event]) return;
    Deed& noted = story_.deeds[*stepOf_[event]];
    noted.isNotable = true;
    staleNotes_.push_back({noted.step.where,
                           fmt::format("{}{}'s {}{}{}", before, threadName(noted.thread), noted.step.text,
                                       order == Order::SeqCst ? " (seq_cst)" : "", after),
                           stepOf_[event]});
  };
  const bool stores = pending.operation->kind == OpKind::Store;
  const EventId source = writes[decision.source].event;
  deed.step.stale = true;
  deed.missed = stores ? writes[decision.source + 1].event : writes.back().event;
  noteOn(deed.event, pending.operation->order, "",
         stores        ? " takes effect early"
         : source == 0 ? " is stale: it reads the initial value"
                       : " is stale");
  if (!stores) noteOn(source, graph[source].order, "it reads ", "");
  noteOn(deed.missed, graph[deed.missed].order, stores ? "it is overwritten by " : "it misses ", "");
}

void Narrator::addFailure(const Fault& fault, Violation& violation) {
  const std::string message = violation.message.substr(0, violation.message.find('\n'));
  const bool isStandstill = fault.kind == ViolationKind::Deadlock || fault.kind == ViolationKind::Livelock;
  if (isStandstill) endTurn();
  linkNotes(fault, violation);
  Deed deed = sites_.deedAt(fault.thread, fault.stack);
  deed.event = execution_.size();
  deed.step.where = violation.where;
  deed.step.fails = true;
  deed.step.text = fmt::format("{}: {}",
                               fault.kind == ViolationKind::Assertion   ? "assertion fails"
                               : fault.kind == ViolationKind::Invariant ? "rule breaks"
                                                                        : name(fault.kind),
                               message);
  // The line is that of a thread which is stuck, or of the one that allocated the block.
  if (fault.kind == ViolationKind::Leak) deed.thread = allocatorOf(execution_.program(), fault.address);
  if ((isStandstill || fault.kind == ViolationKind::Leak) && deed.thread != kNoThread &&
      !story_.turns.empty() && story_.turns.back().actor != threadName(deed.thread))
    story_.turns.push_back({.actor = threadName(deed.thread), .isEpilogue = true});
  add(std::move(deed));
  violation.notes.insert(violation.notes.end(), staleNotes_.begin(), staleNotes_.end());
}

void Narrator::linkNotes(const Fault& fault, Violation& violation) {
  for (std::size_t index = 0; index < fault.remarks.size(); ++index) {
    const Remark& remark = fault.remarks[index];
    Note& note = violation.notes[index];
    for (std::size_t step = story_.deeds.size(); step-- > 0;) {
      Deed& deed = story_.deeds[step];
      if (deed.thread != remark.thread || (remark.event != 0 && deed.event > remark.event)) continue;
      const bool isAccess = remark.event != 0 && fault.size != 0;
      if (sameLine(deed.step.where, note.where) &&
          (!isAccess || overlap(deed.memory, {fault.address, fault.address + fault.size}))) {
        note.step = static_cast<std::uint32_t>(step);
        deed.isNotable = true;
      }
      if (note.step || deed.event < remark.event || remark.event == 0) break;
    }
  }
}

Deed Narrator::awaitedBy(const ThreadView& thread) {
  const Operation& operation = ownOperation(thread);
  const Backtrace& stack = symboliser_.stack(thread.id);
  Deed deed = describe(thread, operation, stack);
  deed.phrase = {verbOf(operation, true), subjectOf(symboliser_, operation, stack).name};
  return deed;
}

Deed Narrator::imagine(const Touch& touch, const std::string& object) {
  Deed deed = sites_.deedAt(touch.thread, touch.stack);
  deed.memory = touch.memory;
  deed.writes = touch.writes;
  deed.event = touch.event;
  if (touch.operation) deed.action = touch.operation->action;
  const Verb plain = touch.frees ? kFrees : touch.writes ? kWrites : kReads;
  deed.phrase = {touch.operation ? verbOf(*touch.operation, touch.writes) : plain, object};
  if (deed.action == Action::Kernel) deed.phrase = {kMakes, "its system call"};
  return deed;
}

void Narrator::onAccess(const MemoryAccess& access) {
  onStepEnd();
  const std::uintptr_t word = alignDown(access.address, 8);
  if (!tells_ || !outline_.sharedWords.contains(word)) return;
  const bool isKey = outline_.keyWords.contains(word) && outline_.keyEvents.contains(execution_.size());
  if (plainInStep_ >= (isKey ? 3 : 1) * kMaxPlainAccessesInStep) return;
  ++plainInStep_;
  const Backtrace stack = captureStack();
  runOutsideTest([&] {
    const Variable variable = symboliser_.variable(access.address, access.size, stack);
    Deed& deed = add(sites_.deedAt(execution_.current().id, stack));
    deed.event = execution_.size();
    deed.memory = {access.address, access.address + access.size};
    deed.writes = access.writes;
    deed.phrase = {access.writes ? kWrites : kReads, variable.name};
    deed.step.text = (access.writes ? "write " : "read ") + variable.name;
    if (access.size <= kMaxShownBytes && access.writes) write_ = {variable, access, stack};
    if (access.size <= kMaxShownBytes && !access.writes)
      deed.step.text += " -> " + symboliser_.show(variable, pointerTo(access.address), access.size, stack);
  });
}

void Narrator::onOperation(const Operation& operation, const Performed& result) {
  onStepEnd();
  if (!tells_) return;
  const ThreadView& thread = execution_.current();
  const Backtrace stack = captureStack();
  runOutsideTest([&] {
    const Variable subject = subjectOf(symboliser_, operation, stack);
    std::string text = describeOperation(symboliser_, thread, operation, subject, stack, result);
    if (text.empty()) return;
    Deed& deed = add(describe(thread, operation, stack));
    deed.event = execution_.size();
    deed.step.text = std::move(text);
  });
}

void Narrator::onFree(Range block) {
  onStepEnd();
  const auto shared = outline_.sharedWords.lower_bound(block.begin);
  if (!tells_ || shared == outline_.sharedWords.end() || *shared >= block.end) return;
  const Backtrace stack = captureStack();
  runOutsideTest([&] {
    Deed& deed = add(sites_.deedAt(execution_.current().id, stack));
    deed.event = execution_.size();
    deed.memory = block;
    deed.writes = true;
    deed.phrase = {kFrees, symboliser_.variable(block.begin, block.size(), stack).name};
    deed.step.text = "free " + deed.phrase.object;
  });
}

// A hook comes before its write, so the value is known only at the next one. A fault means it never came.
void Narrator::onStepEnd() {
  if (!write_) return;
  runOutsideTest([&] {
    const PendingWrite write = *std::exchange(write_, std::nullopt);
    const bool faulted = !execution_.program().faults().empty() &&
                         execution_.program().faults().back().address == write.access.address;
    if (faulted) return;
    story_.deeds.back().step.text +=
        " <- " +
        symboliser_.show(write.variable, pointerTo(write.access.address), write.access.size, write.stack);
  });
}

}  // namespace heddle
