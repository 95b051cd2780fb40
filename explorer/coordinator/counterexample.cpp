#include "explorer/coordinator/counterexample.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "explorer/coordinator/errors.hpp"
#include "explorer/protocol/names.hpp"
#include "explorer/script/script_text.hpp"

namespace heddle {
namespace {

/// Most scripts are proved minimal in this time, so they are shrunk only once.
constexpr double kQuickProofSeconds = 0.2;
constexpr double kSilentSeconds = 1;
/// A worker looks at its clock only now and then.
constexpr double kLateReplySeconds = 0.2;
constexpr double kLongestStorySeconds = 30;

template <typename Fault>
std::string describe(const Fault& fault) {
  if (fault.where.file.empty()) return std::string(name(fault.kind));
  return fmt::format("{} at {}:{}", name(fault.kind), fault.where.file, fault.where.line);
}

/// A script may come to a race from its other end.
bool isReplayOf(const Violation& seen, const Finding& found) {
  const auto isOtherEnd = [&](const Note& note) {
    return sameViolation(Finding{seen.kind, note.where}, found);
  };
  return sameViolation(seen, found) ||
         (seen.kind == ViolationKind::DataRace && std::ranges::any_of(seen.notes, isOtherEnd));
}

/// Each stage improves on `violation_`, which can be reported as it stands whenever time runs out.
class Confirmer {
 public:
  Confirmer(Pool& pool, const Witness& witness, const Confirmation& task)
      : pool_(pool), witness_(witness), task_(task) {}

  Violation run() {
    try {
      shrink();
      tell();
    } catch (const Stopped&) {
      violation_.notes.emplace_back().text =
          violation_.script
              ? "Time ran out before the script had been replayed. 'explorer replay' tells the story."
              : "Time ran out before a script had been made.";
    }
    return std::move(violation_);
  }

 private:
  [[nodiscard]] double proofSeconds() const {
    return std::max(0.0, std::min(task_.minimiseSeconds, task_.proof.secondsLeft()));
  }

  void shrink() {
    Settings settings = witness_.settings;
    settings.graphsFile.clear();
    settings.traceFile.clear();
    pool_.assign({task_.test, settings});
    // Even at the very end of the time, a small test gets its proof.
    const double quick = std::min({task_.minimiseSeconds, kQuickProofSeconds, task_.last.secondsLeft() / 4});
    minimise(quick, task_.last);
    const bool mayBeCutShort = now() - started_ >= quick;
    if (!mayBeCutShort || proofSeconds() <= quick) return;
    try {
      minimise(proofSeconds(),
               task_.proof.within(2 * proofSeconds() + kSilentSeconds).delayedBy(kLateReplySeconds));
    } catch (const Stopped&) {
      // The first script stands.
    }
  }

  void minimise(double seconds, const Stop& stop) {
    auto shrunk = pool_.ask<reply::Shrunk>(request::Minimise{witness_.finding, witness_.facts, seconds}, stop,
                                           [this] { announceIfSlow(); });
    shrunk.script.programArguments = pool_.binary().arguments;
    violation_.script = parseScript(formatScript(shrunk.script));
    violation_.minimal = shrunk.minimal;
    violation_.minimalWithout = shrunk.minimalWithout;
    violation_.alsoUnderSc = shrunk.alsoUnderSc;
  }

  void announceIfSlow() {
    if (violation_.script && now() - started_ > kSilentSeconds && !std::exchange(announced_, true)) {
      task_.announce(violation_);
    }
  }

  void tell() {
    Script script = *violation_.script;
    script.settings.keepGoing = witness_.settings.keepGoing;
    script.settings.stepSeconds = witness_.settings.stepSeconds;
    std::vector<Violation> seen = replay(pool_, script, task_.last.within(kLongestStorySeconds), [this] {
                                    announceIfSlow();
                                  }).violations;
    const auto match =
        std::ranges::find_if(seen, [&](const Violation& one) { return isReplayOf(one, witness_.finding); });
    if (match == seen.end() || (match != seen.begin() && !script.settings.keepGoing)) {
      throw CheckError(fmt::format("its script ends in {}, so the test may not be deterministic",
                                   seen.empty() ? "no violation" : describe(seen.front())));
    }
    match->minimal = violation_.minimal;
    match->minimalWithout = violation_.minimalWithout;
    match->alsoUnderSc = violation_.alsoUnderSc;
    match->scriptPath = violation_.scriptPath;
    violation_ = std::move(*match);
  }

  Pool& pool_;
  const Witness& witness_;
  const Confirmation& task_;
  Violation violation_{.kind = witness_.finding.kind, .where = witness_.finding.where};
  double started_ = now();
  bool announced_ = false;
};

}  // namespace

reply::Replayed replay(Pool& pool, const Script& script, const Stop& stop,
                       const std::function<void()>& whileWaiting) {
  pool.assign({script.test, script.settings});
  const double seconds = std::clamp(stop.secondsLeft() / 2, 0.0, request::Replay().seconds);
  auto replayed = pool.ask<reply::Replayed>(request::Replay{script, false, seconds}, stop, whileWaiting);
  for (Violation& violation : replayed.violations) {
    if (!violation.script) violation.script = script;
    violation.script->programArguments = script.programArguments;
  }
  return replayed;
}

Violation confirm(Pool& pool, const Witness& witness, const Confirmation& confirmation) {
  try {
    return Confirmer(pool, witness, confirmation).run();
  } catch (const std::runtime_error& error) {
    throw CheckError(fmt::format("the search met a violation ({}) that could not be replayed: {}",
                                 describe(witness.finding), error.what()));
  }
}

}  // namespace heddle
