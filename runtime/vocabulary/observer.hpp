// What a test does between switch points, for those who ask to see it.
#pragma once

#include "runtime/vocabulary/bytes.hpp"
#include "runtime/vocabulary/fault.hpp"

namespace heddle {

struct MemoryAccess {
  std::uintptr_t address = 0;
  std::size_t size = 0;
  bool writes = false;
  std::uintptr_t pc = 0;
};

struct Performed;

/// Sees what the test does between switch points. It is called on the thread's own stack.
class Observer {
 public:
  virtual ~Observer() = default;
  /// Before the access takes place. It may call `perform`.
  virtual void onAccess(const MemoryAccess& /*access*/) {}
  /// True if the read need not be remembered in `wordsReadByRules`.
  virtual bool onRuleRead(const MemoryAccess& /*access*/) { return false; }
  /// Before an access that `--switch-at explicit` makes with no switch point.
  virtual void onOperation(const Operation& /*operation*/, const Performed& /*result*/) {}
  /// The start or the end of a lifetime, which conflicts with other accesses as a write does.
  virtual void onImplicitWrite(Range /*bytes*/) {}
  /// This step's reads of these bytes are not to count.
  virtual void onForgetReads(Range /*bytes*/) {}
  virtual void onAllocate(Range /*block*/) {}
  virtual void onFree(Range /*block*/) {}
  /// Before the thread is suspended or stopped.
  virtual void onStepEnd() {}
  virtual void onFault(const Fault& /*fault*/) {}
};

/// The host's answer to an operation.
struct Performed {
  Value read = 0;
  std::uint32_t variant = 0;
  Outcome outcome;

  [[nodiscard]] bool wrote() const { return outcome.effect == Effect::Writes; }
};

}  // namespace heddle
