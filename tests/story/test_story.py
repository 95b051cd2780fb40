"""Which schedule a report tells, whom it blames, and how much it shows.

The causes of ordinary programs' bugs are checked with them, by the stories.tsv files in tests/acceptance.
"""

import pathlib
import re
import tempfile

from heddle_test import HeddleTestCase, compile_program

SOURCE = pathlib.Path(__file__).with_name("scenes.cpp")


def line(name):
    return next(number for number, text in enumerate(SOURCE.read_text().splitlines(), 1)
                if text.endswith(f"// {name}"))


def steps(violation, story="turns"):
    return [{**step, "actor": turn["actor"]} for turn in violation[story] for step in turn["steps"]]


class Story(HeddleTestCase):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory(prefix="heddle-story-")
        cls.addClassCleanup(folder.cleanup)
        cls.binary = compile_program(SOURCE, pathlib.Path(folder.name) / "scenes")

    def tell(self, scene, kind, *options):
        outcome = self.explore(self.binary, "--workers", 1, *options, "--", scene)
        return self.assert_violation(outcome, kind), outcome.stdout

    def script(self, violation):
        return (self.folder / violation["script"]).read_text()

    def test_a_bug_that_needs_no_stale_read_is_told_without_one(self):
        violation, report = self.tell("lost-update", "assertion")
        self.assertNotIn("readStale", self.script(violation))
        self.assertIn("in 5 turns (minimal without stale reads", report)
        self.assertIn("stale reads", violation["minimal_without"])
        self.assertRegex(violation["cause"], "^Lost update: ")

    def test_a_bug_that_needs_no_spurious_event_is_told_without_one(self):
        violation, _ = self.tell("stolen-item", "assertion")
        self.assertNotIn("sch.spurious", self.script(violation))
        self.assertEqual((violation["minimal"], violation["minimal_without"]), (True, "spurious events"))

    def test_a_deadlock_is_given_to_the_thread_whose_line_it_has(self):
        violation, report = self.tell("lock-cycle", "deadlock")
        failure = steps(violation)[-1]
        self.assertEqual((failure["fails"], failure["line"]), (True, line("inner")))
        self.assertTrue(violation["notes"][0]["text"].startswith(f"{failure['actor']} waits to lock"))
        self.assertIn(f"in {violation['switches']} turns", report)

    def test_a_race_inside_a_library_shows_both_stacks(self):
        violation, report = self.tell("race-in-library", "data-race")
        self.assertIn("checksum", violation["message"])
        for side in [violation, violation["notes"][0]]:
            self.assertEqual(side["line"], line("checksum"))
            self.assertTrue(side["frames"][0]["file"].endswith("boost/crc.hpp"))
        self.assertEqual(len(re.findall(r"^ +in boost::crc_optimal::process_byte, at ", report, re.M)), 2)
        other = steps(violation)[violation["notes"][0]["step"]]
        self.assertEqual((other["decisive"], other["text"].split()[0]), (True, "write"))

    def test_a_sampled_schedule_is_shrunk_although_no_proof_is_in_reach(self):
        violation, report = self.tell("long-schedule", "assertion", "--strategy", "random",
                                      "--minimise-seconds", 60)
        # The sample switches at most of its 240 increments. Root and each thread are left two turns at most.
        self.assertLessEqual(violation["switches"], 14)
        self.assertFalse(violation["minimal"])
        self.assertRegex(violation["cause"], rf"^Lost update: .*:{line('increment')}\)")
        self.assertLessEqual(len(report.splitlines()), 45)
        self.assertLess(max(map(len, self.script(violation).splitlines())), 500)

    def test_the_full_story_has_every_step_and_the_libraries_frames(self):
        violation, report = self.tell("always-wrong", "assertion", "--story", "full")
        self.assertEqual(report.count("update counter"), 300)
        self.assertRegex(report, r"\n +in std::.*, at /.*/atomic_base.h:\d+\n")
        self.assertEqual(len(steps(violation, "short_turns")) + violation["folded_steps"], violation["steps"])
        refused = self.explore(self.binary, "--story", "long")
        self.assert_verdict(refused, "error")
        self.assertIn("short or full", refused.output)

    def test_a_failure_that_needs_no_particular_schedule_is_not_minimised(self):
        # With a search for a proof, this would take the hour.
        violation, _ = self.tell("always-wrong", "assertion", "--minimise-seconds", 3600)
        self.assertIn("no particular schedule", violation["cause"])

    def test_a_long_run_is_told_at_both_ends(self):
        violation, report = self.tell("always-wrong-at-length", "assertion", "--story", "full",
                                      "--strategy", "random", "--minimise-seconds", 0)
        self.assertRegex(report, r"\.\.\. \d+ steps that are not told \.\.\.")
        self.assertLess(violation["steps"], 6000)
        self.assertEqual(steps(violation)[-1]["line"], line("wrong"))

    def test_it_says_when_main_has_returned(self):
        violation, _ = self.tell("after-main", "deadlock")
        self.assertRegex(violation["cause"], r"^Lost wake-up: .* main had returned, and ~Service was running")
