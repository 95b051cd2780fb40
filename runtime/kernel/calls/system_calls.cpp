// System calls that are made by number, through `syscall`. Each goes to the hook of its function.
#include "runtime/kernel/calls/system_calls.hpp"

#include <fmt/format.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "runtime/kernel/call.hpp"
#include "runtime/kernel/process_barriers.hpp"
#include "runtime/kernel/signals/signals.hpp"
#include "runtime/machine/notices.hpp"

// Those whose function takes the same arguments, with its result's type.
// clang-format off
#define HEDDLE_SYSTEM_CALLS(X)                                                                               \
  X(long, read) X(long, write) X(long, readv) X(long, writev) X(int, open) X(int, openat) X(int, close)      \
  X(int, dup) X(int, dup2) X(int, dup3) X(int, fcntl) X(int, ioctl) X(int, pipe) X(int, pipe2) X(int, poll)  \
  X(int, epoll_create) X(int, epoll_create1) X(int, epoll_ctl) X(int, epoll_wait) X(int, epoll_pwait)        \
  X(int, epoll_pwait2) X(int, timerfd_create) X(int, timerfd_settime) X(int, timerfd_gettime) X(int, socket) \
  X(int, socketpair) X(int, accept4) X(long, sendto) X(long, recvfrom) X(long, sendmsg) X(long, recvmsg)     \
  X(int, kill) X(int, tgkill) X(long, mmap) X(int, munmap) X(int, clock_gettime) X(int, nanosleep)           \
  X(int, sched_yield) X(int, gettid) X(long, getrandom)
// clang-format on

namespace heddle::kernel::by_number {

#define HEDDLE_DECLARE(result, name) \
  result name(long, long, long, long, long, long) asm("heddle_hook_" #name);
HEDDLE_SYSTEM_CALLS(HEDDLE_DECLARE)
HEDDLE_DECLARE(int, eventfd)
HEDDLE_DECLARE(int, sigprocmask)

}  // namespace heddle::kernel::by_number

namespace heddle::kernel {

std::optional<long> callByNumber(long number, const std::array<long, 6>& arguments) {
#define HEDDLE_FORWARD(result, name) \
  case SYS_##name: return std::apply(by_number::name, arguments);
  switch (number) {
    HEDDLE_SYSTEM_CALLS(HEDDLE_FORWARD)
    case SYS_eventfd2: return std::apply(by_number::eventfd, arguments);
    case SYS_rt_sigprocmask: return std::apply(by_number::sigprocmask, arguments);
    case SYS_membarrier:
      return returning(callMembarrier(static_cast<int>(arguments[0]), static_cast<int>(arguments[1])));
    case SYS_getpid: return getpid();
    case SYS_io_uring_setup:
      noteCaveat("io_uring is not modelled, so the call at {line} failed as it does on a kernel without it");
      return returning(-ENOSYS);
    default:
      if (!machine.options.explored) return std::nullopt;
      refuse(
          fmt::format("system call {} is not modelled: call its function in the C library, or put a stand-in "
                      "for it in the test",
                      number));
  }
}

}  // namespace heddle::kernel
