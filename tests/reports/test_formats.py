"""The terminal, JSON, JUnit and SARIF reports, each read as its consumers read it."""

import json
import re
import urllib.parse

import attr
import junitparser
import sarif_om

import heddle_test
from samples import MARKUP, SampleTestCase

STALE_READ = """\
src é/a b.cpp:5: assertion: data == 1
    5 | assert(data.load() == 1);  // <b>not bold</b>
src é/a b.cpp:1: note: the newer store
    1 | data.store(1);
The bug does not exist under --model sc: a memory order is too weak.

How it happens, in 4 turns (minimal):
  root      a b.cpp:9  start thread 0
  thread 0  a b.cpp:1  store data <- 1         | data.store(1);
            a b.cpp:2  store ready <- true     | ready.store(true);
  thread 1             runs
  root      a b.cpp:4  load ready -> true      | if (ready.load())
            a b.cpp:5  load data -> 0 (stale)  | assert(data.load() == 1);  // <b>not bold</b>
            a b.cpp:5  assertion fails

Output of the failing run:
  | printed

Script:
  // heddle script 1; test: main; model: rc11
  sch.switchContextTo(root);
  sch.switchContextTo(0);

To replay it:
  explorer replay 'bin/my test' 'out/it'\\''s.script'
"""


class Terminal(SampleTestCase):
    def test_explains_a_violation(self):
        self.assertEqual(self.report("verdicts", "txt")[:len(STALE_READ)], STALE_READ)

    def test_states_each_verdict_with_its_bounds(self):
        text = self.report("verdicts", "txt")
        self.assertRegex(text, r"clean: verified: .*6 executions.*\n  under --model rc11 --spurious 1")
        self.assertRegex(text, r"sampled: bounded: .*\n.* --preemptions 2\n")
        self.assertRegex(text, r"(?s)large: incomplete.*time limit.*about 1% .*75%  src é/a b.cpp:2.*--shard")
        self.assertIn("broken: error: fork is not supported", text)
        self.assertRegex(text, r"\nerror: 6 tests \(1 verified, .* 2 violation, 1 error\)\n$")

    def test_colour_changes_nothing_else(self):
        coloured = self.report("verdicts", "ansi")
        self.assertIn("\x1b[1;31massertion fails", coloured)
        self.assertEqual(re.sub(r"\x1b\[[\d;]*m", "", coloured), self.report("verdicts", "txt"))

    def test_users_text_steers_neither_the_terminal_nor_the_shell(self):
        text = self.report("awkward", "txt")
        self.assertNotIn("\x1b", text)
        words = text.split("explorer replay ")[1].splitlines()[0]
        heddle_test.run("bash", "-c", f"printf '%s\\n' {words} > words", cwd=self.folder, check=True)
        self.assertEqual((self.folder / "words").read_bytes(), (MARKUP.encode() + b"\x1b[2J\xff\n") * 2)

    def test_a_long_turn_is_cut_in_the_middle(self):
        text = self.report("long", "txt")
        self.assertIn("... 19976 more steps ...", text)
        self.assertLess(len(text.splitlines()), 80)

    def test_many_turns_notes_and_lines_of_output_are_cut(self):
        text = self.report("turns", "txt")
        self.assertRegex(text, r"(?s)in 30005 turns.*more steps and \d+ whole turns.*assertion fails")
        self.assertIn("30001 lines, in out/it's.script", text)
        self.assertLess(len(text.splitlines()), 160)

    def test_recommends_only_what_would_help(self):
        advice = self.report("verdicts", "txt").split("What would help:")[1]
        self.assertEqual(re.findall(r"^  (--[a-z]+)", advice, re.MULTILINE),
                         ["--checkpoint", "--shard", "--spurious", "--budget"])


class Caveats(SampleTestCase):
    def test_are_in_every_report(self):
        self.generate("verdicts")
        for suffix in ["txt", "json", "xml", "sarif", "html"]:
            self.assertIn("Addresses are not reused.", (self.folder / f"report.{suffix}").read_text("utf-8"))


class Json(SampleTestCase):
    def test_has_the_contracts_fields(self):
        report = json.loads(self.report("verdicts", "json"))
        self.assertEqual((report["format"], report["verdict"]), (1, "error"))
        self.assertEqual(report["tests"][1]["executions"], 6)
        expected = {"kind": "assertion", "message": "data == 1", "file": "src é/a b.cpp", "line": 5,
                    "script": "out/it's.script", "switches": 2, "minimal": True, "also_under_sc": False}
        violation = report["tests"][0]["violations"][0]
        self.assertEqual({key: violation[key] for key in expected}, expected)
        self.assertIsNone(report["tests"][5]["violations"][0]["script"])

    def test_a_long_story_is_cut_and_its_links_still_hold(self):
        (violation,) = json.loads(self.report("turns", "json"))["tests"][0]["violations"]
        steps = [step for turn in violation["turns"] for step in turn["steps"]]
        self.assertEqual(violation["steps"], 30007)
        self.assertLess(len(steps), 10000)
        self.assertEqual(steps[steps[-1]["source"]]["text"], "load ready -> true")

    def test_keeps_text_and_replaces_stray_bytes(self):
        report = json.loads(self.report("awkward", "json"))
        self.assertEqual(report["tests"][0]["name"], MARKUP + "\x1b[2J\ufffd")


class JUnit(SampleTestCase):
    def suite(self, sample):
        self.generate(sample)
        (suite,) = junitparser.JUnitXml.fromfile(str(self.folder / "report.xml"))
        return suite

    def test_fails_exactly_the_tests_that_fail_the_gate(self):
        suite = self.suite("verdicts")
        self.assertEqual((suite.tests, suite.failures, suite.errors), (6, 2, 2))
        self.assertEqual({case.name: [result.type for result in case.result] for case in suite},
                         {"stale": ["assertion"], "clean": [], "sampled": [], "large": ["incomplete"],
                          "broken": ["error"], "goal": ["unreached"]})
        self.assertIn(STALE_READ, next(iter(suite)).result[0].text)

    def test_a_binary_that_cannot_be_checked_is_an_error(self):
        (case,) = self.suite("unusable")
        self.assertEqual(case.result[0].message, "plain is not instrumented")

    def test_text_stays_text(self):
        (case,) = self.suite("awkward")
        self.assertEqual(case.name, MARKUP + r"\x1b[2J\xff")


class Sarif(SampleTestCase):
    # The schema's type for each property that holds objects, where the names differ.
    TYPES = {"runs": "Run", "driver": "ToolComponent", "rules": "ReportingDescriptor", "results": "Result",
             "shortDescription": "MultiformatMessageString", "invocations": "Invocation",
             "toolExecutionNotifications": "Notification", "relatedLocations": "Location",
             "codeFlows": "CodeFlow", "threadFlows": "ThreadFlow", "locations": "Location"}

    def check_object(self, value, type_name):
        """sarif_om's classes are generated from the schema, with its properties and which are required."""
        fields = {field.metadata["schema_property_name"]: field
                  for field in attr.fields(getattr(sarif_om, type_name))}
        self.assertLessEqual(value.keys(), fields.keys(), type_name)
        self.assertLessEqual({key for key in fields if fields[key].default is attr.NOTHING}, value.keys())
        for key in value.keys() - {"properties", "originalUriBaseIds"}:
            inner = "ThreadFlowLocation" if type_name == "ThreadFlow" else self.TYPES.get(key)
            for item in value[key] if isinstance(value[key], list) else [value[key]]:
                self.assertIsNotNone(item, key)
                if isinstance(item, dict):
                    self.check_object(item, inner or key[0].upper() + key[1:])

    def run_of(self, sample):
        log = json.loads(self.report(sample, "sarif"))
        self.check_object(log, "SarifLog")
        return log["runs"][0]

    def test_gives_the_schedule_as_a_code_flow(self):
        run = self.run_of("verdicts")
        stale, goal = run["results"]
        self.assertEqual(run["tool"]["driver"]["rules"][goal["ruleIndex"]]["id"], "unreached")
        where = stale["locations"][0]["physicalLocation"]
        self.assertEqual((where["artifactLocation"]["uri"], where["region"]["startLine"]),
                         (urllib.parse.quote("src é/a b.cpp"), 5))
        (schedule,), threads = (flow["threadFlows"] for flow in stale["codeFlows"])
        self.assertEqual([step["location"]["message"]["text"] for step in schedule["locations"]][2:4],
                         ["thread 0: store ready <- true", "root: load ready -> true"])
        orders = {flow["id"]: [step["executionOrder"] for step in flow["locations"]] for flow in threads}
        self.assertEqual(orders, {"root": [1, 4, 5, 6], "thread 0": [2, 3]})

    def test_a_run_that_checked_nothing_did_not_succeed(self):
        (invocation,) = self.run_of("unusable")["invocations"]
        self.assertEqual((invocation["executionSuccessful"], invocation["exitCode"]), (False, 2))

    def test_a_run_with_results_succeeded_whatever_became_of_its_other_tests(self):
        (invocation,) = self.run_of("verdicts")["invocations"]
        self.assertEqual((invocation["executionSuccessful"], invocation["exitCode"]), (True, 2))
        self.assertIn("fork is not supported", json.dumps(invocation["toolExecutionNotifications"]))

    def test_keeps_within_the_limits_of_code_scanning(self):
        for sample in ["long", "turns"]:
            (result,) = self.run_of(sample)["results"]
            steps = [step["location"] for flow in result["codeFlows"] for thread in flow["threadFlows"]
                     for step in thread["locations"]]
            self.assertLessEqual(len(steps), 1000)
            self.assertLess(len(result["relatedLocations"]), 100)
            self.assertIn("root: assertion fails", [step["message"]["text"] for step in steps])
            for location in steps + result["relatedLocations"]:
                self.assertIn("uri", location["physicalLocation"]["artifactLocation"])
            self.assertLess((self.folder / "report.sarif").stat().st_size, 1_000_000)

    def test_text_is_neither_a_placeholder_nor_a_link(self):
        self.assertIn(r"\]\]> &amp; {{0}} é", self.run_of("awkward")["results"][0]["message"]["text"])
