"""A few random programs, with every episode both correct and broken, under one build of each compiler."""

import os
import unittest

from compare import compare, mismatch
from episodes import EPISODES
from generator import generate

BUILDS, SEARCHES = ["g++ -O2", "clang++ -O0"], ["--reduction states", "--disable all"]
if "HEDDLE_CXX" in os.environ:  # From tests/toolchain/matrix.py.
    BUILDS, SEARCHES = [os.environ["HEDDLE_CXX"] + " -O1"], ["--reduction auto"]


class RandomPrograms(unittest.TestCase):
    def test_every_run_gives_the_planted_answer(self):
        programs = [generate(seed) for seed in range(2 * len(EPISODES))]
        seen = set()
        for program, runs in compare(programs, BUILDS, SEARCHES):
            with self.subTest(seed=program.seed):
                self.assertIsNone(mismatch(program, runs), program.text)
            seen.update(runs)
        self.assertEqual(seen, {"verified", "data-race", "assertion", "use-after-free"})

    def test_a_thread_s_end_looks_the_same_in_every_clock_trial(self):
        for program, runs in compare([generate(570), generate(778)], ["clang++ -O1", "clang++ -O2"],
                                     ["--reduction optimal"]):
            self.assertEqual(set(runs), {"data-race"}, program.text)

    def test_a_loop_s_local_may_share_a_word_with_another_thread_s_data(self):
        for program, runs in compare([generate(291)], BUILDS[:1], ["--reduction optimal"]):
            self.assertEqual(set(runs), {"verified"}, program.text)
