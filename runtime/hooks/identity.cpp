// What tells threads apart, or declares that nothing does.
#include <sys/prctl.h>

#include "runtime/hooks/binding.hpp"
#include "runtime/hooks/hook.hpp"
#include "runtime/hooks/ranges.hpp"
#include "runtime/machine/notices.hpp"
#include "runtime/memory/reuse.hpp"

extern "C" int __getpid();

namespace heddle {

HEDDLE_LEAF(void*, pthread_self, ()) {
  if (running->parent == nullptr) return __builtin_thread_pointer();
  machine.identityWasRead = true;
  noteHandleRead();
  return pointerTo(handleOf(*running));
}

HEDDLE_LEAF(int, getpid, ()) { return machine.processId != 0 ? machine.processId : __getpid(); }

HEDDLE_HOOK(int, getppid, ()) { return leaveToWorker(), heddle_real_getppid(); }

HEDDLE_HOOK(int, prctl, (int option, char* name, long second, long third, long fourth)) {
  constexpr std::size_t kNameBytes = 16;
  constexpr int kNameMapping = 0x53564d41;  // PR_SET_VMA, of Linux 5.17.
  if (option == PR_SET_NAME) return noteText(name, hookCaller(), kNameBytes), 0;
  if (option == PR_SET_TIMERSLACK || option == kNameMapping) return 0;
  if (option != PR_GET_NAME)
    return refuseCall("this use of prctl"), heddle_real_prctl(option, name, second, third, fourth);
  noteCaveat("{line} reads a thread's name, which is not the one that the test set");
  noteRange(name, kNameBytes, true, hookCaller());
  std::strncpy(name, "thread", kNameBytes);
  return 0;
}

HEDDLE_LEAF(void, heddle_declare_symmetry, (int begins)) {
  if (!running->outside) running->symmetricFrom = begins != 0 ? running->children : ~0U;
}

}  // namespace heddle
