"""The state search as a user meets it, and the switches of the prunings."""

import contextlib
import json
import os
import pathlib
import re
import signal
import subprocess
import tempfile

from heddle_test import EXPLORER, ROOT, HeddleTestCase, children, compile_program, run

STATES = ("--reduction", "states")


class StateSearch(HeddleTestCase):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.binary = compile_program(pathlib.Path(__file__).with_name("scenes.cpp"),
                                     pathlib.Path(folder.name, "scenes"))

    def search(self, scene, *options):
        return self.explore(self.binary, *options, "--", scene)

    def verified_states(self, scene, *options):
        outcome = self.search(scene, *options)
        self.assert_verdict(outcome, "verified")
        self.assertEqual(outcome.test["reduction"], "states", outcome.output)
        self.assertIn("--reduction states", outcome.stdout)
        return outcome.test["states"]

    def test_it_is_chosen_for_a_test_with_too_many_traces(self):
        self.assertGreater(self.verified_states("locked"), 1000)

    def test_helpers_leave_no_state_out_and_count_none_twice(self):
        exact = (*STATES, "--disable", "eager-steps,subsumption")
        # What a process has left on a stack may tell a few equal states apart, the more so in a wait.
        for scene, spread in (("locked", 10), ("turns", 300)):
            with self.subTest(scene):
                self.assertAlmostEqual(self.verified_states(scene, *exact, "--workers", 1),
                                       self.verified_states(scene, *exact, "--workers", 3), delta=spread)

    def test_a_violation_is_found_whoever_meets_it(self):
        for scene in ("rare", "parent", "removal"):
            with self.subTest(scene):
                self.write("data", "kept")
                outcome = self.search(scene, *STATES, "--workers", 3, "--minimise-seconds", 0)
                self.assertIn("hasRareOrder", self.assert_violation(outcome, "assertion")["message"])

    def test_a_worker_puts_a_file_back_before_another_starts(self):
        self.write("data", "kept")
        self.assert_violation(self.search("late removal"), "assertion")

    def test_a_reading_is_tried_on_each_way_to_a_state(self):
        self.assert_violation(self.search("either clock", *STATES), "assertion")

    def test_a_dropped_sleep_is_a_caveat(self):
        for reduction in ("states", "optimal"):
            outcome = self.search("polled", "--reduction", reduction)
            self.assert_verdict(outcome, "verified")
            self.assertIn("counts as a stall", outcome.stdout)

    def test_a_killed_helper_loses_nothing(self):
        options = (*STATES, "--disable", "eager-steps")
        command = [EXPLORER, self.binary, *options, "--workers", "2", "--json", "killed.json", "--", "locked"]
        with subprocess.Popen(command, cwd=self.folder, stdout=subprocess.DEVNULL) as explorer:
            killed = None
            while killed is None and explorer.poll() is None:
                # One may have ended since it was listed.
                with contextlib.suppress(ProcessLookupError, StopIteration):
                    helper = next(helper for worker in children(explorer.pid) for helper in children(worker))
                    os.kill(helper, signal.SIGKILL)
                    killed = helper
        self.assertIsNotNone(killed)
        test = json.loads((self.folder / "killed.json").read_text())["tests"][0]
        self.assertEqual((test["verdict"], test["reduction"]), ("verified", "states"))
        self.assertGreaterEqual(test["states"], self.verified_states("locked", *options, "--workers", 1))

    def test_time_is_state(self):
        self.assertLess(self.verified_states("rate", *STATES), 50_000)
        outcome = self.search("too fast", *STATES)
        self.assert_violation(outcome, "assertion")
        self.assertEqual(outcome.test["reduction"], "states")

    def test_a_count_that_only_paces_a_loop_is_no_state(self):
        self.assertLess(self.verified_states("back-off", *STATES), 200)

    def test_a_read_that_the_library_takes_back_is_no_race(self):
        self.verified_states("pointers", *STATES)

    def test_each_pruning_saves_states(self):
        for scene, pruning in (("blind", "commuting-updates"), ("turns", "eager-steps"),
                               ("tickets", "coarse-views")):
            with self.subTest(pruning):
                self.assertLess(self.verified_states(scene, *STATES),
                                self.verified_states(scene, *STATES, "--disable", pruning))

    def test_a_lap_of_a_spin_adds_no_views(self):
        self.assertLess(2 * self.verified_states("tickets", *STATES, "--disable", "coarse-views"),
                        self.verified_states("tickets", *STATES, "--disable", "coarse-views,subsumption"))

    def test_a_file_that_is_only_written_adds_no_state(self):
        self.assertLess(self.verified_states("log", *STATES), 1000)

    def test_failed_attempts_need_no_history(self):
        self.assertLess(self.verified_states("tries", *STATES), 1000)

    def test_a_loop_is_a_cycle(self):
        self.assertLess(self.verified_states("phases", *STATES), 200)

    def test_it_closes_a_loop_that_the_graph_search_has_cut(self):
        self.assert_verdict(self.search("double buffer", "--reduction", "optimal"), "bounded")
        self.verified_states("double buffer")

    def test_it_does_not_make_up_for_time_that_was_skipped(self):
        outcome = self.search("measured wait")
        self.assert_verdict(outcome, "bounded")
        self.assertIn("a year was let pass", outcome.stdout)

    def test_a_stale_read_is_found_only_under_a_model_that_has_it(self):
        self.assert_violation(self.search("message", *STATES), "assertion")
        for model in ("sc", "tso"):
            self.verified_states("message", *STATES, "--model", model)

    def test_a_failing_exchange_has_its_own_order(self):
        self.assert_violation(self.search("failure order", *STATES), "assertion")

    def test_states_alone_do_not_make_a_spent_budget_bounded(self):
        outcome = self.search("endless", *STATES, "--budget", 0.3, "--workers", 1)
        self.assert_verdict(outcome, "incomplete")

    def test_a_thread_s_result_is_state(self):
        self.assert_violation(self.search("results", *STATES, "--disable", "eager-steps"), "assertion")

    def test_what_is_not_in_memory_is_state_too(self):
        binary = self.compile(pathlib.Path(__file__).with_name("hidden_state.c"), "-lm")
        for scene in ("copy", "rounding", "division", "extended", "time", "file", "output", "unmapping",
                      "argument", "variable", "input"):
            with self.subTest(scene):
                outcome = self.explore(binary, *STATES, "--races", "explore", "--workers", 1, "--", scene)
                self.assert_violation(outcome, "use-after-free" if scene == "unmapping" else "assertion")

    def test_a_shortened_spin_gives_up_and_replays(self):
        violation = self.assert_violation(self.search("spin", *STATES, "--minimise-seconds", 0), "assertion")
        self.assert_violation(self.replay(self.binary, violation["script"]), "assertion")

    def test_at_the_cap_on_memory_the_graph_search_goes_on(self):
        outcome = self.search("message", *STATES, "--model", "sc", "--memory", "1K")
        self.assert_verdict(outcome, "verified")
        self.assertEqual(outcome.test["reduction"], "auto")
        self.assertIn("--memory", outcome.test["hand_over"])

    def test_a_stopped_search_says_what_branches(self):
        outcome = self.search("locked", "--disable", "states", "--time-limit", 0.5)
        self.assert_verdict(outcome, "incomplete")
        self.assertNotIn("states", outcome.test)
        self.assertRegex(outcome.stdout, r"% +orders of `mutex` at .*scenes.cpp")

    def test_each_pruning_is_listed_and_has_a_lemma(self):
        table = (ROOT / "runtime/vocabulary/prunings.def").read_text()
        rows = re.findall(r'PRUNING\(\w+, "([a-z-]+)",\s+"([^"]+)"', table)
        listed = run(EXPLORER, "--help").stdout.partition("Prunings:")[2]
        self.assertEqual(re.findall(r"^  ([a-z-]+)", listed, re.M), [name for name, _ in rows])
        for name, header in rows:
            self.assertRegex((ROOT / header).read_text(), rf"Lemma \((\S+, )?{name}[,)]|no lemma for {name}")

    def test_an_unknown_pruning_is_refused(self):
        for names in ("stuter", "stutter,", ""):
            outcome = self.search("blind", f"--disable={names}")
            self.assertEqual(outcome.status, 2, outcome.output)
            self.assertIn("disable", outcome.stderr)
