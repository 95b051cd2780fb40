"""Time limits, budgets and the auxiliary searches, against the mock worker."""

import signal

from coordinator_case import PATIENCE, CoordinatorCase, leaves, wait_until

ENDLESS = "size=60 pause=200"


class TimeLimit(CoordinatorCase):
    def test_a_large_test_starves_no_other(self):
        outcome = self.search("--time-limit 3", f"{ENDLESS} test=first test=second test=small")
        first, second, small = outcome.report["tests"]
        self.assertEqual([test["verdict"] for test in (first, second, small)],
                         ["incomplete", "incomplete", "verified"])
        self.assertGreater(min(first["executions"], second["executions"]), 0)

    def test_a_violation_is_reported_whichever_phase_never_ends(self):
        for phase, script, note in [("script", False, "before a script"), ("proof", True, None),
                                    ("story", True, "before the script had been replayed")]:
            with self.subTest(phase):
                outcome = self.search("--time-limit 3" if phase == "proof" else "--time-limit 0.5",
                                      f"bug=5 stuck={phase}")
                violation = self.assert_violation(outcome, "assertion", 5)
                self.assertEqual(violation["script"] is not None, script)
                self.assertIn(note or "it broke", outcome.stdout)

    def test_the_script_is_saved_before_a_slow_proof_which_a_signal_ends(self):
        explorer = self.start("--minimise-seconds 500", "bug=5 stuck=proof")
        self.assertIn("assertion at mock.cpp:5; a first script is in", explorer.stdout.readline())
        self.assertTrue((self.folder / "heddle-out" / "mock_worker.main.1.script").exists())
        wait_until(lambda: self.numbers("hanging"))
        explorer.send_signal(signal.SIGTERM)
        self.assertIn("it broke", explorer.communicate(timeout=PATIENCE)[0])
        self.assertEqual(explorer.returncode, 1)


class Budget(CoordinatorCase):
    def test_a_search_that_fits_is_verified(self):
        self.assert_verdict(self.search("--budget 50", "size=15"), "verified")

    def test_each_test_says_what_its_budget_covered(self):
        outcome = self.search("--budget 2.5 --workers 1", f"{ENDLESS} test=large test=small")
        self.assert_verdict(outcome, "bounded")
        large, small = outcome.report["tests"]
        self.assertEqual(small["verdict"], "verified")
        self.assertIn(large["covered_preemptions"], [0, 1, 2], "a bound of 3 leaves too large a tree")
        self.assertRegex(large["assumptions"][0], f"at most {large['covered_preemptions']} preemptions?; "
                         f"{large['samples']} sampled schedules; {large['executions']} executions")

    def test_a_sample_takes_the_whole_budget_unless_it_is_given_a_count(self):
        outcome = self.search("--budget 0.3 --strategy random")
        self.assert_verdict(outcome, "bounded")
        self.assertIn(f"covered {outcome.test['executions']} sampled schedules", outcome.stdout)
        self.assertIsNone(outcome.test["iterations"])
        self.assertEqual(self.search("--budget 50 --strategy random --iterations 7").test["executions"], 7)

    def test_a_budget_in_which_nothing_ends_does_not_pass(self):
        self.assert_verdict(self.search("--budget 0.3", "hang=0"), "incomplete")

    def test_nor_does_one_in_which_every_run_is_dropped(self):
        self.assert_verdict(self.search("--budget 1 --workers 1", f"{ENDLESS} bounded=2 drop"), "incomplete")


class Sampler(CoordinatorCase):
    # The seeds from here on name leaves that the exhaustive search would take days to reach.
    FAR = "--seed 900000000 --workers 1"

    def test_it_finds_what_the_exhaustive_search_does_not_reach(self):
        self.assert_violation(self.search(self.FAR, f"{ENDLESS} bug=900000007"), "assertion", 7)

    def test_naming_a_strategy_turns_it_off(self):
        outcome = self.search(f"{self.FAR} --strategy exhaustive --time-limit 2", f"{ENDLESS} bug=900000007")
        self.assertEqual((outcome.verdict, outcome.test["samples"]), ("incomplete", 0))

    def test_its_refusal_counts_if_the_search_does_not_finish(self):
        outcome = self.search(f"{self.FAR} --budget 2", f"{ENDLESS} refuse=900000000")
        self.assert_error(outcome, "fork is not supported")

    def test_so_does_a_limit_that_it_reaches(self):
        outcome = self.search(f"{self.FAR} --budget 2", f"{ENDLESS} limit=900000000")
        self.assert_verdict(outcome, "incomplete")
        self.assertIn("An execution was too long.", outcome.stdout)

    def test_a_search_that_keeps_its_progress_stays_with_its_worker(self):
        outcome = self.search("--workers 3", f"{ENDLESS} resident=45 pause=200")
        self.assert_verdict(outcome, "verified")
        self.assertEqual(outcome.test["executions"], 45)
        self.assertGreater(outcome.test["samples"], 0)


class Preemptions(CoordinatorCase):
    def test_the_reduced_search_covers_a_bound_that_costs_more(self):
        for size in (10, 20):
            with self.subTest(size):
                outcome = self.search("--preemptions 2", f"size={size} bounded=60")
                self.assert_verdict(outcome, "bounded")
                self.assertEqual(outcome.test["executions"], leaves(size))

    def test_the_bound_ends_a_search_that_costs_more(self):
        self.assertEqual(self.search("--preemptions 1", ENDLESS).test["executions"], leaves(8))

    def test_what_lies_beyond_the_bound_is_not_reported(self):
        for order in ("bug", "limit", "refuse"):
            with self.subTest(order):
                outcome = self.search("--preemptions 1", f"{order}={leaves(8)}")
                self.assert_verdict(outcome, "bounded")
                self.assertEqual(outcome.test["executions"], leaves(8))
