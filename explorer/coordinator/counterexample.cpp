#include "explorer/coordinator/counterexample.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "explorer/protocol/names.hpp"
#include "explorer/script/script_text.hpp"
#include "explorer/coordinator/errors.hpp"

namespace heddle {
namespace {

template <typename Fault>
std::string describe(const Fault& fault) {
  if (fault.where.file.empty()) return std::string(name(fault.kind));
  return fmt::format("{} at {}:{}", name(fault.kind), fault.where.file, fault.where.line);
}

/// A signal cuts the proof short, but the finding still gets its script.
reply::Shrunk shrink(Pool& pool, const Suspect& suspect, double seconds) {
  if (const Stop signal; !signal.due()) {
    try {
      return pool.ask<reply::Shrunk>(request::Minimise{suspect.finding, suspect.facts, seconds}, &signal);
    } catch (const Stopped&) {
      return shrink(pool, suspect, 0);
    }
  }
  return pool.ask<reply::Shrunk>(request::Minimise{suspect.finding, suspect.facts, 0}, nullptr);
}

Violation shrinkAndReplay(Pool& pool, Assignment assignment, const Suspect& suspect, double seconds) {
  assignment.settings.graphsFile.clear();
  assignment.settings.traceFile.clear();
  pool.assign(assignment);
  reply::Shrunk shrunk = shrink(pool, suspect, seconds);
  shrunk.script.programArguments = pool.program().arguments;

  Script script = parseScript(formatScript(shrunk.script));
  script.settings.keepGoing = assignment.settings.keepGoing;
  script.settings.stepSeconds = assignment.settings.stepSeconds;
  std::vector<Violation> violations = replay(pool, script, nullptr).violations;
  const auto match = std::find_if(violations.begin(), violations.end(),
                                  [&](const Violation& seen) { return sameFault(seen, suspect.finding); });
  if (match == violations.end() || (match != violations.begin() && !assignment.settings.keepGoing)) {
    throw CheckError(fmt::format("its script ends in {}, so the test may not be deterministic",
                                 violations.empty() ? "no violation" : describe(violations.front())));
  }
  match->minimal = shrunk.minimal;
  match->alsoUnderSc = shrunk.alsoUnderSc;
  return std::move(*match);
}

}  // namespace

reply::Replayed replay(Pool& pool, const Script& script, const Stop* stop) {
  pool.assign({script.test, script.settings});
  auto replayed = pool.ask<reply::Replayed>(request::Replay{script}, stop);
  for (Violation& violation : replayed.violations) {
    if (!violation.script) violation.script = script;
    violation.script->programArguments = script.programArguments;
  }
  return replayed;
}

Violation confirm(Pool& pool, const Assignment& assignment, const Suspect& suspect, double seconds) {
  try {
    return shrinkAndReplay(pool, assignment, suspect, seconds);
  } catch (const std::runtime_error& error) {
    throw CheckError(fmt::format("the search met a violation ({}) that could not be replayed: {}",
                                 describe(suspect.finding), error.what()));
  }
}

}  // namespace heddle
