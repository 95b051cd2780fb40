#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>

#include "explorer/protocol/duration.hpp"
#include "explorer/protocol/names.hpp"
#include "explorer/protocol/pruning_names.hpp"
#include "explorer/reports/page_data.hpp"
#include "explorer/reports/reports.hpp"
#include "explorer/reports/terminal/abridge.hpp"
#include "explorer/reports/terminal/digest.hpp"
#include "explorer/reports/terminal/order_wording.hpp"
#include "explorer/reports/terminal/sources.hpp"
#include "explorer/reports/terminal/wording.hpp"
#include "explorer/script/script_text.hpp"

namespace heddle {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kFormat = 1;
constexpr StoryLimits kStoryLimits{.steps = 10'000};
/// The page shows this many source lines on each side of a step's.
constexpr std::uint32_t kContextLines = 7;

template <typename Value>
Json valueOrNull(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

Json located(const SourceLine& where, Json object) {
  object["file"] = where.file;
  object["line"] = where.line;
  object["function"] = where.function;
  object["path"] = sourcePath(where);
  return object;
}

/// Adds nothing where there are none, as with most steps.
Json withFrames(const LibraryFrames& frames, Json object) {
  for (const LibraryFrame& frame : frames)
    object["frames"].push_back(located(frame.where, {{"standard", frame.isStandard}}));
  return object;
}

Json fieldsJson(const FieldValues& fields) {
  Json json = Json::object();
  for (const auto& [field, value] : fields) json[field] = value;
  return json;
}

Json eventJson(const ClusterEvent& event) {
  return {{"kind", event.kind},
          {"microseconds", valueOrNull(event.microseconds)},
          {"node", event.node},
          {"peer", event.peer},
          {"groups", event.groups},
          {"message", event.message},
          {"fields", fieldsJson(event.fields)}};
}

Json turnJson(const StoryTurn& turn) {
  Json steps = Json::array();
  for (const StoryStep& step : turn.steps) {
    Json json = located(step.where, {{"text", step.text}, {"stale", step.stale}, {"fails", step.fails}});
    if (step.source) json.update({{"link", step.link}, {"source", *step.source}});
    if (step.event) json["event"] = eventJson(*step.event);
    if (step.decisive) json["decisive"] = true;
    steps.push_back(withFrames(step.frames, std::move(json)));
  }
  Json json = {{"actor", turn.actor}, {"steps", std::move(steps)}};
  if (turn.isEpilogue) json["epilogue"] = true;
  return json;
}

Json storyJson(const std::vector<StoryTurn>& story) {
  Json turns = Json::array();
  for (const StoryTurn& turn : story) turns.push_back(turnJson(turn));
  return turns;
}

Json violationJson(const Violation& violation) {
  Json json = located(violation.where, {{"kind", name(violation.kind)}, {"message", violation.message}});
  json["script"] = violation.scriptPath.empty() ? Json() : Json(violation.scriptPath);
  json["switches"] = violation.script ? countSwitches(*violation.script) : 0;
  // A simulation's script names steps, not threads, and each step is a turn.
  if (!violation.nodes.empty()) json["switches"] = violation.story.size();
  json["minimal"] = violation.minimal;
  json["minimal_without"] = violation.minimalWithout;
  json["also_under_sc"] = valueOrNull(violation.alsoUnderSc);
  json["output"] = violation.output;
  json["scheduler_lines"] = violation.schedulerLines;
  json["cause"] = violation.cause;
  const std::size_t steps =
      std::transform_reduce(violation.story.begin(), violation.story.end(), std::size_t{0}, std::plus(),
                            [](const StoryTurn& turn) { return turn.steps.size(); });
  json["notes"] = Json::array();
  for (const Note& note : violation.notes) {
    json["notes"].push_back(withFrames(note.frames, located(note.where, {{"text", note.text}})));
    // An abridged story numbers its steps anew.
    if (note.step && steps <= kStoryLimits.steps) json["notes"].back()["step"] = *note.step;
  }
  json["nodes"] = violation.nodes;
  for (const auto& [node, fields] : violation.initialFields)
    json["initial_fields"][node] = fieldsJson(fields);
  json["steps"] = steps;
  json["turns"] = storyJson(abridged(violation.story, kStoryLimits));
  json["short_turns"] = storyJson(violation.shortStory);
  json["folded_steps"] = violation.foldedSteps;
  return withFrames(violation.frames, std::move(json));
}

Json settingsJson(const Settings& settings) {
  Json json = {{"model", name(settings.model)},
               {"reduction", name(settings.reduction)},
               {"strategy", name(settings.strategy)},
               {"switch_at", name(settings.switchAt)},
               {"races", name(settings.races)},
               {"spurious", settings.spurious},
               {"preemptions", valueOrNull(settings.preemptions)}};
  if (settings.disabled != 0) json["disabled"] = pruningNames(settings.disabled);
  json["stalls"] = settings.stalls;
  json["reuse"] = settings.reuse;
  if (settings.patience) json["patience"] = formatDuration(*settings.patience);
  if (settings.simulate) {
    json.update({{"simulate", name(*settings.simulate)}, {"faults", settings.simulatedFaults}});
  }
  if (settings.strategy != StrategyKind::Exhaustive) {
    json.update({{"seed", settings.seed},
                 {"iterations", settings.iterations == kEndlessSeeds ? Json() : Json(settings.iterations)}});
  }
  return json;
}

Json ordersJson(const OrderAdvice& advice) {
  Json changes = Json::array();
  for (const OrderChange& change : advice.changes) {
    changes.push_back(located(
        change.where,
        {{"operation", operationName(change)}, {"from", name(change.from)}, {"to", name(change.to)}}));
  }
  return {{"orders", std::move(changes)},
          {"orders_advice",
           {{"kind", name(advice.kind)},
            {"verdict", name(advice.verdict)},
            {"remarks", advice.remarks},
            {"minimal", advice.minimal},
            {"sites", advice.sites},
            {"searches", advice.searches}}}};
}

Json testJson(const TestResult& test) {
  Json json = {{"name", test.name}, {"verdict", name(test.verdict)}};
  if (!test.error.empty()) json["error"] = test.error;
  json.update(settingsJson(test.settings));
  json.update({{"executions", test.tally.executions},
               {"blocked", test.tally.blocked},
               {"dropped", test.tally.dropped},
               {"seconds", test.seconds},
               {"workers", test.workers},
               {"coordinator_seconds", test.coordinatorSeconds},
               {"assumptions", test.tally.assumptions},
               {"caveats", test.tally.caveats},
               {"limits", test.tally.limits},
               {"samples", test.samples},
               {"covered_preemptions", valueOrNull(test.coveredPreemptions)},
               {"estimated_executions", valueOrNull(test.estimatedExecutions)}});
  if (test.tally.states > 0) json["states"] = test.tally.states;
  if (test.orders) json.update(ordersJson(*test.orders));
  if (!test.handOver.empty()) json["hand_over"] = test.handOver;
  json["branch_points"] = Json::array();
  for (const BranchPoint& point : test.branchPoints) {
    json["branch_points"].push_back(
        located(point.where, {{"alternatives", point.alternatives}, {"choice", point.choice}}));
  }
  json["goals"] = Json::array();
  for (const auto& [key, goal] : test.tally.goals) {
    json["goals"].push_back(located(goal.where, {{"expression", goal.expression}, {"met", goal.met}}));
  }
  json["violations"] = Json::array();
  for (const Violation& violation : test.violations) json["violations"].push_back(violationJson(violation));
  return json;
}

Json resultJson(const Result& result) {
  Json json = {{"format", kFormat},
               {"version", HEDDLE_VERSION},
               {"binary", result.binary},
               {"arguments", result.arguments},
               {"verdict", name(overallVerdict(result))},
               {"exit_status", exitCode(result)}};
  if (!result.error.empty()) json["error"] = result.error;
  json["tests"] = Json::array();
  for (const TestResult& test : result.tests) json["tests"].push_back(testJson(test));
  if (!result.shard.empty()) json["shard"] = result.shard;
  return json;
}

/// The source around each line that the violation mentions, by path and line number.
Json excerpts(const Violation& violation, Sources& sources) {
  std::map<std::string, std::map<std::string, std::string>> files;
  const auto add = [&](const SourceLine& where) {
    const std::vector<std::string>& lines = sources.lines(where);
    const std::size_t last = std::min(lines.size(), std::size_t{where.line} + kContextLines);
    for (std::size_t line = std::max(where.line, kContextLines + 1) - kContextLines; line <= last; ++line) {
      files[sourcePath(where)].try_emplace(std::to_string(line), lines[line - 1]);
    }
  };
  add(violation.where);
  for (const Note& note : violation.notes) add(note.where);
  for (const StoryTurn& turn : violation.story) {
    for (const StoryStep& step : turn.steps) add(step.where);
  }
  return files;
}

Json tablesJson(const TestResult& test) {
  Json tables = Json::array();
  for (const Table& table : tablesOn(test)) {
    Json rows = Json::array();
    for (const Table::Row& row : table.rows) rows.emplace_back(row.cells).push_back(row.source);
    tables.push_back({{"title", table.title}, {"rows", std::move(rows)}, {"remarks", table.remarks}});
  }
  return tables;
}

std::string dump(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace

std::string jsonReport(const Result& result) { return dump(resultJson(result), 2) + '\n'; }

std::string pageData(const Result& result) {
  Json json = resultJson(result);
  json.erase("shard");
  json["arguments"] = shellWords(result.arguments);
  Sources sources;
  auto testEntry = json["tests"].begin();
  for (const TestResult& test : result.tests) {
    testEntry->update(
        {{"outcome", outcome(test)}, {"remarks", remarksOn(test)}, {"tables", tablesJson(test)}});
    auto violationEntry = (*testEntry++)["violations"].begin();
    for (const Violation& violation : test.violations) {
      // The page plays a cluster from its events, so it needs them all.
      if (!violation.nodes.empty()) (*violationEntry)["turns"] = storyJson(violation.story);
      (violationEntry++)
          ->update({{"script_text", violation.script ? formatScript(*violation.script) : ""},
                    {"replay", replayCommand(violation, result.binary, "explorer")},
                    {"orders_command", ordersCommandFor(violation, result.binary, "explorer")},
                    {"short_turns", storyJson(abridged(violation.shortStory, kStoryLimits))},
                    {"remark", weakMemoryRemark(violation)},
                    {"sources", excerpts(violation, sources)}});
    }
  }
  return dump(json, -1);
}

}  // namespace heddle
