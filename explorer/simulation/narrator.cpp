#include "explorer/simulation/narrator.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "explorer/protocol/names.hpp"

namespace heddle::simulation {
namespace {

constexpr std::size_t kLongestComment = 100;
constexpr std::array<std::string_view, 12> kClusterEventKinds = {"start",   "send",      "deliver", "drop",
                                                                 "send",    "timer",     "disk",    "crash",
                                                                 "restart", "partition", "heal",    "log"};

std::string milliseconds(Duration time) {
  return fmt::format("{:.3f} ms", static_cast<double>(time.count()) / 1000);
}

std::vector<std::vector<std::string>> namesOfSides(const SimulationHost& host, const TraceEvent& traced) {
  std::vector<std::vector<std::string>> sides;
  for (const std::vector<int>& side : traced.sides) {
    std::vector<std::string>& names = sides.emplace_back();
    for (const int node : side) names.emplace_back(host.nameOf(node));
  }
  return sides;
}

std::string_view whyDropped(std::string_view reason) {
  if (reason == "dropNext") return "dropped by dropNext";
  return reason == "partition" ? "dropped by the partition" : "dropped";
}

}  // namespace

Narrator::Narrator(Chooser& inner, Listener& trace, SimulationHost& host, Symboliser& symboliser,
                   const Assignment& assignment, std::uint64_t seed, bool stopsForDebugger)
    : ScriptWriter(inner, host, seed),
      assignment_(assignment),
      trace_(trace),
      symboliser_(symboliser),
      state_(host, symboliser),
      stopsForDebugger_(stopsForDebugger) {
  host_.listen(this);
}

Narrator::~Narrator() { host_.listen(nullptr); }

void Narrator::take(const Step& step) {
  if (!writing_) return ScriptWriter::take(step);
  story_.push_back({std::string(host_.nameOf(step.node))});
  runLine_ = {};
  state_.forgetRuleReads();
  ScriptWriter::take(step);
  seeksHandler_ = false;
  if (!host_.hasEnded()) tellChanges();
  if (story_.back().steps.empty()) story_.pop_back();
  explainFaults();
}

std::uint64_t Narrator::draw(const Draw& draw) {
  const std::uint64_t value = ScriptWriter::draw(draw);
  if (!writing_ || draw.isAboutMessage()) return value;
  std::string text = fmt::format("draws {}", static_cast<std::int64_t>(draw.least + value));
  if (draw.kind == Draw::Kind::Chance) text = value == 0 ? "draws false" : "draws true";
  if (draw.kind == Draw::Kind::Delay) text = "draws " + milliseconds(Duration(draw.least + value));
  statements_.back().comment = text;
  add({presentLine(), text}, {"choice", {}, std::string(host_.nameOf(draw.node))});
  return value;
}

void Narrator::record(const TraceEvent& traced) {
  trace_.record(traced);
  if (!writing_ || traced.kind == Event::Broken) return;
  StoryStep step{presentLine(), tell(traced)};
  ClusterEvent event{
      std::string(kClusterEventKinds[traced.kind]), {}, std::string(host_.nameOf(traced.node))};
  event.groups = namesOfSides(host_, traced);
  if (traced.kind >= Event::Sent && traced.kind <= Event::Duplicated) {
    event.peer = host_.nameOf(traced.peer);
    event.message = traced.text;
    if (const auto sending = sendings_.extract(traced.number)) {
      step.source = sending.mapped();
      step.link = "message";
    } else if (traced.kind != Event::Dropped) {
      sendings_[traced.number] = stepsTold_;
    }
    if (traced.kind == Event::Arrived) std::swap(event.node, event.peer);
  }
  if (traced.kind == Event::Wrote) event.fields = state_.noteDiskWrite(traced);
  // The stack of a step's first event shows only the body's call of `run`.
  const StepKind kind = host_.currentStep().kind;
  if (story_.back().steps.empty() && kind != StepKind::Act && kind != StepKind::Resume) {
    runLine_ = std::exchange(step.where, {});
    seeksHandler_ = true;
  }
  add(std::move(step), std::move(event));
}

void Narrator::noteFault(const Fault& fault) {
  trace_.noteFault(fault);
  if (!writing_) return;
  // Any other fault may have come in the middle of a change, or on a signal's small stack.
  const bool breaksRule = fault.kind == ViolationKind::Invariant;
  if (breaksRule || fault.kind == ViolationKind::Assertion) tellChanges();
  newFaults_.emplace_back(story_.back().steps.size(),
                          breaksRule ? state_.describeRuleReads() : std::vector<Note>());
  add({.fails = true}, {"violation", {}, story_.back().actor});
}

void Narrator::noteRuleRead(const RuleRead& read) {
  if (writing_) state_.noteRuleRead(read);
}

void Narrator::tellChanges() {
  for (auto& [node, fields] : state_.takeChanges()) {
    const std::string name(host_.nameOf(node));
    const bool isOwn = node == host_.currentStep().node;
    const std::string subject = node == kTest ? "history:" : isOwn ? "now" : name + " now has";
    add({.text = subject + ' ' + listFields(fields)}, {.kind = "state", .node = name, .fields = fields});
  }
}

// Names can be looked up only on the host's stack, so that waits for the end of the step.
void Narrator::explainFaults() {
  const std::size_t known = violations_.size();
  for (const auto& [index, values] : std::exchange(newFaults_, {})) {
    const Fault& fault = host_.fault(faultsExplained_++);
    if (std::exchange(stopsForDebugger_, false)) stopInDebugger(fault, kRootThread);
    Violation violation = symboliser_.describe(fault);
    violation.notes.insert(violation.notes.end(), values.begin(), values.end());
    if (const std::optional<int> owner = host_.nodeOwning(fault.address); fault.byRule && owner) {
      violation.notes.push_back({{}, fmt::format("that memory belongs to node {}", host_.nameOf(*owner))});
    }
    const std::string message = violation.message.substr(0, violation.message.find('\n'));
    StoryStep& step = story_.back().steps[index];
    step.where = violation.where;
    step.text += fault.kind == ViolationKind::Invariant ? "breaks the rule " + message
                                                        : fmt::format("{}: {}", name(fault.kind), message);
    std::string& comment = statements_[stepStatement_].comment;
    comment += (comment.empty() ? "" : "; ") + step.text;
    const auto isSame = [&](const Violation& other) { return sameViolation(other, violation); };
    if (std::ranges::none_of(violations_, isSame)) violations_.push_back(std::move(violation));
  }
  for (Violation& violation : std::span(violations_).subspan(known)) {
    violation.story = story_;
    violation.initialFields = state_.initialFields();
    violation.script = script(assignment_);
    for (int node = 0; node < host_.nodes(); ++node) violation.nodes.emplace_back(host_.nameOf(node));
    writing_ = assignment_.settings.keepGoing;
  }
}

void Narrator::noteAccess() {
  if (!seeksHandler_) return;
  const SourceLine line = presentLine();
  seeksHandler_ = line.line == runLine_.line && line.file == runLine_.file;
  if (!seeksHandler_) story_.back().steps.front().where = line;
}

SourceLine Narrator::presentLine() const { return symboliser_.symbols().userLine(host_.stack()); }

std::string Narrator::tell(const TraceEvent& traced) const {
  const std::string_view node = host_.nameOf(traced.node);
  const std::string_view peer = host_.nameOf(traced.peer);
  const bool isOwn = traced.node == host_.currentStep().node;
  const std::string& text = traced.text;
  std::string told;
  switch (traced.kind) {
    case Event::Started: told = "starts"; break;
    case Event::Crashed: return isOwn ? "crashes" : fmt::format("crashes {}", node);
    case Event::Restarted: return isOwn ? "restarts" : fmt::format("restarts {}", node);
    case Event::Arrived: return fmt::format("receives {} from {}", text, node);
    case Event::Duplicated: return fmt::format("the network duplicates {} to {}", text, peer);
    case Event::Sent:
      told = fmt::format("{} {} to {}", traced.node == kTest ? "injects" : "sends", text, peer);
      break;
    case Event::Dropped:
      if (traced.detail == "down") return fmt::format("is down, and misses {} from {}", text, node);
      told = fmt::format("sends {} to {}, {}", text, peer, whyDropped(traced.detail));
      break;
    case Event::Fired: return fmt::format("timer {} fires", traced.number);
    case Event::Wrote: told = fmt::format("writes {} <- {} to disk", traced.detail, text); break;
    case Event::Logged: told = "logs: " + text; break;
    case Event::Healed: return "heals the network";
    case Event::Partitioned:
      for (const std::vector<std::string>& side : namesOfSides(host_, traced)) {
        told += fmt::format("{} {}", told.empty() ? "partitions the network:" : " |", fmt::join(side, " "));
      }
      return told;
    case Event::Broken: break;
  }
  return isOwn || traced.node == kTest ? told : fmt::format("{} {}", node, told);
}

void Narrator::add(StoryStep step, ClusterEvent event) {
  std::vector<StoryStep>& steps = story_.back().steps;
  if (host_.isTimed()) {
    event.microseconds = host_.now().count();
    if (steps.empty()) step.text = fmt::format("at {}: {}", milliseconds(host_.now()), step.text);
  }
  std::string& comment = statements_[stepStatement_].comment;
  const bool isCommented =
      !step.fails && event.kind != "choice" && event.kind != "state" && !comment.ends_with("...");
  if (isCommented && comment.size() + step.text.size() <= kLongestComment) {
    comment += (comment.empty() ? "" : "; ") + step.text;
  } else if (isCommented) {
    comment += comment.empty() ? "..." : "; ...";
  }
  if (step.where.line == runLine_.line && step.where.file == runLine_.file) step.where = {};
  step.event = std::move(event);
  steps.push_back(std::move(step));
  ++stepsTold_;
}

}  // namespace heddle::simulation
