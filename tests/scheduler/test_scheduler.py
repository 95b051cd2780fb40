"""Hand-written schedules, --switch-at explicit, and the round trip from a report back into the test."""

import pathlib
import re

from heddle_test import BUILD, HeddleTestCase, run

PROGRAMS = pathlib.Path(__file__).parent / "programs"
EXPLICIT = ("--switch-at", "explicit")


def marked_lines(source):
    """The numbers of the lines that end in `// line: NAME`, by name."""
    marks = (re.search(r"// line: (\w+)", text) for text in source.read_text().splitlines())
    return {mark[1]: number for number, mark in enumerate(marks, 1) if mark}


class ByHand(HeddleTestCase):
    def test_schedules_pass_directly_and_under_every_schedule_left_open(self):
        binary = self.compile(PROGRAMS / "by_hand.cpp")
        run(binary, check=True)
        self.assert_verdict(self.explore(binary, *EXPLICIT), "verified")
        outcome = self.explore(binary)
        # The other thread sees each probe of such a lockable, and only a few in a row are explored.
        self.assertEqual({test["name"]: test["verdict"] for test in outcome.report["tests"]
                          if test["verdict"] != "verified"},
                         {"until a lockable of one's own is locked": "bounded"}, outcome.output)

    def test_a_mistake_gives_each_threads_status_and_line(self):
        source = PROGRAMS / "mistakes.cpp"
        binary = self.compile(source)
        line = marked_lines(source)
        run(binary, "none", check=True)
        endless = "deadlock: the scheduler's wait can never end"
        for mistake, message in {
            "status": endless, "one": endless, "join": endless, "locked": endless,
            "index": "misuse: there is no thread 3", "negative": "misuse: there is no thread -1",
            "destroyed": "misuse: the scheduler is destroyed before thread 0 has finished",
        }.items():
            with self.subTest(mistake):
                direct = run(binary, mistake)
                self.assertEqual(direct.returncode, 1, direct.stderr)
                explored = self.explore(binary, "--", mistake)
                self.assert_violation(explored, message.split(":")[0], line[mistake])
                for text in (direct.stderr, explored.output):
                    self.assertIn(f"mistakes.cpp:{line[mistake]}: {message}", text)
                    note = "note: the scheduler's thread"
                    self.assertIn(f":{line['waiting']}: {note} 0 is WAITING\n", text)
                    self.assertIn(f":{line['blocked']}: {note} 1 is WAITING_EXTERNAL\n", text)
                    self.assertIn(f"{note} 2 is NOT_STARTED\n", text)
        unfit = run(binary, "decision")
        self.assertEqual(unfit.returncode, 2)
        self.assertIn("sch.choose(1); does not fit", unfit.stderr)

    def test_a_static_scheduler_runs_inside_a_frameworks_main(self):
        binary = self.compile(PROGRAMS / "in_googletest.cpp", "-std=c++17", "-O0", "-lgtest_main", "-lgtest")
        self.assertIn("[  PASSED  ] 2 tests.", run(binary, check=True).stdout)
        self.assertIn("[  PASSED  ] 1 test.", run(binary, "--gtest_filter=*IsNotNeeded", check=True).stdout)

    def test_threads_let_go_run_before_a_satisfied_wait_returns_but_the_search_tries_both(self):
        binary = self.compile(PROGRAMS / "as_original.cpp", "-O0")
        run(binary, check=True)
        run(binary, "one", check=True)
        self.assert_violation(self.explore(binary), "assertion")

    def test_the_example_needs_the_search_to_show_its_bug(self):
        fixed, buggy = (BUILD / "examples" / "scheduler" / name for name in ("fair_mutex", "fair_mutex_bug"))
        self.assert_verdict(self.explore(fixed), "verified")
        self.assert_verdict(self.explore(buggy, "--test", "by hand"), "verified")
        self.assert_violation(self.explore(buggy, "--test", "exhaustively"), "assertion")


class Explicit(HeddleTestCase):
    def test_each_test_has_the_result_that_its_name_gives(self):
        binary = self.compile(PROGRAMS / "explicit.cpp")
        for reduction in ("optimal", "none"):
            outcome = self.explore(binary, *EXPLICIT, "--reduction", reduction)
            self.assertGreater(len(outcome.report["tests"]), 15)
            for test in outcome.report["tests"]:
                with self.subTest(test["name"], reduction=reduction):
                    expected = test["name"].split(":")[0]
                    if count := re.match(r"\d+", expected):
                        expected = "verified"
                        if reduction == "optimal":
                            self.assertEqual(test["executions"], int(count[0]))
                    found = [violation["kind"] for violation in test["violations"]] or [test["verdict"]]
                    self.assertEqual(found, [expected], test)
                    self.assertTrue(all(violation["minimal"] for violation in test["violations"]))


class RoundTrip(HeddleTestCase):
    BUGS = {
        "update": ("assertion", ()),
        "explicit": ("assertion", EXPLICIT),
        "racy": ("assertion", ("--races", "explore")),
        "deadlock": ("deadlock", ()),
        "stale": ("assertion", ()),
        "race": ("data-race", ()),
        "spurious": ("assertion", ()),
        "choice": ("assertion", EXPLICIT),
        "proceed": ("assertion", ("--model", "sc")),
        "try": ("assertion", ()),
        "written": ("assertion", ()),
        "prefix": ("assertion", ("--model", "sc")),
    }

    def test_pasted_lines_fail_in_the_same_way_without_explorer(self):
        source = (PROGRAMS / "round_trip.cpp").read_text()
        binary = self.compile_text(source, name="original.cpp")
        headlines = {}
        for bug, (kind, options) in self.BUGS.items():
            outcome = self.explore(binary, *options, "--", bug)
            violation = self.assert_violation(outcome, kind)
            headlines[bug] = f"pasted.cpp:{violation['line']}: {kind}: {violation['message']}\n"
            self.assertNotIn(f": {kind}: ", run(binary, bug).stderr, bug)
            lines = violation["scheduler_lines"].splitlines()
            self.assertIn("".join(f"  {line}\n" for line in lines), outcome.output)
            # On one line, so that the others keep their numbers.
            source = source.replace(f"// PASTE {bug}", "".join(line.split("//")[0] for line in lines))
            self.assertEqual("--switch-at explicit" in str(violation["notes"]), kind == "data-race")
            self.assertNotIn("not covered", outcome.output)
            self.assertNotIn("threads_", outcome.output, "the story shows the header's own members")
        self.assertIn("// not covered: choose() returns 1 at original.cpp:",
                      self.explore(binary, "--", "gap").output)

        pasted = self.compile_text(source, "-Wall", "-Wextra", "-Werror", name="pasted.cpp")
        for bug, headline in headlines.items():
            with self.subTest(bug):
                direct = run(pasted, bug)
                self.assertEqual(direct.returncode, 1, source)
                self.assertIn(headline, direct.stderr, source)
