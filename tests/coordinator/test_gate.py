"""explorer with the real engine: what CI relies on, at scale and when things go wrong."""

import math
import os
import pathlib
import shutil
import signal
import subprocess
import tempfile

from heddle_test import EXPLORER, children, compile_program, run, run_explorer
from coordinator_case import PATIENCE, CoordinatorCase, is_running, wait_until

SOURCE = pathlib.Path(__file__).with_name("subject.c")
OPTIMAL = "--reduction optimal --model sc"


class GateCase(CoordinatorCase):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        # A user's folder may be named like Heddle's own, and its code is still the user's.
        project = pathlib.Path(folder.name) / "heddle"
        project.mkdir()
        cls.binary = compile_program(shutil.copy(SOURCE, project), project / "subject", "-O0")


class Refusals(GateCase):
    def test_a_binary_built_without_heddle(self):
        run("cc", SOURCE, "-o", self.folder / "plain", check=True)
        self.assert_error(self.explore("plain"), "not instrumented")

    def test_a_test_that_is_not_deterministic(self):
        self.assert_error(self.search("", "chance"), "deterministic")

    def test_a_loop_without_a_switch_point(self):
        self.assert_error(self.search("--step-time-limit 0.2", "stuck"), "switch point")

    def test_the_time_limit_holds_in_such_a_loop(self):
        self.assert_verdict(self.search("--time-limit 0.2 --step-time-limit 500", "stuck"), "incomplete")

    def test_an_unsupported_call(self):
        self.assert_error(self.search("", "fork"), "fork")

    def test_options_that_do_not_apply_are_named_and_hide_no_bound(self):
        outcome = self.search("--simulate timed --trace trace.jsonl --seed 3", "count 2")
        self.assert_verdict(outcome, "verified")
        self.assertIn("under --model rc11", outcome.stdout)
        self.assertRegex(outcome.stderr, "note: --trace wrote nothing.*\nnote: --seed and")

    def test_too_many_steps(self):
        self.assert_verdict(self.search("--max-steps 3", "count 3"), "incomplete")

    def test_a_script_that_does_not_fit(self):
        script = self.write("a.script", """
            // heddle script 1; test: main; argument: "lose"
            sch.switchContextTo(root);
            sch.switchContextTo(9);""")
        self.assert_error(self.replay(self.binary, script), "line 3")


class Scale(GateCase):
    def test_counts_do_not_depend_on_the_workers(self):
        for workers in (1, 5):
            outcome = self.search(f"{OPTIMAL} --workers {workers}", "count 8")
            self.assert_verdict(outcome, "verified")
            self.assertEqual(outcome.test["executions"], math.factorial(8))
            self.assertEqual(outcome.test["workers"], workers)

    def test_probes_that_run_at_once_leave_no_file_behind(self):
        for call in ("mkstemp", "mkdtemp", "freopen", "fopen"):
            with self.subTest(call):
                self.assert_verdict(self.search("--workers 2", f"file {call}"), "verified")
                self.assertEqual(list(self.folder.glob("made*")), [])

    def test_shards_add_up(self):
        reports = [f"{index}.json" for index in (1, 2, 3)]
        for index, report in enumerate(reports, 1):
            run(EXPLORER, self.binary, *OPTIMAL.split(), "--shard", f"{index}/3", "--json", report,
                "--", "count", "8", cwd=self.folder, check=True)
        merged = run_explorer("merge", *reports, cwd=self.folder)
        self.assert_verdict(merged, "verified")
        self.assertEqual(merged.test["executions"], math.factorial(8))

    def test_a_killed_worker_and_then_an_interrupt_lose_nothing(self):
        options = f"{OPTIMAL} --workers 1 --checkpoint saved"
        # A worker blocks on a pipe that is full, so the search can't end before the test has acted.
        os.mkfifo(self.folder / "graphs")
        graphs = os.open(self.folder / "graphs", os.O_RDWR)
        self.addCleanup(os.close, graphs)
        explorer = self.start(f"{options} --graphs graphs", "count 8")
        os.read(graphs, 1)
        (worker,) = children(explorer.pid)
        os.kill(worker, signal.SIGKILL)
        wait_until(lambda: set(children(explorer.pid)) - {worker})
        explorer.send_signal(signal.SIGINT)
        self.assertEqual(explorer.wait(PATIENCE), 3)
        outcome = self.search(options, "count 8")
        self.assert_verdict(outcome, "verified")
        self.assertEqual(outcome.test["executions"], math.factorial(8))

    def test_no_worker_outlives_explorer(self):
        # A stuck test never gets past its first worker.
        for orders, least in ("stuck", 1), ("count 14", 2):
            explorer = self.start(f"{OPTIMAL} --workers 2 --step-time-limit 500", orders)
            wait_until(lambda: len(children(explorer.pid)) >= least)
            workers = children(explorer.pid)
            explorer.kill()
            wait_until(lambda: not any(map(is_running, workers)))

    def test_a_search_that_is_too_large_says_where_it_branches(self):
        outcome = self.search(f"{OPTIMAL} --time-limit 1", "count 14")
        self.assert_verdict(outcome, "incomplete")
        self.assertGreater(outcome.test["estimated_executions"], outcome.test["executions"])
        self.assertIn("atomic_fetch_add(&counter, 1);", outcome.stdout)


class Debugger(GateCase):
    def test_gdb_stops_in_the_users_frame_and_shows_the_other_threads(self):
        script = self.assert_violation(self.search("", "lose"), "assertion")["script"]
        done = subprocess.run([EXPLORER, "replay", self.binary, script, "--gdb"], cwd=self.folder, text=True,
                              input="heddle-stacks -full\nprint total\ncontinue\n", stdout=subprocess.PIPE,
                              stderr=subprocess.STDOUT, timeout=PATIENCE)
        self.assertRegex(done.stdout, r"loseAnUpdate \(\)\s+at \S*subject.c:\d+\n\d+\s+assert\(total == 2\);")
        self.assertRegex(done.stdout, r"(?s)thread 0:.*waitAtGate.*ticket = 77.*\$1 = 1\n")
        self.assertEqual(done.returncode, 1, done.stdout)
