// Usage: sample_reports SAMPLE. Writes every report of a made-up result to report.* in the working folder.
// The samples hold what a real search gives only now and then: each verdict, awkward text, a very long story.
#include <cstdio>
#include <map>
#include <string>

#include "explorer/reports/reports.hpp"
#include "explorer/reports/terminal/terminal_report.hpp"
#include "explorer/script/script_text.hpp"

using namespace heddle;

namespace {

const std::string kAwkward =
    "</script><img src=x onerror=\"document.title='run'\"> ]]> &amp; {0} é \x1b[2J\xff";

SourceLine at(std::uint32_t line) { return {.file = "src é/a b.cpp", .line = line, .function = "work"}; }

Violation staleRead() {
  Violation violation{.message = "data == 1", .where = at(5), .notes = {{at(1), "the newer store", 1}}};
  violation.story = {
      {"root", {{at(9), "start thread 0"}}},
      {"thread 0", {{at(1), "store data <- 1"}, {at(2), "store ready <- true"}}},
      {"thread 1", {}},
      {"root",
       {{.where = at(4), .text = "load ready -> true", .source = 2, .link = "reads-from"},
        {.where = at(5), .text = "load data -> 0", .source = 0, .link = "reads-from", .stale = true},
        {.where = at(5), .text = "assertion fails", .fails = true}}}};
  violation.script = parseScript("// heddle script 1\nsch.switchContextTo(root);\nsch.switchContextTo(0);");
  violation.scriptPath = "out/it's.script";
  violation.minimal = true;
  violation.alsoUnderSc = false;
  violation.output = "printed\n";
  return violation;
}

Result failing(const std::string& test, const Violation& violation) {
  return {.binary = "bin/my test",
          .tests = {{.name = test, .verdict = Verdict::Violation, .violations = {violation}}}};
}

Result verdicts() {
  Result result = failing("stale", staleRead());
  result.arguments = {"3", "two words"};
  result.tests.push_back({.name = "clean",
                          .verdict = Verdict::Verified,
                          .tally = {.executions = 6, .caveats = {"Addresses are not reused."}}});
  result.tests.push_back({.name = "sampled", .verdict = Verdict::Bounded, .settings = {.preemptions = 2}});
  result.tests.push_back({.name = "large",
                          .verdict = Verdict::Incomplete,
                          .tally = {.executions = 10,
                                    .dropped = 3,
                                    .limits = {"The time limit was reached."},
                                    .metSpuriousEvents = true},
                          .seconds = 60,
                          .estimatedExecutions = 1000,
                          .branchPoints = {{at(2), 30}, {at(4), 10}}});
  result.tests.push_back({.name = "broken", .verdict = Verdict::Error, .error = "fork is not supported"});
  result.tests.push_back(
      failing("goal", {.kind = ViolationKind::Unreached, .message = "seen"}).tests.front());
  return result;
}

Result awkward() {
  Violation violation = staleRead();
  violation.message = violation.output = violation.notes[0].text = violation.scriptPath = kAwkward;
  violation.script->statements[0].comment = violation.story[1].actor = kAwkward;
  violation.story[3].steps[2].text = violation.story[3].steps[2].where.function = kAwkward;
  Result result = failing(kAwkward, violation);
  result.binary = kAwkward;
  return result;
}

Result longStory() {
  Violation violation = staleRead();
  violation.story[1].steps.resize(20000, {at(1), "store data <- 1"});
  return failing("long", violation);
}

Result manyTurns() {
  Violation violation = staleRead();
  violation.story.insert(violation.story.begin() + 3, 30000, {"thread 1", {{.text = "yields"}}});
  violation.story.push_back(
      {"root", {{.where = at(4), .text = "again", .source = 30003, .link = "reads-from"}}});
  violation.script->statements.resize(30000, violation.script->statements.back());
  violation.notes.resize(3000, {.text = "a thread waits"});
  for (int line = 0; line < 3000; ++line) violation.output += "printed\n";
  return failing("turns", violation);
}

Result cluster() {
  Violation violation{.kind = ViolationKind::Invariant, .message = "Agree", .nodes = {"a", "b", "c"}};
  const auto add = [&](const std::string& actor, const ClusterEvent& event,
                       std::optional<std::uint32_t> source = {}) {
    const StoryStep step{.text = event.kind, .source = source, .link = "message", .event = event};
    violation.story.push_back({actor, {step}});
  };
  add("a", {"send", 0, "a", "b"});
  add("test", {.kind = "partition", .microseconds = 5000, .groups = {{"a", "b"}, {"c"}}});
  add("test", {"crash", 10000, "c"});
  add("b", {"deliver", 20000, "b", "a"}, 0);
  add("test", {"heal", 30000});
  add("c", {"restart", 40000, "c"});
  violation.story.back().steps.push_back({.text = "Agree is broken", .fails = true});
  return failing("cluster", violation);
}

/// Five threads, a short story, and a step that is too long for one line.
Result crowd() {
  Violation violation = staleRead();
  violation.cause = "thread 0 notified before thread 4 waited.";
  violation.story = {
      {"thread 0", {{.where = at(1), .text = "notifies ready", .decisive = true}}},
      {"thread 1", {{at(2), "load pool.queue_.head_->next.sequence_number_ -> 123456789 (relaxed)"}}},
      {"thread 2", {{at(2), "locks mutex"}}},
      {"thread 3", {{at(2), "blocks"}}},
      {"thread 4",
       {{.where = at(4), .text = "waits on ready", .source = 0, .link = "missed", .decisive = true},
        {.where = at(5), .text = "deadlock", .fails = true}}}};
  violation.shortStory = {violation.story.front(), violation.story.back()};
  violation.notes = {{at(4), "thread 4 waits here", 4}};
  return failing("crowd", violation);
}

/// Three messages on one link, one that is injected and one to its own sender, and fields that change.
Result traffic() {
  Violation violation{.kind = ViolationKind::Invariant, .message = "Agree", .nodes = {"a", "b"}};
  violation.initialFields = {{"a", {{"term", "0"}, {"role", "Follower"}}}, {"test", {{"leaders", "[]"}}}};
  const auto add = [&](const std::string& actor, const ClusterEvent& event) {
    violation.story.push_back({actor, {{.text = event.kind, .event = event}}});
  };
  for (const char* message : {"Put{1}", "Put{2}", "Put{3}"}) add("a", {"send", {}, "a", "b", {}, message});
  add("test", {"send", {}, "test", "a", {}, "Start{}"});
  add("b", {"send", {}, "b", "b", {}, "Tick{}"});
  add("a", {.kind = "disk", .node = "a", .fields = {{"disk[\"term\"]", "1"}}});
  add("a", {.kind = "state", .node = "a", .fields = {{"role", "Leader"}}});
  add("a", {"crash", {}, "a"});
  violation.story.back().steps.back().fails = true;
  return failing("traffic", violation);
}

Result unusable() { return {.binary = "plain", .error = "plain is not instrumented"}; }

void save(const char* path, const std::string& text) {
  std::FILE* file = std::fopen(path, "w");
  std::fwrite(text.data(), 1, text.size(), file);
  std::fclose(file);
}

}  // namespace

int main(int /*argc*/, char** argv) {
  const std::map<std::string, Result (*)()> samples = {
      {"verdicts", verdicts}, {"awkward", awkward}, {"long", longStory},  {"turns", manyTurns},
      {"cluster", cluster},   {"crowd", crowd},     {"traffic", traffic}, {"unusable", unusable}};
  const Result result = samples.at(argv[1])();
  save("report.txt", terminalReport(result));
  save("report.ansi", terminalReport(result, {.colour = true}));
  save("report.json", jsonReport(result));
  save("report.xml", junitReport(result));
  save("report.sarif", sarifReport(result));
  save("report.html", htmlReport(result));
}
