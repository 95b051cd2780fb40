#include "runtime/host/host.hpp"

#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>

#include "runtime/host/fiber_program.hpp"
#include "runtime/machine/native.hpp"
#include "runtime/machine/notices.hpp"
#include "runtime/memory/heap.hpp"
#include "runtime/memory/shadow.hpp"
#include "runtime/toolchain/audit/audit.hpp"

namespace heddle {
namespace {

// Test frameworks hold atomic instructions that do no harm until there is a second thread.
void trapRawInstructions() {
  std::vector<Trap> later;
  for (RawInstruction& instruction : findRawInstructions()) {
    Trap trap{instruction.address, std::move(instruction.description)};
    instruction.kind == RawInstruction::Kind::Atomic ? later.push_back(std::move(trap)) : setTrap(trap);
  }
  machine.options.beforeFirstSpawn = [later] {
    for (const Trap& trap : later) setTrap(trap);
  };
}

}  // namespace

Program& loadProgram(const Settings& settings, Purpose purpose,
                     std::function<bool(std::uintptr_t)> isLibraryCode) {
  MachineOptions& options = machine.options;
  options.settings = settings;
  options.explored = purpose != Purpose::DirectRun;
  options.listing = purpose == Purpose::Listing;
  options.allowsSpurious = settings.spurious != 0;
  options.switchesExplicitly = settings.switchAt == SwitchAt::Explicit;
  machine.cooperative |= options.switchesExplicitly;
  options.stackBytes = settings.stackBytes;
  options.isLibraryCode = std::move(isLibraryCode);
  if (purpose == Purpose::Search) {
    if (const auto problem = auditInstrumentation()) throw Uncheckable(*problem);
    trapRawInstructions();
  }
  if (settings.ignoresLeaks) noteCaveat("Leaks were not checked, under --ignore leak.");
  if (settings.ignoresExit) noteCaveat("The exit status was not checked, under --ignore exit.");
  catchSignals(options.explored ? settings.stepSeconds : 0);
  startProgram();
  return fiberProgram();
}

bool awaitsTest() { return machine.awaitsTest; }

void startTest(const std::string& test) {
  machine.options.test = test;
  continueProgram();
}

// The host has some thread's storage, so glibc's `fork` would take that thread for the real one.
int forkWithTest() {
  const pid_t parent = getpid();
  const auto child = static_cast<pid_t>(syscall(SYS_fork));
  if (child != 0) return child;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(0);
  machine.processId = parent;
  startStepTimer();
  return 0;
}

bool isDirectRun() { return !machine.options.explored; }

std::vector<std::string> declaredTests() {
  std::vector<std::string> names;
  for (const auto& test : machine.tests) names.push_back(test.first);
  return names;
}

int exitStatus() { return machine.program.exitStatus; }

void keepCallChains() { machine.options.keepsTraces = true; }

bool isRacyWord(std::uintptr_t word) { return cellAt(word).racyBytes != 0; }

std::uintptr_t threadPointerOf(const ThreadView& thread) { return threadOf(thread).threadPointer; }

const Backtrace& inheritedFrames() { return inheritance.frames; }

std::size_t forEachAllocation(std::size_t from, const std::function<void(Range, Backtrace)>& visit) {
  for (; from < heapBlocks.size(); ++from) {
    const HeapBlock& block = heapBlocks[from];
    if (block.allocatedAt != kInternalBlock) visit(block.range, loadTrace(block.allocatedAt));
  }
  return heapBlocks.size();
}

void runOutsideTest(const std::function<void()>& code) {
  const OutsideTest outside;
  code();
}

void giveUp(const std::string& message) {
  running = &outsideThread;
  reportFailure(message);
}

}  // namespace heddle
