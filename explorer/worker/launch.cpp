#include "explorer/worker/launch.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdio>

#include <cstring>
#include "explorer/reports/terminal/terminal_report.hpp"
#include "explorer/simulation/simulated_test.hpp"
#include "explorer/symbols/address_names.hpp"
#include "explorer/worker/order_sites.hpp"
#include "explorer/worker/threaded_test.hpp"
#include "runtime/vocabulary/worker.hpp"

namespace heddle {
namespace {

/// A direct run keeps its whole graph, which this holds to a few gigabytes.
constexpr std::uint32_t kMaxDirectSteps = 10'000'000;

Program* started = nullptr;

Symbols& symbols() {
  static Symbols instance;
  return instance;
}

bool isLibraryCode(std::uintptr_t pc) {
  const std::vector<SourceLine>& lines = symbols().linesAt(pc);
  // Some lie in a folder for the target, as /usr/include/x86_64-linux-gnu/c++/12 is.
  return !lines.empty() &&
         lines.front().file.find("/c++/", lines.front().file.find("/include/")) != std::string::npos;
}

void addGoals(Tally& tally) {
  for (const auto& [file, met] : started->view().goals) {
    const char* line = file + std::strlen(file) + 1;
    const char* expression = line + std::strlen(line) + 1;
    Tally::Goal& goal = tally.goals[std::string(file) + ":" + line + ":" + expression];
    goal = {{.file = file, .line = static_cast<std::uint32_t>(std::atoi(line))}, expression, goal.met || met};
  }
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

void addKnowledgeOfProcess(Tally& tally) {
  addGoals(tally);
  addNotices(tally);
  addOrderSites(tally);
}

void load(const Settings& settings, Purpose purpose) {
  if (settings.orders) imposeOrders(*settings.orders, symbols());
  setNamesOfAddresses(namesAt);
  started = &loadProgram(settings, purpose, isLibraryCode);
}

std::unique_ptr<StartedTest> launch(const Assignment& assignment, Purpose purpose) {
  if (started == nullptr) load(assignment.settings, purpose);
  startTest(assignment.test);
  static Symboliser symboliser(symbols(), *started);
  if (const auto& refusal = started->view().refusal)
    throw Uncheckable(*refusal, symboliser.userLine(refusal->stack));
  const ThreadView& root = started->thread(kRootThread);
  if (root.live() && root.pending->action == Action::Simulate)
    return makeSimulatedTest(assignment, symboliser);
  return makeThreadedTest(assignment, symboliser);
}

void runDirectly() {
  try {
    const reply::Replayed run =
        launch({.settings = {.model = Model::Sc, .maxSteps = kMaxDirectSteps}}, Purpose::DirectRun)
            ->runOnce();
    if (!run.tally.limits.empty()) reportFailure(*run.tally.limits.begin());
    if (run.violations.empty()) std::exit(exitStatus());
    std::fflush(nullptr);
    for (const Violation& violation : run.violations) {
      std::fputs(
          formatViolation(violation, program_invocation_name, {.colour = wantsColour(STDERR_FILENO)}).c_str(),
          stderr);
    }
    _exit(exitCode(Verdict::Violation));
  } catch (const Uncheckable& error) {
    reportFailure(error.what());
  }
}

}  // namespace heddle
