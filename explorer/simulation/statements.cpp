#include "explorer/simulation/statements.hpp"

#include <charconv>

#include "explorer/script/script_text.hpp"

namespace heddle::simulation {
namespace {

Argument textArgument(std::string_view text) { return {.text = std::string(text)}; }

std::vector<Argument> messageArguments(const World& world, int from, int to, const Type& type) {
  return {textArgument(world.nameOf(from)), textArgument(world.nameOf(to)), textArgument(type.name)};
}

Statement deliveryOf(const World& world, const Step& step) {
  const Task& task = world.isTimed() ? world.agenda.tasks().front() : *world.agenda.find(step);
  Statement statement{"deliver", messageArguments(world, step.from, step.node, *task.object.type)};
  if (world.isTimed()) return statement;
  const auto isElder = [&](const Task& other) {
    return other.step == task.step && other.order < task.order &&
           other.object.type->name == task.object.type->name;
  };
  if (const auto elders = std::ranges::count_if(world.agenda.tasks(), isElder); elders > 0) {
    statement.arguments.push_back(numberArgument("nth", elders + 1));
  }
  return statement;
}

}  // namespace

Statement openingStatement(Mode mode, std::uint64_t seed) {
  if (mode == Mode::Exhaustive) return {"simulate", {textArgument("exhaustive")}};
  return {"simulate", {textArgument("timed"), numberArgument("seed", seed)}};
}

Statement statementOf(const World& world, const Step& step) {
  const Argument node = textArgument(world.nameOf(step.node));
  switch (step.kind) {
    case StepKind::Start: return {"start", {node}};
    case StepKind::Deliver: return deliveryOf(world, step);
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
    if ((step.index >> member & 1) != 0) partition.arguments.push_back(textArgument(world.nameOf(member)));
  }
  return partition;
}

void DrawSpeller::note(const Draw& draw) {
  if (draw.kind == Draw::Kind::Fate) ++sent_[{draw.node, draw.to, draw.message->name}];
}

Statement DrawSpeller::spell(const World& world, const Draw& draw, std::uint64_t value) const {
  if (draw.message == nullptr) return {"choose", {numberArgument("", value)}};
  Statement statement{.arguments = messageArguments(world, draw.node, draw.to, *draw.message)};
  if (draw.kind == Draw::Kind::Latency) {
    statement.verb = "delay";
    statement.arguments.push_back(numberArgument("us", draw.least + value));
  } else if (value != kDelivered) {
    statement.verb = value == kDropped ? "drop" : "duplicate";
    const std::uint64_t rank = sent_.at({draw.node, draw.to, draw.message->name});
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
