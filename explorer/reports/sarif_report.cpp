// SARIF 2.1.0 (OASIS). Section numbers are the standard's.
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "explorer/protocol/names.hpp"
#include "explorer/reports/reports.hpp"
#include "explorer/reports/terminal/abridge.hpp"
#include "explorer/reports/terminal/sources.hpp"
#include "explorer/reports/terminal/wording.hpp"
#include "explorer/script/script_text.hpp"

namespace heddle {
namespace {

using Json = nlohmann::ordered_json;

// GitHub's code scanning shows 1,000 thread flow locations and 100 other locations of a result, rejects ten
// times as many, and takes 10 MB in all. Each step is in two flows.
constexpr StoryLimits kFlowLimits{.steps = 380};
constexpr std::size_t kMaxRelatedLocations = 99;
constexpr std::size_t kMaxStatements = 500;

std::string_view meaning(ViolationKind kind) {
  switch (kind) {
    case ViolationKind::Assertion: return "An assertion fails in some schedule.";
    case ViolationKind::Invariant: return "A rule is false in some state.";
    case ViolationKind::Deadlock: return "Threads wait for each other for ever.";
    case ViolationKind::Livelock: return "A thread spins on values that nothing will change.";
    case ViolationKind::DataRace: return "Two accesses conflict, and neither happens before the other.";
    case ViolationKind::UseAfterFree: return "An access does not happen before the release of its block.";
    case ViolationKind::OutOfBounds: return "An access lies just outside a heap block.";
    case ViolationKind::DoubleFree: return "A block is released twice.";
    case ViolationKind::Leak: return "A block is unreachable at exit.";
    case ViolationKind::Exception: return "An exception is not caught, or std::terminate is called.";
    case ViolationKind::Crash: return "The test is killed by a signal.";
    case ViolationKind::Misuse: return "A synchronisation primitive is used against its rules.";
    case ViolationKind::Context: return "Code does what its context forbids, such as a rule that writes.";
    case ViolationKind::Exit: return "The test exits with a status other than 0.";
    case ViolationKind::Unreached: break;
  }
  return "A HEDDLE_SOMETIMES is true in no execution.";
}

/// Doubles braces, which would be placeholders (3.11.5), and escapes what would be a link (3.11.6).
Json message(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (c == '{' || c == '}') escaped += c;
    if (c == '[' || c == ']') escaped += '\\';
    escaped += c;
  }
  return {{"text", escaped}};
}

std::string percentEncoded(std::string_view path) {
  std::string uri;
  for (const char c : path) {
    const bool unreserved =
        (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '-' && c <= '9') || c == '_';
    uri += unreserved ? std::string(1, c) : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  }
  return uri;
}

class SarifWriter {
 public:
  explicit SarifWriter(const Result& result) : result_(result), root_(std::filesystem::current_path()) {}

  Json run() {
    if (!result_.error.empty()) notify("error", result_.error);
    for (const TestResult& test : result_.tests) {
      for (const Violation& violation : test.violations) results_.push_back(finding(test, violation));
      if (test.verdict != Verdict::Violation && exitCode(test.verdict, result_.requiresVerified) != 0) {
        notify("error", fmt::format("{}: {}: {}", test.name, name(test.verdict), outcome(test)));
      }
      for (const std::string& sentence : qualifications(test.tally)) {
        notify("note", fmt::format("{}: {}", test.name, sentence));
      }
    }
    // Code scanning discards a run that did not succeed, so that it closes no alert. Its results would go
    // too.
    const bool succeeded = !results_.empty() || exitCode(result_) == 0;
    const Json driver = {{"name", "Heddle"}, {"semanticVersion", HEDDLE_VERSION}, {"rules", rules()}};
    const Json invocation = {{"executionSuccessful", succeeded},
                             {"exitCode", exitCode(result_)},
                             {"toolExecutionNotifications", notifications_}};
    const std::string rootUri = "file://" + percentEncoded((root_ / "").string());
    return {{"tool", {{"driver", driver}}},
            {"invocations", Json::array({invocation})},
            {"originalUriBaseIds", {{"SRCROOT", {{"uri", rootUri}}}}},
            {"results", results_}};
  }

 private:
  static Json rules() {
    Json rules = Json::array();
    for (const std::string_view kind : namesOf(ViolationKind{})) {
      rules.push_back({{"id", kind}, {"shortDescription", message(meaning(*named<ViolationKind>(kind)))}});
    }
    return rules;
  }

  void notify(std::string_view level, std::string_view text) {
    notifications_.push_back({{"level", level}, {"message", message(text)}});
  }

  /// Relative to the working directory where it can be, as code scanning services want it.
  [[nodiscard]] Json artifact(const std::string& path) const {
    const std::filesystem::path absolute = (root_ / path).lexically_normal();
    const std::filesystem::path relative = absolute.lexically_relative(root_);
    if (relative.empty() || *relative.begin() == "..")
      return {{"uri", "file://" + percentEncoded(absolute.string())}};
    return {{"uri", percentEncoded(relative.string())}, {"uriBaseId", "SRCROOT"}};
  }

  Json location(const SourceLine& where) {
    Json physical = {{"artifactLocation", artifact(sourcePath(where))}};
    if (where.line > 0) physical["region"] = {{"startLine", where.line}};
    return {{"physicalLocation", physical}};
  }

  Json location(const SourceLine& where, std::string_view text) {
    Json json = location(where);
    json["message"] = message(text);
    return json;
  }

  /// One flow in order of time, then one with a thread flow for each actor: most viewers show each thread
  /// flow on its own, which would hide the interleaving.
  Json codeFlows(const Violation& violation) {
    Json schedule = Json::array();
    std::map<std::string, Json> byActor;
    SourceLine latest = anchor(violation);
    for (const StoryTurn& turn : abridged(violation.story, kFlowLimits)) {
      for (const StoryStep& step : turn.steps) {
        if (!step.where.file.empty()) latest = step.where;
        const Json entry = {{"location", location(latest, turn.actor + ": " + step.text)},
                            {"executionOrder", schedule.size() + 1},
                            {"importance", step.fails || step.stale ? "essential" : "important"}};
        schedule.push_back(entry);
        byActor[turn.actor].push_back(entry);
      }
    }
    if (schedule.empty()) return Json::array();
    Json threads = Json::array();
    for (const auto& [actor, entries] : byActor) threads.push_back({{"id", actor}, {"locations", entries}});
    const Json whole = {{"id", "schedule"}, {"locations", schedule}};
    return {{{"message", message("The schedule")}, {"threadFlows", Json::array({whole})}},
            {{"message", message("The schedule, thread by thread")}, {"threadFlows", threads}}};
  }

  /// Code scanning rejects a file in which any location lacks a file, so such a one takes the nearest there
  /// is.
  [[nodiscard]] SourceLine anchor(const Violation& violation) const {
    if (!violation.where.file.empty()) return violation.where;
    const auto note = std::find_if(violation.notes.begin(), violation.notes.end(),
                                   [](const Note& each) { return !each.where.file.empty(); });
    return note != violation.notes.end() ? note->where : SourceLine{.file = result_.binary};
  }

  Json finding(const TestResult& test, const Violation& violation) {
    Json related = Json::array();
    for (const Note& note : violation.notes) {
      if (related.size() == kMaxRelatedLocations) break;
      related.push_back(location(note.where.file.empty() ? anchor(violation) : note.where, note.text));
      related.back()["id"] = related.size();
    }
    Json properties = {
        {"test", test.name}, {"model", name(test.settings.model)}, {"minimal", violation.minimal}};
    if (violation.script && violation.script->statements.size() <= kMaxStatements)
      properties["script"] = formatScript(*violation.script);
    if (!violation.scriptPath.empty())
      properties["replay"] = replayCommand(violation, result_.binary, "explorer");
    return {{"ruleId", name(violation.kind)},
            {"ruleIndex", static_cast<int>(violation.kind)},
            {"level", "error"},
            {"message", message(fmt::format("{} (test {})", headline(violation), test.name))},
            {"locations", Json::array({location(anchor(violation))})},
            {"relatedLocations", related},
            {"codeFlows", codeFlows(violation)},
            {"properties", properties}};
  }

  const Result& result_;
  std::filesystem::path root_;
  Json results_ = Json::array();
  Json notifications_ = Json::array();
};

}  // namespace

std::string sarifReport(const Result& result) {
  const Json log = {{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
                    {"version", "2.1.0"},
                    {"runs", Json::array({SarifWriter(result).run()})}};
  return log.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace heddle
