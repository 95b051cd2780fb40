// A `Program` that is a table of instructions, so that the searches run with no fibers and no hooks.
#pragma once

#include <array>
#include <set>
#include <vector>

#include "runtime/vocabulary/program.hpp"

namespace heddle::testing {

struct Instruction {
  enum Kind : std::uint8_t {
    Load,
    Store,
    Add,
    Count,  ///< Adds, and discards the result.
    Await,  ///< Loads until it reads `value`.
    Lock,
    Unlock,
    Fence,
    Read,  ///< Of a plain variable.
    Write,
    SkipUnless,  ///< Skips the next instruction unless the last value read is `value`.
    Fail,
  };

  Kind kind = Load;
  std::uint32_t object = 0;  ///< An atomic, a mutex or a plain variable, from 0 to `kObjects` - 1.
  Value value = 1;
  Order order = Order::SeqCst;
};

using Body = std::vector<Instruction>;
/// What each thread read.
using Reads = std::vector<std::vector<Value>>;

/// The root starts a thread for each body, joins them, and exits.
class MemoryProgram final : private ProgramView, public Program, public SourceNames {
 public:
  static constexpr std::uint32_t kObjects = 3;
  static constexpr std::size_t kMaxThreads = 5;

  explicit MemoryProgram(std::vector<Body> bodies);

  /// Of the executions that have exited.
  std::set<Reads> outcomes;

  void advance(ThreadView& thread, EventId event, const EventId* happensBefore, bool newest) override;
  void stop(ThreadView& thread, EventId event, bool newest) override;
  std::size_t saveCheckpoint() override;
  void restoreCheckpoint(std::size_t index) override;
  [[nodiscard]] const char* stateOutsideFingerprint() const override { return nullptr; }
  [[nodiscard]] Fingerprint fingerprint() const override;
  [[nodiscard]] std::uint32_t callChainOf(const ThreadView& thread) const override;
  [[nodiscard]] bool discardsResult(const ThreadView& thread) const override {
    return bodies_[thread.id - 1][state_.threads[thread.id].next].kind == Instruction::Count;
  }
  [[nodiscard]] ThreadOrigin originOf(const ThreadView& /*thread*/) const override {
    return {.isDistinct = true};
  }
  [[nodiscard]] std::uintptr_t callerOf(const ThreadView& thread) const override {
    return callChainOf(thread);
  }
  [[nodiscard]] std::uint64_t localStateOf(const ThreadView& /*thread*/) const override { return 0; }
  [[nodiscard]] Fault describeStandstill(const std::function<bool(const ThreadView&)>& spins) override;
  void spell(Value value, void* bytes, std::size_t size) const override { moveBytes(bytes, &value, size); }

  SourceLine userLine(const Backtrace& /*stack*/) override { return {}; }
  std::optional<std::string> globalName(std::uintptr_t /*address*/) override { return std::nullopt; }
  std::optional<std::uintptr_t> globalAddress(const std::string& /*name*/) override { return std::nullopt; }

 private:
  struct Thread : ThreadView {
    Operation operation;
    std::uint32_t next = 0;
    std::vector<Value> reads;
  };
  struct Access {
    Instruction instruction;
    ThreadId thread;
    EventId epoch;
  };
  struct State {
    RunStatus status;
    std::array<Thread, kMaxThreads> threads;
    std::array<Value, 2 * kObjects + 1> locations{};
    std::array<Value, kObjects> plain{};
    std::vector<Access> accesses;
    std::size_t faults = 0;
  };

  [[nodiscard]] Value loadOddSize(LocationId /*id*/) const override { return 0; }
  void advanceRoot(Thread& root);
  void runToOperation(Thread& thread, const EventId* happensBefore);
  void access(Thread& thread, const Instruction& instruction, const EventId* happensBefore);
  void fail(Thread& thread, ViolationKind kind);

  std::vector<Body> bodies_;
  State state_;
  std::vector<State> checkpoints_;
};

}  // namespace heddle::testing
