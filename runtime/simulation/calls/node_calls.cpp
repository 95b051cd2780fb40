// The entry points behind `Node`, `Disk`, time and randomness.
#include <fmt/core.h>

#include "runtime/machine/fiber.hpp"
#include "runtime/simulation/calls/checks.hpp"
#include "runtime/simulation/network.hpp"
#include "runtime/simulation/nodes.hpp"
#include "runtime/simulation/objects.hpp"

namespace heddle::sim::detail {

using namespace simulation;

namespace {

/// The most values of one choice that an exhaustive search takes on.
constexpr std::uint64_t kMaxExploredValues = 65536;
constexpr std::uint32_t kMaxExploredChoicesInStep = 1000;

/// For a call that a node makes for itself, or the body for it.
struct NodeCall {
  NodeCall(Id node, const char* deed) : world(allowed(node, deed)) {}

  static World& allowed(Id node, const char* deed) {
    World& world = theWorld();
    requireOwnNode(world, node, deed);
    return world;
  }

  World& world;
  OutsideTest outside;
};

std::uint64_t choose(Draw draw) {
  World& world = theWorld();
  requireActor(world, "makes a choice");
  if (draw.last == 0) return 0;
  if (!world.isTimed() && draw.last >= kMaxExploredValues) {
    cannotSimulate(
        fmt::format("an exhaustive search takes at most {} values of one choice", kMaxExploredValues));
  }
  if (!world.isTimed() && ++world.choicesInStep > kMaxExploredChoicesInStep) {
    cannotSimulate(
        fmt::format("one step makes more than {} choices, too many for an exhaustive search; a loop "
                    "that draws until it is content has no end there",
                    kMaxExploredChoicesInStep));
  }
  const OutsideTest outside;
  draw.node = world.context.self;
  return world.chooser->draw(draw);
}

void assume(std::string_view sentence) {
  const OutsideTest outside;
  theWorld().assumptions.insert(sentence);
}

void printNumber(auto number) {
  const OutsideTest outside;
  description() += fmt::format("{}", number);
}

}  // namespace

Duration heddle_sim_now() {
  const World& world = theWorld();
  if (!world.isTimed()) {
    assume("The test reads now(), which had one value: in an exhaustive search only timers move a clock.");
  }
  return world.clockOf(inRule() ? kTest : world.context.seesAs);
}

Id heddle_sim_being_built() {
  const World& world = theWorld();
  if (inRule() || world.context.self < 0) misuse("a node must be made by Cluster::add");
  return {world.context.self};
}

void heddle_sim_send(Id from, Id to, Object message) {
  const NodeCall call(from, "sends a message");
  requireNode(call.world, to);
  send(call.world, from.index, to.index, message);
}

void heddle_sim_broadcast(Id from, Object message) {
  const NodeCall call(from, "sends a message");
  World& world = call.world;
  for (int to = 0; to < std::ssize(world.nodes); ++to) {
    if (to != from.index && world.nodes[to].handlerOf(message.type) != nullptr)
      send(world, from.index, to, message);
  }
}

Timer heddle_sim_set_timer(Id node, Span delay, bool repeats, Object callback) {
  const NodeCall call(node, "sets a timer");
  checkSpan(delay, "a timer's delay");
  if (repeats && delay.most == Duration::zero()) misuse("every() needs a period above zero");
  return setTimer(call.world, node.index, delay, repeats, callback);
}

void heddle_sim_cancel(Id node, Timer timer) {
  const NodeCall call(node, "cancels a timer");
  cancel(call.world, node.index, timer);
}

void heddle_sim_write(Id node, std::string_view key, Object value) {
  const NodeCall call(node, "writes to a disk");
  World& world = call.world;
  const Object kept = keep(world, value, kParcel);
  auto& disk = world.nodes[node.index].disk;
  if (const auto entry = disk.find(key); entry != disk.end()) {
    discard(world, std::exchange(entry->second, kept), kParcel);
  } else {
    disk.emplace(key, kept);
  }
  if (!world.isWatched()) return;
  world.record(
      {.kind = Event::Wrote, .node = node.index, .text = describe(world, kept), .detail = std::string(key)});
}

const void* heddle_sim_read(Id node, std::string_view key, const Type* type) {
  World& world = theWorld();
  requireSight(world, node, "reads another's disk");
  if (world.listener != nullptr && inRule()) tellOfRuleRead(world, {.node = node.index, .key = key});
  const OutsideTest outside;
  const auto& disk = world.nodes[node.index].disk;
  const auto entry = disk.find(key);
  if (entry == disk.end()) return nullptr;
  if (entry->second.type != type) {
    misuse(fmt::format("\"{}\" was written to disk as {}, and is read as {}", key, entry->second.type->name,
                       type->name));
  }
  return entry->second.address;
}

void heddle_sim_log(Id node, std::string_view text) {
  const NodeCall call(node, "logs");
  if (call.world.isWatched())
    call.world.record({.kind = Event::Logged, .node = node.index, .text = std::string(text)});
}

std::int64_t heddle_sim_between(std::int64_t least, std::int64_t most, bool isEmpty) {
  if (isEmpty) misuse("there is nothing to choose from: the range or container is empty");
  const auto origin = static_cast<std::uint64_t>(least);
  return static_cast<std::int64_t>(
      origin + choose({.last = static_cast<std::uint64_t>(most) - origin, .least = least}));
}

Duration heddle_sim_time_between(Span span) {
  checkSpan(span, "a time between two bounds");
  if (theWorld().isTimed() || span.most == span.least) {
    const auto last = static_cast<std::uint64_t>((span.most - span.least).count());
    return span.least +
           Duration(choose({.kind = Draw::Kind::Delay, .last = last, .least = span.least.count()}));
  }
  assume(
      "Of a time between two bounds only the bounds were tried. after() and every() take a range as it is.");
  return choose({.last = 1}) == 0 ? span.least : span.most;
}

bool heddle_sim_chance(double probability) {
  checkProbability(probability, "a chance");
  const bool certain = probability == 0 || probability == 1;
  return choose({.kind = Draw::Kind::Chance, .last = certain ? 0U : 1U, .probability = probability}) != 0 ||
         probability == 1;
}

void heddle_sim_print(std::string_view text) {
  const OutsideTest outside;
  description() += text;
}

void heddle_sim_print_signed(std::int64_t number) { printNumber(number); }
void heddle_sim_print_unsigned(std::uint64_t number) { printNumber(number); }
void heddle_sim_print_real(double number) { printNumber(number); }

void heddle_sim_print_node(Id node) {
  const World& world = theWorld();
  heddle_sim_print(node.index >= 0 && node.index < std::ssize(world.nodes) ? world.nameOf(node.index)
                                                                           : "none");
}

}  // namespace heddle::sim::detail
