"""The state search as a user meets it, and the switches of the prunings."""

import pathlib
import re
import tempfile

from heddle_test import EXPLORER, ROOT, HeddleTestCase, compile_program, run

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
        self.assertEqual(self.verified_states("locked", "--workers", 1),
                         self.verified_states("locked", "--workers", 2))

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

    def test_a_stale_read_is_found_only_under_a_model_that_has_it(self):
        self.assert_violation(self.search("message", *STATES), "assertion")
        for model in ("sc", "tso"):
            self.verified_states("message", *STATES, "--model", model)

    def test_a_thread_s_result_is_state(self):
        self.assert_violation(self.search("results", *STATES, "--disable", "eager-steps"), "assertion")

    def test_what_is_not_in_memory_is_state_too(self):
        binary = self.compile(pathlib.Path(__file__).with_name("hidden_state.c"), "-lm")
        for scene in ("copy", "rounding", "time", "file", "output"):
            with self.subTest(scene):
                outcome = self.explore(binary, *STATES, "--races", "explore", "--workers", 1, "--", scene)
                self.assert_violation(outcome, "assertion")

    def test_a_script_with_a_whole_spin_replays(self):
        violation = self.assert_violation(self.search("spin", *STATES, "--minimise-seconds", 0), "assertion")
        self.assertIn("disable: bounded-spins", (self.folder / violation["script"]).read_text())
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
            self.assertRegex((ROOT / header).read_text(), rf"Lemma \({name}[,)]|no lemma for {name}")

    def test_an_unknown_pruning_is_refused(self):
        for names in ("stuter", "stutter,", ""):
            outcome = self.search("blind", f"--disable={names}")
            self.assertEqual(outcome.status, 2, outcome.output)
            self.assertIn("disable", outcome.stderr)
