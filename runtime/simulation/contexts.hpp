// Runs the test's code as a node, an observer or the body, and holds each to what it may touch.
#pragma once

#include "runtime/machine/fiber.hpp"
#include "runtime/machine/regions.hpp"
#include "runtime/simulation/world.hpp"

namespace heddle::simulation {

/// While it lives, the test's own code may be called, in the context of `self`.
class Scope {
 public:
  Scope(World& world, Owner self) : world_(world), outer_(world.context), thread_(running) {
    world.context = {
        self, self, {rootStackBegin(), addressOf(this)}, self < 0 ? Range() : world.nodes[self].object};
    running = machine.threads[0];
  }
  /// Stays in the present context, and makes `owner` the owner of what it allocates.
  struct AllocatingFor {
    Owner owner;
  };
  Scope(World& world, AllocatingFor target) : world_(world), outer_(world.context), thread_(running) {
    world.context.allocatesFor = target.owner;
    running = machine.threads[0];
  }
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
  ~Scope() {
    running = thread_;
    world_.context = outer_;
  }

 private:
  static std::uintptr_t rootStackBegin() { return machine.threads[0]->stack.begin; }

  World& world_;
  Context outer_;
  Thread* thread_;
};

/// To be `machine.observer` for as long as a simulation runs.
Observer& contextWatcher(bool tellsListener);

/// Each fails the caller unless its context allows the `deed`, such as "sends a message".
void requireBody(const World& world, const char* deed);
void requireActor(const World& world, const char* deed);
void requireOwnNode(const World& world, Id node, const char* deed);

[[noreturn]] void rejectId(const World& world, Id node);
[[noreturn]] void rejectDown(const World& world, Id node);
[[noreturn]] void rejectSight(const World& world, Id node, const char* deed);

inline void requireNode(const World& world, Id node) {
  if (static_cast<std::size_t>(node.index) >= world.nodes.size()) rejectId(world, node);
}

inline void requireUp(const World& world, Id node) {
  if (!world.nodes[node.index].isUp()) rejectDown(world, node);
}

/// There must be a listener.
void tellOfRuleRead(const World& world, RuleRead read);

/// Also notes what rules read.
inline void requireSight(World& world, Id node, const char* deed) {
  requireNode(world, node);
  if (inRule()) {
    world.nodes[node.index].readByRule = true;
    if (world.listener != nullptr) tellOfRuleRead(world, {.node = node.index});
  } else if (world.context.seesAs >= 0 && world.context.seesAs != node.index) {
    rejectSight(world, node, deed);
  }
}

/// Each may be called inside or outside the test.
[[noreturn]] void misuse(std::string message);
[[noreturn]] void cannotSimulate(std::string message);

}  // namespace heddle::simulation
