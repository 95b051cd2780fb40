"""Checkpoints, shards and clusters, against the mock worker."""

import os
import shutil
import subprocess
import unittest

from heddle_test import BIN, run_explorer
from coordinator_case import MOCK, PATIENCE, CoordinatorCase, leaves, wait_until


class Checkpoints(CoordinatorCase):
    ENDLESS = "size=60 pause=200"

    def setUp(self):
        super().setUp()
        self.saved = self.folder / "saved"

    def test_a_search_in_instalments_has_the_same_result(self):
        for instalment in range(1000):
            options = f"--checkpoint saved --time-limit 0.25 --keep-going --workers {1 + instalment % 3}"
            outcome = self.search(options, "size=15 pause=500 bug=5 caveat=0 test=a test=b")
            if not self.saved.exists():
                break
        self.assertGreater(instalment, 0)
        self.assertEqual([test["executions"] for test in outcome.report["tests"]], [leaves(15)] * 2)
        self.assertEqual(outcome.kinds, ["assertion"] * 2)
        self.assertEqual([len(test["caveats"]) for test in outcome.report["tests"]], [1, 1])

    def test_resuming_after_kill_9(self):
        options = "--checkpoint saved --workers 1 --graphs graphs --strategy exhaustive"
        orders = "size=17 pause=100 stall-once=2000"
        explorer = self.start(options, orders)
        wait_until(lambda: self.numbers("hanging"))
        unsaved = self.saved.read_bytes()
        wait_until(lambda: self.saved.read_bytes() != unsaved)
        explorer.kill()
        explorer.wait()
        outcome = self.search(options, orders)
        self.assert_verdict(outcome, "verified")
        self.assertEqual(outcome.test["executions"], leaves(17))
        self.assertEqual(self.numbers("graphs").count(0), 1, "the first slice was saved")

    def test_a_foreign_or_broken_checkpoint_is_refused_and_kept(self):
        self.assert_verdict(self.search("--checkpoint saved --time-limit 0.2", self.ENDLESS), "incomplete")
        good = self.saved.read_bytes()
        rebuilt = shutil.copy(MOCK, self.folder / "rebuilt")
        rebuilt.write_bytes(rebuilt.read_bytes() + b"\0")
        for content, binary, words, complaint in [
                (good, rebuilt, "--", "another binary"), (good, MOCK, "--model sc --", "other options"),
                (good, MOCK, "-- bug=1", "other program arguments"), (good[:-1], MOCK, "--", "truncated"),
                (b"", MOCK, "--", "truncated"), (good[:-1] + b"?", MOCK, "--", "damaged"),
                (b"my notes\n", MOCK, "--", "not a Heddle checkpoint"),
                (good.replace(b"checkpoint 1", b"checkpoint 2"), MOCK, "--", "format 2")]:
            with self.subTest(complaint):
                self.saved.write_bytes(content)
                outcome = self.explore(binary, "--checkpoint", "saved", "--time-limit", "5", *words.split(),
                                       *self.ENDLESS.split())
                self.assert_error(outcome, complaint)
                self.assertTrue(outcome.report["error"].startswith("saved "))
                self.assertEqual(self.saved.read_bytes(), content)


class Shards(CoordinatorCase):
    def shards(self, count, orders, options=""):
        """Runs every shard, and returns their reports' names."""
        for index in range(1, count + 1):
            self.start(f"--shard {index}/{count} {options}", orders).communicate(timeout=PATIENCE)
            (self.folder / "report.json").rename(self.folder / f"{index}.json")
        return [f"{index}.json" for index in range(1, count + 1)]

    def merge(self, *reports):
        return run_explorer("merge", *reports, cwd=self.folder)

    def test_counts_add_up_and_only_the_whole_is_verified(self):
        reports = self.shards(3, "size=22 goal=20000 caveat=20001")
        parts = [self.report(name)["tests"][0] for name in reports]
        self.assertEqual([part["verdict"] for part in parts], ["bounded"] * 3)
        self.assertGreater(min(part["executions"] for part in parts), leaves(22) / 4)
        merged = self.merge(*reversed(reports))
        self.assert_verdict(merged, "verified")
        self.assertEqual(merged.test["executions"], leaves(22))
        self.assertEqual(merged.test["caveats"], ["Addresses are not reused."])
        partial = self.merge(reports[0], reports[2])
        self.assert_verdict(partial, "incomplete")
        self.assertIn("missing: 2", partial.stdout)
        self.assert_error(self.merge(*reports, reports[0]), "both shard 1")

    def test_more_shards_than_executions(self):
        merged = self.merge(*self.shards(4, "size=2"))
        self.assert_verdict(merged, "verified")
        self.assertEqual(merged.test["executions"], 2)

    def test_shards_that_spend_their_budgets_are_bounded(self):
        reports = self.shards(2, "size=60", "--budget 0.3")
        self.assert_verdict(self.merge(*reports), "bounded")
        self.assertEqual(self.merge(*reports, "--require", "verified").status, 3)

    def test_seeds_are_shared_out(self):
        reports = self.shards(3, "size=12 bug=100", "--strategy random --iterations 100 --keep-going")
        merged = self.merge(*reports)
        self.assertEqual((merged.test["executions"], merged.kinds), (100, ["assertion"]))

    def test_violations_and_goals_are_judged_over_all_shards(self):
        merged = self.merge(*self.shards(2, "size=20 bug=0 bug=9001 goal=99999", "--keep-going"))
        self.assertEqual(merged.kinds, ["assertion", "assertion", "unreached"])

    def test_a_fact_that_one_shard_alone_learns_voids_the_others(self):
        merged = self.merge(*self.shards(2, "size=20 fact=9001"))
        self.assert_verdict(merged, "incomplete")
        self.assertIn("--fact 'racy'", merged.stdout)
        self.assert_verdict(self.merge(*self.shards(2, "size=20 fact=9001", "--fact racy")), "verified")

    def test_reports_that_do_not_belong(self):
        first, second = self.shards(2, "size=5")
        (self.folder / first).rename(self.folder / "kept.json")
        self.shards(2, "size=5", "--model sc")
        self.assert_error(self.merge("kept.json", second), "other options")
        self.start("", "").communicate(timeout=PATIENCE)
        self.assert_error(self.merge("report.json"), "not the report of a run with --shard")
        self.assert_error(self.merge(self.write("cut.json", '{"format": 1, "sha')), "cut.json")
        self.assert_error(self.merge("absent.json"), "absent.json")


@unittest.skipUnless((BIN / "explorer-mpi").exists(), "built without MPI")
class Cluster(CoordinatorCase):
    def mpirun(self, options, orders):
        """Three ranks on this machine alone. mpirun does not run as root, so root runs it as nobody."""
        for program in (BIN / "explorer", BIN / "explorer-mpi", MOCK):
            shutil.copy(program, self.folder)
        self.folder.chmod(0o777)
        local = "--host localhost:3 --bind-to none --mca plm isolated --mca pml ob1 --mca btl self,vader"
        command = (f"mpirun -n 3 {local} --mca oob_tcp_if_include lo "
                   f"./explorer ./mock_worker --json report.json {options} -- {orders}")
        return subprocess.run(command.split(), cwd=self.folder, stdin=subprocess.DEVNULL, capture_output=True,
                              text=True, timeout=PATIENCE, user="nobody" if os.getuid() == 0 else None,
                              env={**os.environ, "HOME": str(self.folder), "TMPDIR": str(self.folder)})

    def test_ranks_share_one_search_and_survive_a_dead_worker(self):
        done = self.mpirun("--workers 2", "size=24 die-once=70000 fact=60000")
        self.assertEqual((done.returncode, done.stdout.count("verified")), (0, 1), done.stdout + done.stderr)
        self.assertNotIn("\x1b", done.stdout + done.stderr)
        (test,) = self.report()["tests"]
        self.assertEqual((test["executions"], test["workers"]), (leaves(24), 6))

    def test_a_violation_sets_the_exit_status(self):
        self.assertEqual(self.mpirun("", "size=24 bug=70000").returncode, 1)
        self.assertEqual(self.report()["verdict"], "violation")
