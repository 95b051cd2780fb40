#include "explorer/worker/symboliser.hpp"

#include <algorithm>

#include "explorer/worker/started_test.hpp"
#include "runtime/memory/heap.hpp"
#include "runtime/machine/native.hpp"

namespace heddle {
namespace {

std::string replaced(std::string text, std::string_view placeholder, const std::string& value) {
  if (const auto at = text.find(placeholder); at != std::string::npos)
    text.replace(at, placeholder.size(), value);
  return text;
}

}  // namespace

std::string threadName(ThreadId thread) {
  return thread == kRootThread ? "root" : "thread " + std::to_string(thread - 1);
}

std::string shortLine(const SourceLine& where) {
  if (where.file.empty()) return "an unknown line";
  return where.file.substr(where.file.rfind('/') + 1) + ":" + std::to_string(where.line);
}

void Symboliser::refresh() {
  stacks_.resize(machine.program.threads);
  captured_.resize(machine.program.threads);
  threadPointers_.clear();
  for (ThreadId id = 0; id < machine.program.threads; ++id) {
    Thread& thread = *machine.threads[id];
    if (thread.status != Status::New) threadPointers_.push_back(thread.threadPointer);
    if (captured_[id].first == &thread && captured_[id].second == thread.epoch && !stacks_[id].empty())
      continue;
    captured_[id] = {&thread, thread.epoch};
    stacks_[id] = stackOf(thread);
  }
}

Surroundings Symboliser::surroundings(const Backtrace& acting) {
  if (knownBlocks_ > heapBlocks.size()) blocks_.clear(), knownBlocks_ = 0;
  for (; knownBlocks_ < heapBlocks.size(); ++knownBlocks_) {
    const HeapBlock& block = heapBlocks[knownBlocks_];
    if (block.allocatedAt == kInternalBlock) continue;
    blocks_.insert(std::ranges::upper_bound(blocks_, block.range.begin, {}, &HeapBlockView::address),
                   {block.range.begin, block.range.size(), loadTrace(block.allocatedAt)});
  }
  ordered_.assign(1, acting);
  for (ThreadId id = 0; id < stacks_.size(); ++id) {
    const bool isActing = !acting.empty() && machine.threads[id]->stack.contains(acting.front().stackPointer);
    if (!isActing && !stacks_[id].empty()) ordered_.push_back(stacks_[id]);
  }
  if (inheritance.taken) ordered_.push_back(inheritance.frames);
  return {ordered_, blocks_, threadPointers_};
}

Variable Symboliser::variable(std::uintptr_t address, std::size_t size, const Backtrace& acting) {
  return symbols_.variableAt(address, size, surroundings(acting));
}

std::string Symboliser::show(const Variable& variable, const void* bytes, std::size_t size,
                        const Backtrace& acting) {
  return symbols_.show(variable, {static_cast<const std::byte*>(bytes), size}, surroundings(acting));
}

SourceLine Symboliser::lineOf(const Fault& fault) {
  return fault.where.file.empty() ? symbols_.userLine(fault.stack) : fault.where;
}

Violation Symboliser::describe(const Fault& fault) {
  refresh();
  Violation violation{.kind = fault.kind, .message = fault.message, .where = lineOf(fault)};
  if (const SourceLine seen = symbols_.userLine(fault.stack); violation.where.directory.empty()) {
    violation.where.directory = seen.directory;
    if (seen.line == violation.where.line) violation.where.function = seen.function;
  }
  if (fault.size != 0) {
    violation.message =
        replaced(fault.message, "{variable}", variable(fault.address, fault.size, fault.stack).name);
  }
  for (const Remark& remark : fault.remarks) {
    std::string text = replaced(remark.text, "{thread}", threadName(remark.thread));
    if (remark.size != 0)
      text = replaced(text, "{variable}", variable(remark.address, remark.size, remark.stack).name);
    violation.notes.push_back(
        {remark.where.file.empty() ? symbols_.userLine(remark.stack) : remark.where, text + remark.quote});
  }
  return violation;
}

void Symboliser::throwIfRefused() {
  if (!machine.refusal) return;
  const SourceLine where = symbols_.userLine(machine.refusal->stack);
  throw Uncheckable((where.file.empty() ? "" : where.file + ":" + std::to_string(where.line) + ": ") +
                    machine.refusal->message);
}

}  // namespace heddle
