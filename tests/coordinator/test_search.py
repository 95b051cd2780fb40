"""Balancing, verdicts and faults, against the mock worker."""

import os
import pty
import signal

from coordinator_case import PATIENCE, CoordinatorCase, is_running, leaves, wait_until


class Balancing(CoordinatorCase):
    def test_each_execution_runs_once_whatever_the_number_of_workers(self):
        for workers in (1, 2, 7):
            with self.subTest(workers=workers):
                outcome = self.search(f"--workers {workers} --graphs graphs", "size=19")
                self.assert_verdict(outcome, "verified")
                self.assertEqual(outcome.test["executions"], leaves(19))
                self.assertEqual(outcome.test["workers"], workers)
                self.assertEqual(sorted(self.numbers("graphs")), list(range(leaves(19))))

    def test_a_small_search_starts_no_further_workers(self):
        self.assert_verdict(self.search("--workers 64 --disable states", "size=3 pids=pids"), "verified")
        self.assertEqual(len(self.numbers("pids")), 3, "one lists the tests, and two are probed")

    def test_each_seed_runs_once(self):
        outcome = self.search("--workers 3 --strategy pct --seed 40 --iterations 5000 --graphs graphs")
        self.assert_verdict(outcome, "bounded")
        self.assertIn("seeds 40 to 5039", outcome.stdout)
        self.assertEqual(sorted(self.numbers("graphs")), list(range(40, 5040)))

    def test_a_test_may_choose_its_own_settings(self):
        outcome = self.search("--graphs graphs", "timed")
        self.assert_verdict(outcome, "bounded")
        self.assertEqual(sorted(self.numbers("graphs")), list(range(1, 101)))
        self.assertEqual(self.search("--iterations 7", "timed").test["executions"], 7)

    def test_a_new_fact_voids_what_went_before(self):
        outcome = self.search("--workers 3 --graphs graphs", "size=18 fact=3000")
        self.assert_verdict(outcome, "verified")
        self.assertEqual(outcome.test["executions"], leaves(18))
        self.assertEqual(sorted(self.numbers("graphs")), list(range(leaves(18))))


class Probes(CoordinatorCase):
    def test_two_workers_are_probed_at_once_and_leave_files_alone(self):
        self.assert_verdict(self.search("--workers 2", "probes"), "verified")
        self.assertEqual(self.numbers("probes"), [0, 0])

    def test_one_worker_is_probed_in_turn(self):
        self.assert_verdict(self.search("--workers 1", "probes"), "verified")
        self.assertEqual(self.numbers("probes"), [1, 1])

    def test_so_are_those_that_would_change_a_file(self):
        self.assert_verdict(self.search("--workers 2", "probes writes"), "verified")
        self.assertEqual(self.numbers("probes"), [0, 0, 1, 1])

    def test_they_are_compared_either_way(self):
        for orders in ("random", "random writes"):
            self.assert_error(self.search("--workers 2", orders), "deterministic")


class EarlyTurn(CoordinatorCase):
    """Under `turns` the graph search waits for the state search's first turn."""

    SHORT_SECONDS = 0.4  # After that, a search without an estimate may give way to the state search.

    def early(self, run):
        """Returns the result of a run that has had such a turn. One that starts slowly has none."""
        for _ in range(10):
            for name in ("turns", "hanging", "stalled", "saved"):
                (self.folder / name).unlink(missing_ok=True)
            result = run()
            if self.numbers("turns")[:1] == [0]:
                return result
        return self.fail("no early turn came")

    def test_a_short_search_keeps_its_counts_however_the_turn_ends(self):
        for ending in ("finish", "learn", "write", "die", "hang"):
            with self.subTest(ending):
                orders = f"size=8 pause=500 turns early={ending}"
                outcome = self.early(lambda: self.search("--workers 2", orders))
                self.assert_verdict(outcome, "verified")
                is_short = outcome.test["seconds"] < self.SHORT_SECONDS
                self.assertIn(outcome.test["executions"], [leaves(8)] if is_short else [leaves(8), 1])
                self.assertFalse(any(map(is_running, self.numbers("hanging"))))

    def test_a_long_search_has_a_later_turn_that_may_change_files(self):
        orders = "size=60 pause=200 resident=2 turns early=write"
        outcome = self.early(lambda: self.search("--workers 2", orders))
        self.assert_verdict(outcome, "verified")
        self.assertEqual(self.numbers("turns"), [0, 1, 1])

    def test_a_search_that_is_stopped_during_the_turn_resumes(self):
        def interrupt():
            explorer = self.start("--workers 2 --checkpoint saved", orders)
            wait_until(lambda: (self.folder / "stalled").exists())
            explorer.send_signal(signal.SIGINT)
            explorer.communicate(timeout=PATIENCE)
            return explorer.returncode

        orders = "size=8 stall-once=0 turns early=hang"
        self.assertEqual(self.early(interrupt), 3)
        self.assertFalse(any(map(is_running, self.numbers("hanging"))))
        outcome = self.search("--workers 2 --checkpoint saved", orders)
        self.assert_verdict(outcome, "verified")
        self.assertEqual(outcome.test["executions"], leaves(8))

    def test_the_time_limit_holds_against_a_hung_turn(self):
        orders = "hang=0 turns early=hang"
        outcome = self.early(lambda: self.search("--workers 2 --time-limit 0.3", orders))
        self.assert_verdict(outcome, "incomplete")
        self.assertFalse(any(map(is_running, self.numbers("hanging"))))


class Verdicts(CoordinatorCase):
    def test_sentences_weaken_a_clean_search(self):
        self.assert_verdict(self.search("", "assume=80"), "bounded")
        self.assert_verdict(self.search("--preemptions 0"), "bounded")
        self.assert_verdict(self.search("", "assume=80 limit=3"), "incomplete")
        self.assert_verdict(self.search("", "limit=3 bug=80"), "violation")

    def test_a_caveat_is_printed_and_weakens_nothing(self):
        outcome = self.search("--require verified --workers 2", "size=18 caveat=3000")
        self.assert_verdict(outcome, "verified")
        self.assertEqual(outcome.test["caveats"], ["Addresses are not reused."])
        self.assertIn("\n  caveat: Addresses are not reused.\n", outcome.stdout)

    def test_require_verified_fails_a_bounded_test(self):
        outcome = self.search("--require verified --junit report.xml", "assume=80")
        self.assertEqual((outcome.verdict, outcome.status), ("bounded", 3))
        self.assertIn("--require verified is not met", outcome.stdout)
        self.assertIn('<error type="bounded"', (self.folder / "report.xml").read_text())
        self.assert_verdict(self.search("--require verified", "assume=3 bug=80"), "violation")

    def test_a_goal_must_be_met_somewhere(self):
        self.assert_verdict(self.search("--workers 4", "size=18 goal=4000"), "verified")
        violation = self.assert_violation(self.search("", "goal=4000"), "unreached", 7)
        self.assertIsNone(violation["script"])

    def test_a_search_that_did_not_cover_everything_does_not_judge_goals(self):
        self.assert_verdict(self.search("", "goal=4000 limit=1"), "incomplete")
        self.assertEqual(self.search("", "goal=4000 bug=1").kinds, ["assertion"])
        outcome = self.search("--strategy random --iterations 5", "goal=4000")
        self.assert_verdict(outcome, "bounded")
        self.assertIn("HEDDLE_SOMETIMES(rare) at mock.cpp:7", outcome.stdout)

    def test_dropping_every_execution_is_an_error(self):
        self.assert_error(self.search("", "drop"), "dropped by assume")


class Counterexamples(CoordinatorCase):
    def test_the_script_is_saved_with_its_facts_and_arguments_and_replays(self):
        outcome = self.search("--workers 3 --scripts out", "size=18 fact=5 bug=3500 test=a/b")
        violation = self.assert_violation(outcome, "assertion", 500)
        self.assertEqual(violation["script"], "out/mock_worker.a_b.1.script")
        self.assertTrue(violation["minimal"])
        self.assertIn("fact: racy", (self.folder / violation["script"]).read_text())
        replayed = self.replay(outcome.report["binary"], violation["script"])
        self.assert_violation(replayed, "assertion", 500)

    def test_keep_going_reports_each_line_once(self):
        outcome = self.search("--keep-going --workers 4", "size=18 bug=5 bug=2005 bug=3005 bug=4100")
        self.assertEqual(sorted(violation["line"] for violation in outcome.violations), [5, 100])
        self.assertEqual(len({violation["script"] for violation in outcome.violations}), 2)
        self.assertEqual(outcome.test["executions"], leaves(18))

    def test_a_finding_that_does_not_replay_is_an_error(self):
        self.assert_error(self.search("", "bug=5 flaky"), "assertion at mock.cpp:5")

    def test_only_keep_going_allows_an_earlier_violation_in_the_replay(self):
        self.assert_error(self.search("", "bug=5 earlier"), "ends in invariant")
        self.assert_violation(self.search("--keep-going", "bug=5 earlier"), "assertion", 5)

    def test_a_script_that_cannot_be_saved_is_still_shown(self):
        self.write("taken", "a file")
        outcome = self.search("--scripts taken", "bug=5")
        self.assert_error(outcome, "can't write taken/mock_worker.main.1.script: Not a directory")
        self.assertEqual(outcome.kinds, ["assertion"])
        self.assertIn("sch.switchContextTo(5);", outcome.stdout)
        self.assertIn("not saved", outcome.stdout)


class Faults(CoordinatorCase):
    def test_a_killed_workers_part_is_redone(self):
        outcome = self.search("--workers 2", "size=18 die-once=3000")
        self.assertTrue((self.folder / "died").exists())
        self.assert_verdict(outcome, "verified")
        self.assertEqual(outcome.test["executions"], leaves(18))

    def test_it_is_redone_only_once(self):
        self.assert_error(self.search("--workers 2", "size=18 die=3000"), "killed by SIGKILL")

    def test_a_refusal_is_passed_on(self):
        self.assert_error(self.search("--workers 2", "size=18 refuse=3000"), "fork is not supported")

    def test_processes_that_disagree(self):
        self.assert_error(self.search("--workers 1", "random"), "not deterministic")

    def test_a_binary_that_cannot_start(self):
        self.assert_error(self.search("", "mute"), "cannot open shared object file")

    def test_another_protocol(self):
        self.assert_error(self.search("", "protocol=99"), "protocol 99")

    def test_a_hung_worker_dies_with_a_killed_explorer(self):
        explorer = self.start("--workers 3", "size=18 hang=3000 pids=pids")
        wait_until(lambda: self.numbers("hanging"))
        explorer.kill()
        wait_until(lambda: not any(map(is_running, self.numbers("pids"))))
        self.assertEqual((self.folder / "report.json").read_text(), "")


class Stopping(CoordinatorCase):
    def test_the_time_limit_gives_an_estimate_and_the_lines_that_branch(self):
        outcome = self.search("--time-limit 1.2", "size=60 pause=200")
        self.assert_verdict(outcome, "incomplete")
        self.assertAlmostEqual(outcome.test["estimated_executions"], leaves(60), delta=1)
        self.assertEqual([point["line"] for point in outcome.test["branch_points"]], [4, 3])

    def test_the_time_limit_holds_against_a_hung_worker(self):
        self.assert_verdict(self.search("--time-limit 0.3", "hang=3"), "incomplete")

    def test_ctrl_c_reports_what_was_covered(self):
        explorer = self.start("--graphs graphs", "size=60 pause=200 test=first test=second")
        wait_until(lambda: self.numbers("graphs"))
        explorer.send_signal(signal.SIGINT)
        self.assertIn("SIGINT stopped the search", explorer.communicate(timeout=PATIENCE)[0])
        self.assertEqual(explorer.returncode, 3)
        first, second = self.report()["tests"]
        self.assertEqual(first["executions"], len(self.numbers("graphs")))
        self.assertEqual(second["verdict"], "incomplete")

    def test_a_terminal_gets_one_live_line(self):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        self.start("", "size=60 pause=200", stderr=theirs, env={**os.environ, "TERM": "xterm"})
        os.close(theirs)
        seen = b""
        while b"years left" not in seen:
            seen += os.read(ours, 1000)
        self.assertRegex(seen, rb"\r\x1b\[Kmain: [\d,]+ executions, [\d,]+/s, about \S+% done")
        self.assertNotIn(b"\n", seen)

    def test_a_log_gets_plain_lines(self):
        line = self.start("", "size=60 pause=1000").stdout.readline()
        self.assertRegex(line, r"\Amain: [\d,]+ executions, [^\r\x1b]* left\n\Z")
