#include "runtime/simulation/network.hpp"

#include <fmt/core.h>

#include "runtime/simulation/objects.hpp"

namespace heddle::simulation {
namespace {

bool isCut(const World& world, int from, int to) {
  const auto isCutOff = [&](int node) { return node < 32 && (world.cutOff >> node & 1) != 0; };
  return world.nodes[from].side != world.nodes[to].side || isCutOff(from) != isCutOff(to);
}

bool takeDoom(NodeState& sender, int to, const Type* message) {
  const auto doom = std::ranges::find(sender.doomed, std::pair(to, message));
  if (doom == sender.doomed.end()) return false;
  sender.doomed.erase(doom);
  return true;
}

std::uint64_t drawFate(const World& world, int from, int to, const Type* message) {
  const sim::Network& network = world.options.network;
  const sim::Budget& budget = world.options.budget;
  const Draw draw{.kind = Draw::Kind::Fate,
                  .node = from,
                  .last = kDuplicated,
                  .probability = world.isTimed() ? network.loss : budget.drops,
                  .duplication = world.isTimed() ? network.duplication : budget.duplicates,
                  .to = to,
                  .message = message->name};
  if (draw.probability == 0 && draw.duplication == 0) return kDelivered;
  return world.chooser->draw(draw);
}

Duration drawArrival(World& world, int from, int to, const Type* message) {
  if (from == kTest || !world.isTimed()) return world.now;
  const Span span = world.options.network.latency;
  Duration latency = span.least;
  if (span.most > span.least) {
    latency +=
        Duration(world.chooser->draw({.kind = Draw::Kind::Latency,
                                      .node = from,
                                      .last = static_cast<std::uint64_t>((span.most - span.least).count()),
                                      .least = span.least.count(),
                                      .to = to,
                                      .message = message->name}));
  }
  const Duration arrival = later(world.now, latency);
  if (!world.options.fifo) return arrival;
  std::vector<Duration>& lastArrival = world.nodes[from].lastArrival;
  lastArrival.resize(world.nodes.size());
  return lastArrival[to] = std::max(lastArrival[to], arrival);
}

[[gnu::noinline]] void noteMessage(World& world, Event::Kind kind, const Step& link, Object message,
                                   std::uint64_t number, const char* reason = "") {
  world.record({kind, link.from, link.node, number, describeMessage(world, message), reason});
}

}  // namespace

void send(World& world, int from, int to, Object message) {
  if (world.nodes[to].handlerOf(message.type) == nullptr) {
    misuse(fmt::format("node {} is sent a {}, which is not among the messages that its class lists",
                       world.nameOf(to), message.type->name));
  }
  const Step link{StepKind::Deliver, to, from};
  const char* dropped = nullptr;
  std::uint64_t fate = kDelivered;
  if (from != kTest) {
    if (takeDoom(world.nodes[from], to, message.type)) {
      dropped = "dropNext";
    } else if (isCut(world, from, to)) {
      dropped = "partition";
    } else if (fate = drawFate(world, from, to, message.type); fate == kDropped) {
      dropped = "loss";
    }
  }
  if (dropped != nullptr) {
    ++world.scheduled;
    if (world.isWatched()) noteMessage(world, Event::Dropped, link, message, world.scheduled, dropped);
    return;
  }
  const auto post = [&](Event::Kind kind) {
    const Duration arrival = drawArrival(world, from, to, message.type);
    world.schedule({.time = arrival, .step = link, .object = keep(world, message, kParcel)});
    if (world.isWatched()) noteMessage(world, kind, link, message, world.scheduled);
  };
  post(Event::Sent);
  if (fate == kDuplicated) post(Event::Duplicated);
}

void deliver(World& world, const Task& task) {
  const NodeState& receiver = world.nodes[task.step.node];
  if (!receiver.isUp()) {
    if (world.isWatched()) noteMessage(world, Event::Dropped, task.step, task.object, task.order, "down");
  } else {
    if (world.isWatched()) noteMessage(world, Event::Arrived, task.step, task.object, task.order);
    const Scope scope(world, task.step.node);
    receiver.handlerOf(task.object.type)
        ->handle(pointerTo(receiver.object.begin), task.object.address, {task.step.from});
  }
  discard(world, task.object, kParcel);
}

void noteSides(World& world) {
  if (!world.isWatched()) return;
  std::vector<std::vector<int>> sides = world.sides();
  world.record({.kind = sides.empty() ? Event::Healed : Event::Partitioned, .sides = std::move(sides)});
}

}  // namespace heddle::simulation
