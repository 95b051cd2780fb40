#include "explorer/counterexample/call_sites.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

namespace heddle {
namespace {

constexpr Verb kCalls{"calls", "called", "called"};
constexpr Verb kConstructs{"constructs", "constructed", "constructed"};
constexpr Verb kDestroys{"destroys", "destroyed", "destroyed"};
constexpr Verb kAssigns{"assigns to", "assigned to", "assigned to"};
constexpr Verb kRuns{"runs", "ran", "run"};

bool isMain(const StackLine& line) { return line.where->function == "main"; }

/// Removes the last part of a qualified name, and returns it.
std::string_view takeLastName(std::string_view& name) {
  const std::size_t colons = name.substr(0, name.find("operator")).rfind("::");
  const std::string_view last = colons == std::string_view::npos ? name : name.substr(colons + 2);
  name = name.substr(0, colons == std::string_view::npos ? 0 : colons);
  return last;
}

/// `results[i].` in `assert(results[i].get() == 1)`. Empty unless the line has exactly one such call.
std::string_view receiverIn(std::string_view line, std::string_view method) {
  const std::string call = std::string(method) + '(';
  const std::size_t end = line.find(call);
  if (end == std::string_view::npos || end != line.rfind(call)) return {};
  std::size_t begin = end;
  for (int depth = 0; begin > 0; --begin) {
    const char before = line[begin - 1];
    if (before == ']' || before == ')') {
      ++depth;
    } else if (depth > 0) {
      if (before == '[' || before == '(') --depth;
    } else if (line.substr(0, begin).ends_with("->")) {
      --begin;
    } else if (std::isalnum(static_cast<unsigned char>(before)) == 0 && before != '_' && before != '.') {
      break;
    }
  }
  const std::string_view receiver = line.substr(begin, end - begin);
  return receiver.ends_with('.') || receiver.ends_with("->") ? receiver : std::string_view();
}

/// "a shared_ptr", also for the classes that implement one.
std::string withArticle(std::string_view type) {
  if (type == "basic_string") return "a string";
  for (const std::string_view known : {"shared_ptr", "weak_ptr", "future", "atomic"}) {
    if (type.starts_with('_') && type.find(known) != std::string_view::npos) type = known;
  }
  if (type.empty() || type.starts_with('_')) return "a library's object";
  return (std::string_view("aeio").find(type.front()) != std::string_view::npos ? "an " : "a ") +
         std::string(type);
}

}  // namespace

CallSites::CallSites(Symboliser& symboliser) : symboliser_(symboliser) {
  symboliser_.refresh();
  beginsInMain_ = std::ranges::any_of(symboliser_.symbols().linesOf(symboliser_.stack(kRootThread)), isMain);
}

Deed CallSites::deedAt(ThreadId thread, const Backtrace& stack) {
  const std::vector<StackLine> lines = symboliser_.symbols().linesOf(stack);
  Deed deed{.step = {.where = symboliser_.userLine(stack), .frames = libraryFrames(lines)}, .thread = thread};
  deed.isAllLibrary = std::ranges::none_of(lines, &StackLine::isUsers);
  if (deed.isAllLibrary) {
    deed.call = {kRuns, "a library's code"};
  } else if (!deed.step.frames.empty()) {
    deed.call = describeCall(deed.step.frames.back().where.function, deed.step.where);
  }
  if (thread == kRootThread && beginsInMain_) deed.teardown = describeTeardown(lines);
  return deed;
}

Phrase CallSites::describeCall(const std::string& function, const SourceLine& caller) {
  std::string_view scope = function;
  const std::string_view method = takeLastName(scope);
  const std::string_view type = takeLastName(scope);
  if (method.starts_with('~')) return {kDestroys, withArticle(type)};
  if (method == type) return {kConstructs, withArticle(type)};
  if (method == "operator()") return {kCalls, withArticle(type)};
  if (method == "operator=") return {kAssigns, withArticle(type)};
  if (method.starts_with("operator")) return {kUses, withArticle(type == "std" ? "" : type)};
  if (method.empty() || method.starts_with('_')) return {kRuns, "a library's code"};
  return {kCalls, fmt::format("{}{}()", receiverIn(sources_.text(caller), method), method)};
}

std::string CallSites::describeTeardown(const std::vector<StackLine>& lines) {
  const auto main = std::ranges::find_if(lines, isMain);
  if (main == lines.begin()) return "";
  std::string_view scope = main[-1].where->function;
  const std::string_view callee = takeLastName(scope);
  if (!callee.starts_with('~') && main != lines.end()) return "";
  const std::string running = callee.starts_with('~') && !callee.starts_with("~_")
                                  ? fmt::format("{} was running", callee)
                                  : "destructors were running";
  if (main == lines.end()) return fmt::format("By then main had returned, and {}.", running);
  const std::vector<std::string>& source = sources_.lines(*main->where);
  const bool returns =
      main->where->line <= source.size() &&
      (source[main->where->line - 1].starts_with('}') || sources_.text(*main->where).starts_with("return"));
  return returns ? fmt::format("By then main was returning, and {}.", running) : "";
}

}  // namespace heddle
