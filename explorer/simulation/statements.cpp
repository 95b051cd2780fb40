#include "explorer/simulation/statements.hpp"

#include <charconv>

#include "explorer/script/script_text.hpp"

namespace heddle::simulation {
namespace {

Argument textArgument(std::string_view text) { return {.text = std::string(text)}; }

std::vector<Argument> messageArguments(const SimulationHost& host, int from, int to, std::string_view type) {
  return {textArgument(host.nameOf(from)), textArgument(host.nameOf(to)), textArgument(type)};
}

Statement deliveryOf(const SimulationHost& host, const Step& step) {
  const auto [type, elders] = host.deliveryOf(step);
  Statement statement{"deliver", messageArguments(host, step.from, step.node, type)};
  if (elders > 0) statement.arguments.push_back(numberArgument("nth", elders + 1));
  return statement;
}

}  // namespace

Statement openingStatement(SimulationMode mode, std::uint64_t seed) {
  if (mode == SimulationMode::Exhaustive) return {"simulate", {textArgument("exhaustive")}};
  return {"simulate", {textArgument("timed"), numberArgument("seed", seed)}};
}

Statement statementOf(const SimulationHost& host, const Step& step) {
  const Argument node = textArgument(host.nameOf(step.node));
  switch (step.kind) {
    case StepKind::Start: return {"start", {node}};
    case StepKind::Deliver: return deliveryOf(host, step);
    case StepKind::Fire: return {"fire", {node, numberArgument("timer", step.index)}};
    case StepKind::Crash: return {"crash", {node}};
    case StepKind::Restart: return {"restart", {node}};
    case StepKind::Act: return {"runAction"};
    case StepKind::Heal: return {"heal"};
    case StepKind::Resume: return {"resumeTest"};
    case StepKind::Partition: break;
  }
  Statement partition{"partition"};
  for (int member = 0; step.index >> member != 0; ++member) {
    if ((step.index >> member & 1) != 0) partition.arguments.push_back(textArgument(host.nameOf(member)));
  }
  return partition;
}

void DrawSpeller::note(const Draw& draw) {
  if (draw.kind == Draw::Kind::Fate) ++sent_[{draw.node, draw.to, draw.message}];
}

Statement DrawSpeller::spell(const SimulationHost& host, const Draw& draw, std::uint64_t value) const {
  if (!draw.isAboutMessage()) return {"choose", {numberArgument("", value)}};
  Statement statement{.arguments = messageArguments(host, draw.node, draw.to, draw.message)};
  if (draw.kind == Draw::Kind::Latency) {
    statement.verb = "delay";
    statement.arguments.push_back(numberArgument("us", draw.least + value));
  } else if (value != kDelivered) {
    statement.verb = value == kDropped ? "drop" : "duplicate";
    const std::uint64_t rank = sent_.at({draw.node, draw.to, draw.message});
    if (rank > 1) statement.arguments.push_back(numberArgument("nth", rank));
  }
  return statement;
}

bool isDrawVerb(std::string_view verb) {
  return verb == "choose" || verb == "delay" || verb == "drop" || verb == "duplicate";
}

Argument numberArgument(std::string name, std::uint64_t number) {
  if (number > kMaxScriptNumber) return {.text = std::to_string(number)};
  return {std::move(name), number};
}

std::optional<std::uint64_t> numberIn(const Argument& argument) {
  if (!argument.text) return argument.number;
  std::uint64_t number = 0;
  const char* end = argument.text->data() + argument.text->size();
  const auto [stop, error] = std::from_chars(argument.text->data(), end, number);
  return error == std::errc() && stop == end ? std::optional(number) : std::nullopt;
}

}  // namespace heddle::simulation
