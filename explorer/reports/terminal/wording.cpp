#include "explorer/reports/terminal/wording.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "explorer/protocol/duration.hpp"
#include "explorer/protocol/names.hpp"
#include "explorer/protocol/pruning_names.hpp"
#include "explorer/script/printable.hpp"

namespace heddle {
namespace {

std::string shellWord(const std::string& word) {
  const auto isPlain = [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '+' && c <= ':') || c == '_' || c == '@';
  };
  if (!word.empty() && std::all_of(word.begin(), word.end(), isPlain)) return word;
  const bool needsEscapes = printable(word) != word;
  std::string quoted = needsEscapes ? "$'" : "'";
  for (const char c : word) {
    if (needsEscapes && !isPlain(c)) {
      quoted += fmt::format("\\{:03o}", static_cast<unsigned char>(c));
    } else if (c == '\'') {
      quoted += R"('\'')";
    } else {
      quoted += c;
    }
  }
  return quoted + '\'';
}

std::string pathWord(const std::string& path) {
  return shellWord(path.starts_with('-') ? "./" + path : path);
}

std::string seeds(const Settings& settings) {
  const std::string first = fmt::format("--seed {}", settings.seed);
  return settings.iterations == kEndlessSeeds ? first
                                              : fmt::format("{} --iterations {}", first, settings.iterations);
}

}  // namespace

std::string place(const SourceLine& where) {
  return where.file.empty() || where.line == 0 ? where.file : fmt::format("{}:{}", where.file, where.line);
}

std::string shortPlace(const SourceLine& where) { return place(where).substr(where.file.rfind('/') + 1); }

std::string headline(const Violation& violation) {
  return fmt::format("{}{}{}", name(violation.kind), violation.message.empty() ? "" : ": ",
                     violation.message);
}

std::string storyLength(const Violation& violation) {
  std::string turns = counted(std::ranges::count(violation.story, false, &StoryTurn::isEpilogue), "turn");
  if (!violation.minimal) return turns;
  return fmt::format("{} (minimal{}{})", turns, violation.minimalWithout.empty() ? "" : " without ",
                     violation.minimalWithout);
}

std::string_view weakMemoryRemark(const Violation& violation) {
  if (!violation.alsoUnderSc) return {};
  return *violation.alsoUnderSc
             ? "The bug also exists under --model sc, so stronger memory orders won't fix it."
             : "The bug does not exist under --model sc: a memory order is too weak.";
}

std::string coverage(const Settings& settings) {
  if (settings.simulate == SimulationMode::Exhaustive) {
    return "--simulate exhaustive, with " + settings.simulatedFaults;
  }
  if (settings.simulate) {
    return "--simulate timed " + seeds(settings);
  }
  std::string options = fmt::format("--model {} --spurious {} --switch-at {}", name(settings.model),
                                    settings.spurious, name(settings.switchAt));
  if (settings.races != Races::Report) options += fmt::format(" --races {}", name(settings.races));
  if (settings.reduction == Reduction::States) options += " --reduction states";
  if (settings.disabled != 0) options += " --disable " + pruningNames(settings.disabled);
  if (settings.stalls != Settings{}.stalls) options += fmt::format(" --stalls {}", settings.stalls);
  if (settings.patience) options += " --patience " + formatDuration(*settings.patience);
  if (settings.reuse != 0) options += fmt::format(" --reuse {}", settings.reuse);
  if (settings.preemptions) options += fmt::format(" --preemptions {}", *settings.preemptions);
  if (settings.strategy != StrategyKind::Exhaustive) {
    options += fmt::format(" --strategy {} {}", name(settings.strategy), seeds(settings));
  }
  return options;
}

std::string outcome(const TestResult& test) {
  // A simulation counts executions without running them, so only its states say how far it has come.
  const bool showsStates = test.tally.states > 0 && test.verdict == Verdict::Incomplete;
  const bool byStates = test.settings.reduction == Reduction::States && !test.settings.simulate;
  const std::string effort = fmt::format(
      "{}, {}{:.2f} s",
      byStates ? counted(test.tally.states, "state") : counted(test.tally.executions, "execution"),
      showsStates ? counted(test.tally.states, "state") + ", " : "", test.seconds);
  switch (test.verdict) {
    case Verdict::Verified: return fmt::format("no violation in any schedule ({})", effort);
    case Verdict::Bounded: return fmt::format("no violation in the schedules that were run ({})", effort);
    case Verdict::Incomplete: return fmt::format("stopped early, with no violation so far ({})", effort);
    case Verdict::Violation: return fmt::format("{} found ({})", test.violations.size(), effort);
    case Verdict::Error: break;
  }
  return test.error;
}

std::vector<std::string> qualifications(const Tally& tally) {
  std::vector<std::string> sentences(tally.limits.begin(), tally.limits.end());
  sentences.insert(sentences.end(), tally.assumptions.begin(), tally.assumptions.end());
  for (const std::string& caveat : tally.caveats) sentences.push_back("caveat: " + caveat);
  return sentences;
}

std::string replayCommand(const Violation& violation, const std::string& binary,
                          const std::string& explorer) {
  if (violation.scriptPath.empty()) return {};
  // CTest names the binary in full and runs in a folder of its own, where the reader is not.
  std::filesystem::path script = violation.scriptPath;
  if (binary.starts_with('/')) script = std::filesystem::absolute(script);
  return fmt::format("{} replay {} {}", shellWord(explorer), pathWord(binary), pathWord(script));
}

std::string ordersCommandFor(const Violation& violation, const std::string& binary,
                             const std::string& explorer) {
  // Orders that are too weak make a race even where no load is stale.
  const auto lacksSynchronisation = [](const StoryTurn& turn) {
    return std::ranges::any_of(turn.steps, &StoryStep::unsynchronised);
  };
  const bool isRace =
      violation.kind == ViolationKind::DataRace || violation.kind == ViolationKind::UseAfterFree;
  const bool mayBeWeak = isRace && std::ranges::any_of(violation.story, lacksSynchronisation);
  if (!violation.script || !(mayBeWeak || violation.alsoUnderSc == false)) return {};
  const Script& script = *violation.script;
  std::vector<std::string> options;
  if (script.test != "main") options = {"--test", script.test};
  if (script.settings.model != Model::Rc11)
    options.insert(options.end(), {"--model", std::string(name(script.settings.model))});
  if (script.settings.races != Races::Report)
    options.insert(options.end(), {"--races", std::string(name(script.settings.races))});
  if (!script.programArguments.empty()) options.emplace_back("--");
  options.insert(options.end(), script.programArguments.begin(), script.programArguments.end());
  return fmt::format("{} orders {}{}{}", shellWord(explorer), pathWord(binary), options.empty() ? "" : " ",
                     shellWords(options));
}

std::string shellWords(const std::vector<std::string>& words) {
  std::string text;
  for (const std::string& word : words) text += (text.empty() ? "" : " ") + shellWord(word);
  return text;
}

}  // namespace heddle
