"""Compares the exhaustive mode with brute force on generated protocols.

HEDDLE_PROTOCOLS=FIRST:LAST widens the range of seeds, and HEDDLE_PREFIXES the size of a protocol.
"""

import os
import re

import protocols
from heddle_test import BUILD, HeddleTestCase

GENERATED = BUILD / "tests" / "simulation" / "simulation_generated"
SEEDS = range(*map(int, os.environ.get("HEDDLE_PROTOCOLS", "0:80").split(":")))
PREFIXES = int(os.environ.get("HEDDLE_PREFIXES", "1500"))


class BruteForceTest(HeddleTestCase):
    def reached(self, outcome, what):
        missed = [re.fullmatch(rf"{what} == (\d+)", violation["message"]) for violation in outcome.violations]
        return set(range(16)) - {int(match[1]) for match in missed if match}

    def compare_states_and_count(self, protocol, truth, workers):
        outcome = self.explore(GENERATED, "--workers", workers, "--", *protocol.arguments())
        self.assertLessEqual(set(outcome.kinds), {"unreached"}, outcome.output)
        # The search also tells apart orders of writers that leave the same history.
        compare = self.assertGreaterEqual if protocol.remembers else self.assertEqual
        compare(outcome.test["executions"], truth.traces, outcome.output)
        self.assertEqual(self.reached(outcome, "pair"), set(truth.pairs))
        self.assertEqual(self.reached(outcome, "ending"), truth.endings)

    def compare_costliest_counterexample(self, protocol, truth):
        pair = max(truth.pairs, key=truth.pairs.get)
        outcome = self.explore(GENERATED, "--", *protocol.arguments(pair))
        violation = self.assert_violation(outcome, "invariant")
        verbs = re.findall(r"^sch\.(\w+)", (self.folder / violation["script"]).read_text(), re.MULTILINE)
        faults = sum(verb in ("drop", "duplicate", "crash", "partition") for verb in verbs)
        steps = sum(verb not in ("simulate", "choose", "drop", "duplicate") for verb in verbs)
        self.assertEqual((faults, steps), truth.pairs[pair], verbs)
        self.assertTrue(violation["minimal"])

    def test_states_counts_and_least_counterexamples_agree(self):
        compared = traces = 0
        for seed in SEEDS:
            protocol = protocols.generate(seed)
            truth = protocols.brute_force(protocol, PREFIXES)
            if truth is None:
                continue
            with self.subTest(seed=seed):
                self.compare_states_and_count(protocol, truth, 1 + seed % 2)
                self.compare_costliest_counterexample(protocol, truth)
            compared += 1
            traces += truth.traces
        print(f"compared {compared} protocols with {traces} traces")
        self.assertGreater(compared, len(SEEDS) // 4)
