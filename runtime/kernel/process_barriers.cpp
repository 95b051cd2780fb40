#include "runtime/kernel/process_barriers.hpp"

#include <linux/membarrier.h>

#include "runtime/kernel/call.hpp"
#include "runtime/kernel/words.hpp"
#include "runtime/machine/notices.hpp"
#include "runtime/machine/regions.hpp"

namespace heddle::kernel {
namespace {

constexpr int kRegistrations = MEMBARRIER_CMD_REGISTER_GLOBAL_EXPEDITED |
                               MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED |
                               MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_SYNC_CORE;
constexpr int kNeedRegistration =
    MEMBARRIER_CMD_PRIVATE_EXPEDITED | MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE;
constexpr int kCommands =
    kRegistrations | kNeedRegistration | MEMBARRIER_CMD_GLOBAL | MEMBARRIER_CMD_GLOBAL_EXPEDITED;
/// Its key is that of the thread that checks rules, which has no word here.
constexpr std::uintptr_t kRegistered = wordIn(Table::Fences, 1);

Value raiseBarrierWord(const Thread& thread, std::uint32_t children, bool continuesStep) {
  const auto raise = [](const Operation& operation, Value read, std::uint32_t) {
    return turnsTo(std::max(read, operation.operand));
  };
  Operation update = updating(wordIn(Table::Fences, thread.pathHash), raise, children);
  update.order = Order::AcqRel;
  update.continuesStep = continuesStep;
  return perform(update).read;
}

void interruptFrom(const Thread& thread) {
  const Value children = &thread == running ? thread.children : raiseBarrierWord(thread, 0, false);
  for (Value child = 0; child < children; ++child) interruptFrom(*thread.offspring[child]);
}

}  // namespace

void admitBarriers(std::uint32_t children) { raiseBarrierWord(*running, children, false); }

Result callMembarrier(int command, int flags) {
  if (flags != 0 || (command & ~kCommands) != 0 || (command & (command - 1)) != 0) return -EINVAL;
  if (command == MEMBARRIER_CMD_QUERY) return kCommands;
  if (!imports().barriers)
    refuse("membarrier is modelled only where its number is a constant: pass it SYS_membarrier");
  const Looking looking;
  if ((command & kRegistrations) != 0) {
    const auto add = [](const Operation& operation, Value read, std::uint32_t) {
      return turnsTo(read | operation.operand);
    };
    perform(updating(kRegistered, add, command));
    return 0;
  }
  if ((command & kNeedRegistration) != 0 && (loadWord(kRegistered) & command << 1) == 0) return -EPERM;
  noteCaveat("the membarrier at {line} is taken to meet a compiler barrier around each atomic operation");
  static constexpr Operation kFence{.kind = OpKind::Fence, .order = Order::SeqCst};
  perform(kFence);
  interruptFrom(rootThread());
  perform(kFence);
  return 0;
}

}  // namespace heddle::kernel
