"""DeadValues never calls a needed value dead, and does call the leavings of a retry dead."""

import itertools
import pathlib
import re

from heddle_test import BIN, BUILD, HeddleTestCase, run

PROGRAMS = pathlib.Path(__file__).parent / "programs"
BUILDS = list(itertools.product(["g++", "clang++"], ["-O0", "-O1", "-O2"]))


class Soundness(HeddleTestCase):
    def test_a_program_survives_the_poisoning_of_all_that_is_dead(self):
        hooks = BUILD / "tests" / "dead_values" / "libpoison_hooks.so"
        for compiler, level in BUILDS + [("g++", "-Os")]:
            with self.subTest(compiler=compiler, level=level):
                run(BIN / "heddle-c++", level, "-c", PROGRAMS / "hidden_uses.cpp", "-o", "uses.o",
                    env={"HEDDLE_CXX": compiler}, cwd=self.folder, check=True)
                run("c++", "uses.o", hooks, f"-Wl,-z,now,-rpath,{hooks.parent}", "-o", "uses",
                    cwd=self.folder, check=True)
                done = run(self.folder / "uses", check=True)
                poisoned_bytes = int(re.search(r"(\d+) bytes", done.stderr)[1])
                self.assertGreater(poisoned_bytes, 100)


class Precision(HeddleTestCase):
    # Each of these runs one iteration more than it needs to, because a dead value counts as live.
    IMPRECISE = {("g++", "-O0", "2 orders of updating a structure"): 6,
                 ("clang++", "-O1", "2 orders of updating a structure"): 4,
                 ("clang++", "-O2", "2 orders of updating a structure"): 4,
                 ("g++", "-O0", "1 final value"): 4,
                 ("clang++", "-O0", "1 final value"): 4}

    def test_a_retry_adds_no_execution(self):
        for compiler, level in BUILDS:
            binary = self.compile(PROGRAMS / "retries.cpp", level, env={"HEDDLE_CXX": compiler})
            outcome = self.explore(binary, "--reduction", "optimal", "--workers", 1)
            self.assert_verdict(outcome, "verified")
            self.assertEqual(len(outcome.report["tests"]), 5)
            for test in outcome.report["tests"]:
                with self.subTest(compiler=compiler, level=level, test=test["name"]):
                    behaviours = int(test["name"].split()[0])
                    most = self.IMPRECISE.get((compiler, level, test["name"]), behaviours)
                    self.assertIn(test["executions"], range(behaviours, most + 1))
