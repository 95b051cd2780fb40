#include "runtime/machine/faults.hpp"

#include <unwind.h>

#include "runtime/machine/fiber.hpp"
#include "runtime/machine/modules.hpp"

namespace heddle {
namespace {

constexpr std::size_t kMaxFrames = 200;
/// DWARF's numbers for the callee-saved registers, in the order of `SavedRegister`.
constexpr std::array<int, 6> kDwarfRegisters = {3, 6, 12, 13, 14, 15};

// libgcc gives each frame the CFA of the one that it called, which is its own stack pointer.
_Unwind_Reason_Code addFrame(_Unwind_Context* context, void* frames) {
  Backtrace& stack = *static_cast<Backtrace*>(frames);
  int interrupted = 0;
  const std::uintptr_t pc = _Unwind_GetIPInfo(context, &interrupted);
  if (!stack.empty()) stack.back().cfa = _Unwind_GetCFA(context);
  if (pc == 0 || stack.size() == kMaxFrames) return _URC_END_OF_STACK;
  if (interrupted != 0) stack.clear();
  if (stack.empty() && modules.heddle.contains(pc)) return _URC_NO_REASON;
  Frame& frame = stack.emplace_back(
      Frame{.pc = interrupted != 0 ? pc : pc - 1, .stackPointer = _Unwind_GetCFA(context)});
  for (std::size_t index = 0; index < kDwarfRegisters.size(); ++index) {
    frame.registers[index] = _Unwind_GetGR(context, kDwarfRegisters[index]);
  }
  return _URC_NO_REASON;
}

}  // namespace

Backtrace captureStack() {
  const OutsideTest outside;
  Backtrace stack;
  _Unwind_Backtrace(addFrame, &stack);
  return stack;
}

void noteFault(Fault fault) {
  if (fault.stack.empty()) fault.stack = captureStack();
  fault.thread = running->id;
  fault.event = running->epoch;
  machine.faults.push_back(std::move(fault));
  if (machine.observer != nullptr) machine.observer->onFault(machine.faults.back());
}

void fail(Fault fault) {
  noteFault(std::move(fault));
  leave(Status::Stopped);
}

void fail(ViolationKind kind, std::string message, const volatile void* variable) {
  fail({.kind = kind,
        .message = std::move(message),
        .address = addressOf(variable),
        .size = variable != nullptr ? 1U : 0U});
}

void leaveToWorker() {
  if (machine.processId != 0 && !running->outside) refuse("a helper can't do this");
}

void refuse(std::string message) {
  machine.refusal = {std::move(message), captureStack()};
  leave(Status::Stopped);
}

}  // namespace heddle
