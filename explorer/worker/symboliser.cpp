#include "explorer/worker/symboliser.hpp"

#include <algorithm>

namespace heddle {
namespace {

constexpr std::ptrdiff_t kFramesAtEachEnd = 5;

std::string replaced(std::string text, std::string_view placeholder, const std::string& value) {
  if (const auto at = text.find(placeholder); at != std::string::npos)
    text.replace(at, placeholder.size(), value);
  return text;
}

/// One name for all the elements of an array, and for all the blocks of one type or from one line.
std::string nameOfKind(std::string_view name) {
  constexpr std::string_view kFrom = " from ";
  if (const std::size_t from = name.find(kFrom);
      name.starts_with("block#") && from != std::string_view::npos) {
    name.remove_prefix(from + kFrom.size());
    return "memory allocated at " + std::string(name.substr(0, name.find(" +")));
  }
  std::string kind = "`";
  for (std::size_t at = 0; at < name.size();) {
    const char letter = name[at++];
    const std::size_t end = std::min(name.find_first_not_of("0123456789", at), name.size());
    const bool isNumbered = (letter == '[' || letter == '#') && end != at;
    kind += !isNumbered ? std::string(1, letter) : letter == '[' ? "[*" : "";
    if (isNumbered) at = end;
  }
  return kind + '`';
}

}  // namespace

LibraryFrames libraryFrames(const std::vector<StackLine>& lines) {
  std::vector<StackLine> inner(lines.begin(), std::ranges::find_if(lines, &StackLine::isUsers));
  if (std::ssize(inner) > 2 * kFramesAtEachEnd) {
    // The standard library's frames in the middle are the first to go.
    const auto outermost = inner.end() - 1;
    inner.erase(
        std::remove_if(inner.begin() + 2, outermost, [](const StackLine& line) { return line.isStandard; }),
        outermost);
  }
  if (std::ssize(inner) > 2 * kFramesAtEachEnd)
    inner.erase(inner.begin() + kFramesAtEachEnd, inner.end() - kFramesAtEachEnd);
  LibraryFrames frames;
  for (const StackLine& line : inner) frames.push_back({*line.where, line.isStandard});
  return frames;
}

void Symboliser::refresh() {
  stacks_.resize(program_.threads().size());
  captured_.resize(program_.threads().size());
  threadPointers_.clear();
  for (ThreadId id = 0; id < program_.threads().size(); ++id) {
    ThreadView& thread = program_.thread(id);
    if (thread.status != Status::New) threadPointers_.push_back(threadPointerOf(thread));
    if (captured_[id].first == &thread && captured_[id].second == thread.epoch && !stacks_[id].empty())
      continue;
    captured_[id] = {&thread, thread.epoch};
    stacks_[id] = program_.stackOf(thread);
  }
}

Surroundings Symboliser::surroundings(const Backtrace& acting) {
  const auto add = [&](Range block, Backtrace allocatedAt) {
    blocks_.insert(std::ranges::upper_bound(blocks_, block.begin, {}, &HeapBlockView::address),
                   {block.begin, block.size(), std::move(allocatedAt)});
  };
  const std::size_t before = std::exchange(knownBlocks_, forEachAllocation(knownBlocks_, add));
  if (knownBlocks_ < before) blocks_.clear(), forEachAllocation(0, add);
  ordered_.assign(1, acting);
  for (ThreadId id = 0; id < stacks_.size(); ++id) {
    const bool isActing =
        !acting.empty() && program_.originOf(program_.thread(id)).stack.contains(acting.front().stackPointer);
    if (!isActing && !stacks_[id].empty()) ordered_.push_back(stacks_[id]);
  }
  if (!inheritedFrames().empty()) ordered_.push_back(inheritedFrames());
  return {ordered_, blocks_, threadPointers_};
}

std::string Symboliser::objectName(const ThreadView& thread) {
  const Operation& operation = *thread.pending;
  const bool isOwnWord = operation.action == Action::Sleep || operation.action == Action::Wake;
  const std::uintptr_t address = (isOwnWord ? operation.expected : operation.address) & ~kVirtualBit;
  const auto lineOf = [&](const Backtrace& origin) { return shortLine(symbols_.userLine(origin)); };
  if (std::optional<std::string> object = describeKernelObject(thread, lineOf)) return *object;
  refresh();
  const std::string name = variable(address, operation.size, stack(thread.id)).name;
  if (name != kUnknownMemory) return nameOfKind(name);
  // A library's own allocator leaves no record, but the function that uses the object is a good hint.
  const std::vector<StackLine> lines = symbols_.linesOf(stack(thread.id));
  const auto user = std::ranges::find(lines, false, &StackLine::isStandard);
  const std::string what = operation.action <= Action::CompareExchange ? "an atomic" : "an object";
  return user == lines.end() || user->where->function.empty() ? what
                                                              : what + " in `" + user->where->function + "`";
}

Variable Symboliser::variable(std::uintptr_t address, std::size_t size, const Backtrace& acting) {
  return symbols_.variableAt(address, size, surroundings(acting));
}

std::string Symboliser::show(const Variable& variable, const void* bytes, std::size_t size,
                             const Backtrace& acting) {
  return symbols_.show(variable, {static_cast<const std::byte*>(bytes), size}, surroundings(acting));
}

Violation Symboliser::describe(const Fault& fault) {
  refresh();
  Violation violation{.kind = fault.kind, .message = fault.message, .where = lineOf(fault)};
  if (const SourceLine seen = symbols_.userLine(fault.stack); violation.where.directory.empty()) {
    violation.where.directory = seen.directory;
    if (seen.line == violation.where.line) violation.where.function = seen.function;
  }
  if (fault.where.file.empty()) violation.frames = libraryFrames(symbols_.linesOf(fault.stack));
  if (fault.size != 0) {
    violation.message =
        replaced(fault.message, "{variable}", variable(fault.address, fault.size, fault.stack).name);
  }
  for (const Remark& remark : fault.remarks) {
    std::string text = replaced(remark.text, "{thread}", threadName(remark.thread));
    for (const Backtrace& origin : remark.origins)
      text = replaced(text, "{origin}", shortLine(symbols_.userLine(origin)));
    if (remark.size != 0)
      text = replaced(text, "{variable}", variable(remark.address, remark.size, remark.stack).name);
    violation.notes.push_back(
        {.where = remark.where.file.empty() ? symbols_.userLine(remark.stack) : remark.where,
         .text = text + remark.quote,
         .frames = libraryFrames(symbols_.linesOf(remark.stack))});
  }
  return violation;
}

}  // namespace heddle
