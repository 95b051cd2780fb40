#include "explorer/counterexample/narrator.hpp"

#include <algorithm>

#include "explorer/counterexample/scheduler_text.hpp"
#include "explorer/protocol/names.hpp"

namespace heddle {
namespace {

constexpr std::uint32_t kMaxPlainAccessesInStep = 12;
constexpr std::size_t kMaxShownBytes = 16;
constexpr std::size_t kMaxStepsInSummary = 6;

}  // namespace

Narrator::Narrator(Execution& execution, Symboliser& symboliser, std::set<std::uintptr_t> sharedWords)
    : execution_(execution), symboliser_(symboliser), sharedWords_(std::move(sharedWords)) {
  symboliser_.symbols().forgetBlocks();
}

void Narrator::beginTurn(const ThreadView& thread) {
  endTurn();
  story_.push_back({.actor = threadName(thread.id)});
  actor_ = &thread;
}

void Narrator::endTurn() {
  const ThreadView* thread = std::exchange(actor_, nullptr);
  if (thread == nullptr || thread->status != Status::Ready || execution_.program().status().exited) return;
  const bool spins = execution_.stutters().stopping(*thread) != nullptr;
  const Operation& awaited = ownOperation(*thread);
  const Member* member = memberOf(*thread);
  if (member != nullptr &&
      (member->stuckOn != nullptr || awaited.address == member->word() || waitsForTurn(*thread)))
    return;
  if (!spins && (execution_.canRun(*thread) || awaited.action == Action::Sleep)) return;
  symboliser_.refresh();
  std::string text = spins ? "spins" : "blocks";
  if (awaited.kind == OpKind::Join) text = "waits for " + threadName(static_cast<ThreadId>(awaited.operand));
  if (awaited.action == Action::Schedule) text = describeHandOverWait(*thread, awaited);
  add({.where = symboliser_.userLine(symboliser_.stack(thread->id)), .text = text});
}

void Narrator::add(StoryStep step) {
  if (story_.empty()) story_.push_back({.actor = threadName(kRootThread)});
  story_.back().steps.push_back(std::move(step));
  ++steps_;
}

void Narrator::run(const Pending& pending, const Decision& decision) {
  symboliser_.refresh();
  const Graph& graph = execution_.graph();
  const ThreadView& thread = execution_.program().thread(pending.thread);
  const Operation& operation = *pending.operation;
  const Value value = valueAt(graph, pending, decision.source);
  StoryStep step{.where = symboliser_.userLine(symboliser_.stack(thread.id))};
  // In explicit steps the search sees only stand-ins for accesses, which `onOperation` tells.
  const bool standsIn = execution_.settings().switchAt == SwitchAt::Explicit &&
                        operation.kind <= OpKind::Choose && operation.action != Action::Choice &&
                        operation.action != Action::Patience;
  if (!standsIn) {
    step.text = describeOperation(symboliser_, thread, operation, symboliser_.stack(thread.id),
                                  {value, decision.variant, operation.outcome(value, decision.variant)});
  }
  told_.resize(graph.size() + 2);
  if (operation.accessesMemory()) {
    const EventId source = graph.writes(pending.location)[decision.source].event;
    step.stale = decision.source != graph.newest(pending.location);
    const bool waits = operation.action == Action::Wait;
    if (operation.kind != OpKind::Store && told_[source].told && graph[source].thread() != thread.id &&
        (!waits || told_[source].wokeNobody)) {
      step.source = told_[source].index;
      step.link = operation.action == Action::Sleep ? "wake-up" : waits ? "missed" : "reads-from";
      step.unsynchronised = operation.action <= Action::CompareExchange &&
                            !(acquires(operation.order) && releases(graph[source].order));
    }
    if (step.stale && !step.text.empty()) explainStaleness(pending, decision, step);
  }
  // The write that wakes a thread stands for the notification before it.
  told_.back() = operation.action == Action::Wake ? told_[thread.epoch]
                                                  : Told{steps_, step.where, step.text, !step.text.empty()};
  told_.back().wokeNobody = operation.action == Action::Notify && value == 0;
  if (!step.text.empty()) add(std::move(step));
  plainInStep_ = 0;
  execution_.run(pending, decision);
}

void Narrator::explainStaleness(const Pending& pending, const Decision& decision, const StoryStep& step) {
  const Graph& graph = execution_.graph();
  const auto writes = graph.writes(pending.location);
  const auto noteOn = [&](EventId write, const std::string& role) {
    const std::string order = graph[write].order == Order::SeqCst ? " (seq_cst)" : "";
    staleNotes_.push_back(
        {told_[write].where, role + threadName(graph[write].thread()) + "'s " + told_[write].text + order});
  };
  const std::string own = threadName(pending.thread) + "'s " + step.text +
                          (pending.operation->order == Order::SeqCst ? " (seq_cst)" : "");
  if (pending.operation->kind == OpKind::Store) {
    staleNotes_.push_back({step.where, own + " takes effect early"});
    return noteOn(writes[decision.source + 1].event, "it is overwritten by ");
  }
  const EventId source = writes[decision.source].event;
  staleNotes_.push_back(
      {step.where, own + " is stale" + (source == 0 ? ": it reads the initial value" : "")});
  if (source != 0) noteOn(source, "it reads ");
  noteOn(writes.back().event, "it misses ");
}

void Narrator::addFailure(const Violation& violation) {
  const std::string message = violation.message.substr(0, violation.message.find('\n'));
  std::string text = std::string(name(violation.kind)) + ": " + message;
  if (violation.kind == ViolationKind::Assertion) text = "assertion fails: " + message;
  if (violation.kind == ViolationKind::Invariant) text = "rule breaks: " + message;
  if (violation.kind == ViolationKind::Deadlock || violation.kind == ViolationKind::Livelock) endTurn();
  add({.where = violation.where, .text = text, .fails = true});
}

void Narrator::onAccess(const MemoryAccess& access) {
  onStepEnd();
  if (!sharedWords_.contains(alignDown(access.address, 8)) || ++plainInStep_ > kMaxPlainAccessesInStep)
    return;
  const Backtrace stack = captureStack();
  runOutsideTest([&] {
    const Variable variable = symboliser_.variable(access.address, access.size, stack);
    std::string text = (access.writes ? "write " : "read ") + variable.name;
    if (access.size <= kMaxShownBytes && access.writes) write_ = {variable, access, stack};
    if (access.size <= kMaxShownBytes && !access.writes) {
      text += " -> " + symboliser_.show(variable, pointerTo(access.address), access.size, stack);
    }
    add({.where = symboliser_.userLine(stack), .text = text});
  });
}

void Narrator::onOperation(const Operation& operation, const Performed& result) {
  onStepEnd();
  const ThreadView& thread = execution_.current();
  const Backtrace stack = captureStack();
  runOutsideTest([&] {
    std::string text = describeOperation(symboliser_, thread, operation, stack, result);
    if (!text.empty()) add({.where = symboliser_.userLine(stack), .text = std::move(text)});
  });
}

void Narrator::onFree(Range block) {
  onStepEnd();
  const auto shared = sharedWords_.lower_bound(block.begin);
  if (shared == sharedWords_.end() || *shared >= block.end) return;
  const Backtrace stack = captureStack();
  runOutsideTest([&] {
    add({.where = symboliser_.userLine(stack),
         .text = "free " + symboliser_.variable(block.begin, block.size(), stack).name});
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
    story_.back().steps.back().text +=
        " <- " +
        symboliser_.show(write.variable, pointerTo(write.access.address), write.access.size, write.stack);
  });
}

std::string Narrator::summary(std::size_t turn) const {
  const std::vector<StoryStep>& steps = story_[turn].steps;
  const std::size_t first = steps.size() > kMaxStepsInSummary ? steps.size() - kMaxStepsInSummary : 0;
  std::string text = first == 0 ? "" : "...";
  const SourceLine* line = nullptr;
  for (const StoryStep& step : std::span(steps).subspan(first)) {
    if (!text.empty()) text += ", ";
    const bool moved = line == nullptr || line->line != step.where.line || line->file != step.where.file;
    if (moved && !step.where.file.empty()) text += shortLine(step.where) + " ";
    text += step.text;
    line = &step.where;
  }
  return text;
}

}  // namespace heddle
