"""Compares the outcomes of random pairs of threads. HEDDLE_SEEDS sets how many."""

import os
import pathlib

from heddle_test import HeddleTestCase, run

SOURCE = pathlib.Path(__file__).parent / "random_threads.cpp"
SEEDS = range(1, int(os.environ.get("HEDDLE_SEEDS", 5)) + 1)
NATIVE_RUNS = 200


class RandomThreads(HeddleTestCase):
    def outcomes(self, produce):
        path = self.write("outcomes", "")
        produce({"OUTCOMES": str(path)})
        return set(path.read_text().split())

    def explored(self, binary, *words):
        def search(env):
            options = ["--workers", 1, "--reduction", "optimal"]
            self.assert_verdict(self.explore(binary, *options, *words, env=env), "verified")
        return self.outcomes(search)

    def compare_with_library(self, modelled):
        native = self.folder / "native"
        run("c++", "-std=c++20", "-pthread", SOURCE, "-o", native, check=True)
        varied = 0
        for seed in SEEDS:
            real = self.outcomes(lambda env: run(native, "library", seed, NATIVE_RUNS, env=env, check=True))
            found = self.explored(modelled, "--", "library", seed)
            self.assertTrue(real)
            self.assertLessEqual(real, found, f"library {seed}")
            varied += len(found) > 1
        self.assertGreater(varied, len(SEEDS) / 3)

    def compare_time_pruning(self, modelled):
        stalls_mattered = 0
        for seed in SEEDS:
            pruned = self.explored(modelled, "--", "clock", seed)
            whole = self.explored(modelled, "--disable", "unused-time", "--", "clock", seed)
            self.assertLessEqual(whole, pruned, f"clock {seed}")
            stalls_mattered += self.explored(modelled, "--stalls", 0, "--", "clock", seed) < pruned
        self.assertGreater(stalls_mattered, len(SEEDS) / 3)

    def test_outcomes(self):
        modelled = self.compile(SOURCE)
        for compare in self.compare_with_library, self.compare_time_pruning:
            with self.subTest(compare.__name__):
                compare(modelled)
