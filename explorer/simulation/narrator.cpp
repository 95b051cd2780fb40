#include "explorer/simulation/narrator.hpp"

#include <fmt/format.h>

#include "explorer/counterexample/debugger.hpp"
#include "explorer/protocol/names.hpp"
#include "runtime/machine/regions.hpp"

namespace heddle::simulation {
namespace {

constexpr std::size_t kLongestComment = 100;
constexpr std::array<std::string_view, 12> kClusterEventKinds = {"start",   "send",      "deliver", "drop",
                                                                 "send",    "timer",     "disk",    "crash",
                                                                 "restart", "partition", "heal",    "log"};

std::string milliseconds(Duration time) {
  return fmt::format("{:.3f} ms", static_cast<double>(time.count()) / 1000);
}

std::vector<std::vector<std::string>> namesOfSides(const World& world, const Happening& happening) {
  std::vector<std::vector<std::string>> sides;
  for (const std::vector<int>& side : happening.sides) {
    std::vector<std::string>& names = sides.emplace_back();
    for (const int node : side) names.emplace_back(world.nameOf(node));
  }
  return sides;
}

std::string_view whyDropped(std::string_view reason) {
  if (reason == "dropNext") return "dropped by dropNext";
  return reason == "partition" ? "dropped by the partition" : "dropped";
}

}  // namespace

Narrator::Narrator(Director& inner, Runner& runner, const Assignment& assignment, std::uint64_t seed,
                   bool stopsForDebugger)
    : Scribe(inner, runner, seed),
      assignment_(assignment),
      watcher_(*std::exchange(machine.observer, static_cast<Observer*>(this))),
      stopsForDebugger_(stopsForDebugger) {}

Narrator::~Narrator() { machine.observer = &watcher_; }

void Narrator::take(const Step& step) {
  if (!writing_) return Scribe::take(step);
  story_.push_back({std::string(runner_.world().nameOf(step.node))});
  runLine_ = {};
  Scribe::take(step);
  seeksHandler_ = false;
  if (story_.back().steps.empty()) story_.pop_back();
  explainFaults();
}

std::uint64_t Narrator::draw(const Draw& draw) {
  const std::uint64_t value = Scribe::draw(draw);
  if (!writing_ || draw.message != nullptr) return value;
  std::string text = fmt::format("draws {}", static_cast<std::int64_t>(draw.least + value));
  if (draw.kind == Draw::Kind::Chance) text = value == 0 ? "draws false" : "draws true";
  if (draw.kind == Draw::Kind::Delay) text = "draws " + milliseconds(Duration(draw.least + value));
  statements_.back().comment = text;
  add({presentLine(), text}, {"choice", {}, std::string(runner_.world().nameOf(draw.node))});
  return value;
}

void Narrator::record(const Happening& happening) {
  Scribe::record(happening);
  if (!writing_ || happening.kind == Event::Broken) return;
  const World& world = runner_.world();
  StoryStep step{presentLine(), tell(happening)};
  ClusterEvent event{
      std::string(kClusterEventKinds[happening.kind]), {}, std::string(world.nameOf(happening.node))};
  event.groups = namesOfSides(world, happening);
  if (happening.kind >= Event::Sent && happening.kind <= Event::Duplicated) {
    event.peer = world.nameOf(happening.peer);
    if (const auto sending = sendings_.extract(happening.number)) {
      step.source = sending.mapped();
      step.link = "message";
    } else if (happening.kind != Event::Dropped) {
      sendings_[happening.number] = stepsTold_;
    }
    if (happening.kind == Event::Arrived) std::swap(event.node, event.peer);
  }
  // The stack of a step's first happening shows only the body's call of `run`.
  const StepKind kind = world.current.step.kind;
  if (story_.back().steps.empty() && kind != StepKind::Act && kind != StepKind::Resume) {
    runLine_ = std::exchange(step.where, {});
    seeksHandler_ = true;
  }
  add(std::move(step), std::move(event));
}

void Narrator::noteFault(const Fault& fault) {
  Scribe::noteFault(fault);
  if (!writing_) return;
  faultSteps_.push_back(story_.back().steps.size());
  add({.fails = true}, {"violation", {}, story_.back().actor});
}

// Names can be looked up only on the host's stack, so that waits for the end of the step.
void Narrator::explainFaults() {
  const std::size_t known = violations_.size();
  for (const std::size_t index : std::exchange(faultSteps_, {})) {
    const Fault& fault = machine.faults[faultsExplained_++];
    if (std::exchange(stopsForDebugger_, false)) stopInDebugger(fault, rootThread());
    Violation violation = runner_.symboliser().describe(fault);
    if (const Owner owner = runner_.world().ownership.ownerAt(fault.address); fault.byRule && owner >= 0) {
      violation.notes.push_back(
          {{}, fmt::format("that memory belongs to node {}", runner_.world().nameOf(owner))});
    }
    const std::string message = violation.message.substr(0, violation.message.find('\n'));
    StoryStep& step = story_.back().steps[index];
    step.where = violation.where;
    step.text += fault.kind == ViolationKind::Invariant ? "breaks the rule " + message
                                                        : fmt::format("{}: {}", name(fault.kind), message);
    std::string& comment = statements_[stepStatement_].comment;
    comment += (comment.empty() ? "" : "; ") + step.text;
    const auto isSame = [&](const Violation& other) {
      return isSameFault({other.kind, other.where}, {violation.kind, violation.where});
    };
    if (std::ranges::none_of(violations_, isSame)) violations_.push_back(std::move(violation));
  }
  for (Violation& violation : std::span(violations_).subspan(known)) {
    violation.story = story_;
    violation.script = script(assignment_);
    for (const NodeState& node : runner_.world().nodes) violation.nodes.push_back(node.name);
    writing_ = assignment_.settings.keepGoing;
  }
}

void Narrator::onAccess(const MemoryAccess& access) {
  if (seeksHandler_) {
    const OutsideTest outside;
    const SourceLine line = presentLine();
    seeksHandler_ = line.line == runLine_.line && line.file == runLine_.file;
    if (!seeksHandler_) story_.back().steps.front().where = line;
  }
  watcher_.onAccess(access);
}

SourceLine Narrator::presentLine() const {
  Thread& root = rootThread();
  const bool isOnItsStack = root.stack.contains(addressOf(__builtin_frame_address(0)));
  return runner_.symboliser().symbols().userLine(isOnItsStack ? captureStack() : stackOf(root));
}

std::string Narrator::tell(const Happening& happening) const {
  const World& world = runner_.world();
  const std::string_view node = world.nameOf(happening.node);
  const std::string_view peer = world.nameOf(happening.peer);
  const bool isOwn = happening.node == world.current.step.node;
  const std::string& text = happening.text;
  std::string told;
  switch (happening.kind) {
    case Event::Started: told = "starts"; break;
    case Event::Crashed: return isOwn ? "crashes" : fmt::format("crashes {}", node);
    case Event::Restarted: return isOwn ? "restarts" : fmt::format("restarts {}", node);
    case Event::Arrived: return fmt::format("receives {} from {}", text, node);
    case Event::Duplicated: return fmt::format("the network duplicates {} to {}", text, peer);
    case Event::Sent:
      told = fmt::format("{} {} to {}", happening.node == kTest ? "injects" : "sends", text, peer);
      break;
    case Event::Dropped:
      if (happening.detail == "down") return fmt::format("is down, and misses {} from {}", text, node);
      told = fmt::format("sends {} to {}, {}", text, peer, whyDropped(happening.detail));
      break;
    case Event::Fired: return fmt::format("timer {} fires", happening.number);
    case Event::Wrote: told = fmt::format("writes {} <- {} to disk", happening.detail, text); break;
    case Event::Logged: told = "logs: " + text; break;
    case Event::Healed: return "heals the network";
    case Event::Partitioned:
      for (const std::vector<std::string>& side : namesOfSides(world, happening)) {
        told += fmt::format("{} {}", told.empty() ? "partitions the network:" : " |", fmt::join(side, " "));
      }
      return told;
    case Event::Broken: break;
  }
  return isOwn || happening.node == kTest ? told : fmt::format("{} {}", node, told);
}

void Narrator::add(StoryStep step, ClusterEvent event) {
  const World& world = runner_.world();
  std::vector<StoryStep>& steps = story_.back().steps;
  if (world.isTimed()) {
    event.microseconds = world.now.count();
    if (steps.empty()) step.text = fmt::format("at {}: {}", milliseconds(world.now), step.text);
  }
  std::string& comment = statements_[stepStatement_].comment;
  const bool isCommented = !step.fails && event.kind != "choice" && !comment.ends_with("...");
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
