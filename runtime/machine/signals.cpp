// Crashes, traps and the watchdog.
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <ucontext.h>

#include <algorithm>
#include <csignal>
#include <cstring>

#include "runtime/arch/x86_64/interrupted.hpp"
#include "runtime/arch/x86_64/system/cycle_counter.hpp"
#include "runtime/loops/endless_steps.hpp"
#include "runtime/machine/checkpoints.hpp"
#include "runtime/machine/fiber.hpp"
#include "runtime/machine/regions.hpp"

namespace heddle {
namespace {

constexpr std::size_t kSignalStackBytes = std::size_t{8} << 20;
constexpr double kLongestTickSeconds = 0.01;
constexpr int kFewestTicksPerStep = 4;

struct SetTrap {
  std::string description;
  std::uint8_t replacedByte;
};

std::map<std::uintptr_t, SetTrap> traps;
double stepLimit = 0;
double tickSeconds = 0;

std::string describeCrash(int number, const siginfo_t& info) {
  const std::uintptr_t address = addressOf(info.si_addr);
  if (number == SIGABRT) return "the program aborts";
  if (number == SIGFPE) return "arithmetic fault, such as an integer division by zero";
  if (number == SIGILL)
    return "illegal instruction, such as a trap or the end of a function that returns nothing";
  if (Range{running->heap.end, running->stack.begin}.contains(address)) {
    return "stack overflow: if the thread needs that much, raise --stack-size";
  }
  return info.si_code != SI_KERNEL && address < kPageBytes ? "null pointer dereference"
                                                           : "invalid memory access";
}

void onCrash(int number, siginfo_t* info, void* interrupted) {
  if (number == SIGSEGV && info->si_code == SEGV_ACCERR && unprotectPage(addressOf(info->si_addr))) return;
  if (number == SIGSEGV && info->si_code == SEGV_MAPERR && mapStackAt(addressOf(info->si_addr))) return;
  if (running->outside) {
    std::signal(number, SIG_DFL);
    std::raise(number);
  }
  ucontext_t& context = *static_cast<ucontext_t*>(interrupted);
  const std::uintptr_t pc = pcOf(context);
  if (const auto trap = traps.find(pc); trap != traps.end()) {
    if (readCycleCounter(trap->second.replacedByte, context)) return;
    refuse(trap->second.description);
  }
  if (number == SIGSEGV && pc == addressOf(info->si_addr)) takeBackCall(context);
  fail(ViolationKind::Crash, describeCrash(number, *info));
}

void onTick(int /*number*/, siginfo_t* /*info*/, void* interrupted) {
  static std::uint64_t lastSteps = 0;
  static int ticks = 0;
  const std::uint64_t steps = machine.stepsTaken + machine.soloSteps;
  ticks = steps == lastSteps && !running->outside ? ticks + 1 : 0;
  lastSteps = steps;
  if (ticks != 0) leaveEmptyLoop(*static_cast<ucontext_t*>(interrupted));
  if (ticks * tickSeconds < stepLimit) return;
  refuse(fmt::format(
      "a thread ran for {} s without reaching a switch point; it may be in a loop that waits on a "
      "plain variable (raise --step-time-limit if the step is merely long)",
      stepLimit));
}

}  // namespace

void catchSignals(double stepSeconds) {
  const stack_t stack{.ss_sp = reserveAddresses(kSignalStackBytes), .ss_size = kSignalStackBytes};
  sigaltstack(&stack, nullptr);
  // The handlers never return from a crash, so they must leave the signal mask alone.
  struct sigaction action {};
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART;
  action.sa_sigaction = onCrash;
  for (const int number : {SIGSEGV, SIGBUS, SIGFPE, SIGABRT}) sigaction(number, &action, nullptr);
  // A thread may wait at a trap, so that handler runs on the thread's stack.
  struct sigaction atTrap = action;
  atTrap.sa_flags &= ~SA_ONSTACK;
  sigaction(SIGILL, &atTrap, nullptr);
  if (stepSeconds == 0) return;

  stepLimit = stepSeconds;
  tickSeconds = std::min(kLongestTickSeconds, stepSeconds / kFewestTicksPerStep);
  action.sa_sigaction = onTick;
  sigaction(SIGVTALRM, &action, nullptr);
  startStepTimer();
}

void startStepTimer() {
  if (tickSeconds == 0) return;
  const auto microseconds = static_cast<long>(tickSeconds * 1e6) + 1;
  const timeval tick{microseconds / 1'000'000, microseconds % 1'000'000};
  const itimerval timer{tick, tick};
  setitimer(ITIMER_VIRTUAL, &timer, nullptr);
}

void setTrap(const Trap& trap) {
  void* page = pointerTo(alignDown(trap.address, kPageBytes));
  if (mprotect(page, kPageBytes, PROT_READ | PROT_WRITE | PROT_EXEC) != 0) {
    giveUp(trap.description + ". The system does not let Heddle watch whether that code runs");
  }
  traps.try_emplace(trap.address, SetTrap{trap.description, *pointerTo<std::uint8_t>(trap.address)});
  *pointerTo<std::uint8_t>(trap.address) = kInvalidOpcode;
  mprotect(page, kPageBytes, PROT_READ | PROT_EXEC);
}

}  // namespace heddle
