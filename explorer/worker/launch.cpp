#include "explorer/worker/launch.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdio>

#include "explorer/worker/threaded_test.hpp"
#include "explorer/reports/terminal/terminal_report.hpp"
#include "explorer/simulation/simulated_test.hpp"
#include "runtime/machine/notices.hpp"
#include "runtime/toolchain/audit/audit.hpp"

namespace heddle {
namespace {

/// A direct run keeps its whole graph, which this holds to a few gigabytes.
constexpr std::uint32_t kMaxDirectSteps = 10'000'000;

Symbols& symbols() {
  static Symbols instance;
  return instance;
}

bool isLibraryCode(std::uintptr_t pc) {
  const std::vector<SourceLine>& lines = symbols().linesAt(pc);
  return !lines.empty() && lines.front().file.find("/include/c++/") != std::string::npos;
}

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

void addNotices(Tally& tally) {
  for (const auto& [text, notice] : notices()) {
    std::string sentence = text;
    if (const auto at = sentence.find(kLinePlaceholder); at != std::string::npos)
      sentence.replace(at, kLinePlaceholder.size(), shortLine(symbols().userLine(notice.stack)));
    (notice.bounds ? tally.assumptions : tally.caveats).insert(std::move(sentence));
  }
}

std::unique_ptr<StartedTest> launch(const Assignment& assignment) {
  static Symboliser symboliser(symbols());
  MachineOptions& options = machine.options;
  options.settings = assignment.settings;
  options.test = assignment.test;
  options.allowsSpurious = assignment.settings.spurious != 0;
  options.switchesExplicitly = assignment.settings.switchAt == SwitchAt::Explicit;
  machine.cooperative |= options.switchesExplicitly;
  options.stackBytes = assignment.settings.stackBytes;
  options.isLibraryCode = isLibraryCode;
  if (options.explored && !options.listing) {
    if (const auto problem = auditInstrumentation()) throw Uncheckable(*problem);
    trapRawInstructions();
  }
  catchSignals(options.explored ? assignment.settings.stepSeconds : 0);
  startProgram();
  symboliser.throwIfRefused();
  const Thread& root = *machine.threads[kRootThread];
  if (root.live() && root.pending->action == Action::Simulate)
    return makeSimulatedTest(assignment, symboliser);
  return makeThreadedTest(assignment, symboliser);
}

void runDirectly() {
  try {
    const reply::Replayed run =
        launch({.settings = {.model = Model::Sc, .maxSteps = kMaxDirectSteps}})->runOnce();
    if (!run.tally.limits.empty()) giveUp(*run.tally.limits.begin());
    if (run.violations.empty()) std::exit(machine.program.exitStatus);
    std::fflush(nullptr);
    for (const Violation& violation : run.violations) {
      std::fputs(
          formatViolation(violation, program_invocation_name, {.colour = wantsColour(STDERR_FILENO)}).c_str(),
          stderr);
    }
    _exit(exitCode(Verdict::Violation));
  } catch (const Uncheckable& error) {
    giveUp(error.what());
  }
}

}  // namespace heddle
