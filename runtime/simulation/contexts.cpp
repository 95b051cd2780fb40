#include "runtime/simulation/contexts.hpp"

#include <fmt/core.h>

#include <cerrno>

#include "runtime/machine/fiber.hpp"
#include "runtime/machine/modules.hpp"
#include "runtime/machine/rules.hpp"
#include "runtime/memory/accesses.hpp"

namespace heddle::simulation {
namespace {

void reenterTest() {
  Thread& checker = checkerThread();
  running = checker.stack.contains(addressOf(__builtin_frame_address(0))) ? &checker : &rootThread();
}

Remark additionOf(const NodeState& node, std::string text) {
  return {.text = std::move(text), .stack = loadTrace(node.addedAt), .quote = node.name};
}

/// For any code but the body's.
[[noreturn]] void trespass(const World& world, std::string_view deed, Owner victim,
                           const MemoryAccess& access = {}) {
  Fault fault{.kind = ViolationKind::Context, .address = access.address, .size = access.size};
  if (world.context.self == kTraceObserver) {
    fault.message = fmt::format("a trace observer may only read, but it {}", deed);
    fault.remarks.push_back({.text = "the observer", .stack = loadTrace(world.observerAt)});
  } else if (world.context.self == kHistory) {
    fault.message = fmt::format(
        "an update may change only the history and see only what its caller can, but it {}", deed);
  } else {
    fault.message = fmt::format("a node may touch only itself, but it {}", deed);
    fault.remarks.push_back(additionOf(world.nodes[world.context.self], "the code runs as node "));
    if (victim == kTest && access.writes)
      fault.remarks.push_back({.text = "what nodes write down for rules alone belongs in a sim::History"});
  }
  if (victim >= 0) fault.remarks.push_back(additionOf(world.nodes[victim], "it reaches into node "));
  fail(std::move(fault));
}

class ContextWatcher : public Observer {
 public:
  void onAccess(const MemoryAccess& access) override {
    const Context& context = world_.context;
    if (context.object.contains(access.address) || context.stack.contains(access.address)) return;
    if (context.self == kTest && world_.nodesDown == 0) return;
    const Owner owner = world_.ownership.ownerAt(access.address);
    if (owner == context.self || (owner < 0 && owner != kHistory && !access.writes)) return;
    judge(access, owner, access.writes ? "writes {variable}" : "reads {variable}");
  }

  bool onRuleRead(const MemoryAccess& access) override {
    if (world_.isTimed() && world_.nodesDown == 0) return true;
    if (const Owner owner = world_.ownership.ownerAt(access.address); owner >= 0) {
      world_.nodes[owner].readByRule = true;
      requireUp(world_, {owner});
    }
    return true;
  }

  void onAllocate(Range /*block*/) override {
    const OutsideTest outside;
    world_.ownership.noteNewestBlock(world_.context.allocatesFor);
  }

  void onFree(Range block) override {
    if (world_.context.self == kTest) return;
    const Owner owner = world_.ownership.ownerAt(block.begin);
    if (owner != world_.context.self) judge({block.begin, 1, true}, owner, "frees {variable}");
  }

  void onFault(const Fault& fault) override {
    const OutsideTest outside;
    if (world_.listener != nullptr) world_.listener->noteFault(fault);
    if (fault.kind == ViolationKind::Invariant && world_.isWatched()) {
      world_.record({.kind = Event::Broken, .text = fault.message, .where = fault.where});
    }
  }

 private:
  [[gnu::noinline]] void judge(const MemoryAccess& access, Owner owner, const char* deed) const {
    const Context& context = world_.context;
    if (context.self == kTest || (!access.writes && (context.seesAs < 0 || context.seesAs == owner))) {
      if (owner >= 0) requireUp(world_, {owner});
      return;
    }
    if (owner == context.allocatesFor || access.address == addressOf(&errno) ||
        modules.cppLibrary.contains(access.address)) {
      return;
    }
    trespass(world_, deed, owner, access);
  }

  World& world_ = theWorld();
};

class TellingWatcher final : public ContextWatcher {
 public:
  void onAccess(const MemoryAccess& access) override {
    {
      const OutsideTest outside;
      theWorld().listener->noteAccess();
    }
    ContextWatcher::onAccess(access);
  }

  bool onRuleRead(const MemoryAccess& access) override {
    World& world = theWorld();
    if (const Owner owner = world.ownership.ownerAt(access.address); owner >= kHistory)
      tellOfRuleRead(
          world, {.node = std::max(owner, kTest), .memory = {access.address, access.address + access.size}});
    return ContextWatcher::onRuleRead(access);
  }
};

}  // namespace

Observer& contextWatcher(bool tellsListener) {
  static Observer& silent = *new ContextWatcher;
  static Observer& telling = *new TellingWatcher;
  return tellsListener ? telling : silent;
}

void tellOfRuleRead(const World& world, RuleRead read) {
  const OutsideTest outside;
  read.rule = evaluatedRule();
  world.listener->noteRuleRead(read);
}

void requireBody(const World& world, const char* deed) {
  requireActor(world, deed);
  if (world.context.self != kTest) trespass(world, deed, kTest);
}

void requireActor(const World& world, const char* deed) {
  if (inRule()) breakContext(deed);
  if (!world.exists) misuse(fmt::format("the test {} while there is no cluster", deed));
  if (world.context.self == kTraceObserver || world.context.self == kHistory) trespass(world, deed, kTest);
}

void requireOwnNode(const World& world, Id node, const char* deed) {
  requireActor(world, deed);
  requireNode(world, node);
  if (world.context.self != kTest && world.context.self != node.index) {
    trespass(world, fmt::format("{} as another", deed), node.index);
  }
}

void rejectSight(const World& world, Id node, const char* deed) { trespass(world, deed, node.index); }

void rejectId(const World& world, Id node) {
  misuse(node == Id()
             ? "this Id names no node: it was never set, or is the sender of an injected message"
             : fmt::format("there is no node {}: the cluster has {}", node.index, world.nodes.size()));
}

void rejectDown(const World& world, Id node) {
  misuse(fmt::format("node {} is used while it is down and has no fields; ask isUp() or running() first",
                     world.nameOf(node.index)));
}

void misuse(std::string message) {
  reenterTest();
  fail(ViolationKind::Misuse, std::move(message));
}

void cannotSimulate(std::string message) {
  reenterTest();
  refuse(std::move(message));
}

}  // namespace heddle::simulation
