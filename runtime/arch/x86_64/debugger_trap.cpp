// Stops a replay in the debugger, on the stack of the thread that has failed.
#include "runtime/host/host.hpp"
#include "runtime/machine/machine.hpp"

// Traps with unwind information that names the frame at rdi as the caller, so that no stack is switched.
// The frame is a DebugThread: number, pc, sp, rbx, rbp, r12, r13, r14, r15.
asm(R"(
  .pushsection .text
  .type heddle_violation, @function
heddle_violation:
  .cfi_startproc
  .cfi_signal_frame
  .cfi_escape 0x0f, 3, 0x75, 16, 0x06
  .cfi_escape 0x10, 16, 2, 0x75, 8
  .cfi_escape 0x10, 3, 2, 0x75, 24
  .cfi_escape 0x10, 6, 2, 0x75, 32
  .cfi_escape 0x10, 12, 2, 0x75, 40
  .cfi_escape 0x10, 13, 2, 0x75, 48
  .cfi_escape 0x10, 14, 2, 0x75, 56
  .cfi_escape 0x10, 15, 3, 0x75, 0xc0, 0
  int3
  nop
  ret
  .cfi_endproc
  .size heddle_violation, .-heddle_violation
  .popsection
)");

namespace heddle {

struct DebugThread {
  long number = 0;  ///< -1 for the root.
  std::uintptr_t pc = 0;
  std::uintptr_t stackPointer = 0;  ///< 0 ends the list.
  SavedRegisters registers{};
};

constexpr std::size_t kMaxDebugThreads = 1024;

extern "C" {
[[gnu::visibility("default")]] DebugThread heddle_debug_threads[kMaxDebugThreads + 1];
[[gnu::visibility("hidden")]] void heddle_violation(const DebugThread* frame);
}

void stopInDebugger(const Fault& fault, ThreadId thread) {
  std::size_t count = 0;
  const DebugThread* failing = heddle_debug_threads;
  const bool hasFrames = !fault.stack.empty() && fault.stack.front().stackPointer != 0 && !fault.byRule;
  const ThreadId failingId = hasFrames ? fault.thread : thread;
  for (ThreadId id = 0; id < machine.program.threads && count < kMaxDebugThreads; ++id) {
    const Backtrace stack = id == failingId && hasFrames ? fault.stack : stackOf(*machine.threads[id]);
    if (stack.empty()) continue;
    if (id == failingId) failing = &heddle_debug_threads[count];
    heddle_debug_threads[count++] = {static_cast<long>(id) - 1, stack[0].pc, stack[0].stackPointer,
                                     stack[0].registers};
  }
  heddle_violation(failing);
}

}  // namespace heddle
