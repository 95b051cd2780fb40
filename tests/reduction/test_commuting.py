"""Counts, critical sections and barriers that need no order, against the search of every order."""

import collections
import os
import pathlib

from heddle_test import run
from switches import SwitchTestCase

HERE = pathlib.Path(__file__).parent
PRUNINGS = "paired-counts", "commuting-sections", "ordered-arrivals"
OTHER_SPLITS = "unordered-additions", "equal-stores", "reads-from"


class Commuting(SwitchTestCase):
    def test_paired_counts_keep_verdicts(self):
        executions = self.with_and_without("references.cpp", "paired-counts")
        self.assertEqual(len(executions), 16)
        self.assertEqual(executions["verified: copies of a borrowed pointer"], [1, 90])
        self.assertEqual(executions["verified: copies of a weak pointer"], [1, 90])
        self.assertEqual(executions["verified: an intrusive count that is released with a fence"], [6, 1680])

    def test_commuting_sections_keep_verdicts(self):
        executions = self.with_and_without("sections.cpp", "commuting-sections")
        self.assertEqual(len(executions), 15)
        self.assertEqual(executions["verified: a slot each"], [1, 90])
        self.assertEqual(executions["verified: readers"], [1, 90])
        self.assertEqual(executions["verified: look-ups"], [1, 6])

    def test_a_lock_around_code_without_hooks_keeps_its_orders(self):
        for options in (("-c",), ("-shared", "-fPIC")):
            library = self.folder / "without_hooks.o"
            run("cc", *options, HERE / "without_hooks.c", "-o", library, check=True)
            binary = self.compile(HERE / "around_library.cpp", library)
            self.assert_violation(self.explore(binary), "assertion")

    def test_ordered_arrivals_keep_verdicts(self):
        executions = self.with_and_without("arrivals.cpp", "ordered-arrivals")
        self.assertEqual(len(executions), 11)
        self.assertEqual(executions["verified: POSIX"], [1, 1296])
        self.assertEqual(executions["verified: standard"], [1, 36])
        self.assertEqual(executions["verified: identical threads beside it"], [1, 2])

    def search(self, binary, seed, *disabled):
        """Returns the violations, the outcomes that were logged and the number of executions."""
        log = self.write("outcomes", "")
        options = "--workers", 1, "--model", ("rc11", "tso", "sc")[seed % 3], "--minimise-seconds", 0
        switches = "--disable", ",".join(("states", *disabled))
        outcome = self.explore(binary, *options, *switches, "--", seed, log)
        return outcome.kinds, set(log.read_text().splitlines()), outcome.test["executions"]

    def test_random_programs_lose_no_outcome(self):
        binary = self.compile(HERE / "random_synchronisation.cpp")
        savings = collections.Counter()
        for seed in range(int(os.environ.get("HEDDLE_SEEDS", 40))):
            kinds, outcomes, executions = self.search(binary, seed, *PRUNINGS, *OTHER_SPLITS)
            # None stands for all of them, and the others too.
            for pruning in (*PRUNINGS, None):
                disabled = [other for other in PRUNINGS + OTHER_SPLITS if pruning not in (other, None)]
                found = self.search(binary, seed, *disabled)
                self.assertEqual(found[0], kinds, (seed, pruning))
                if not kinds:
                    self.assertLessEqual(outcomes, found[1], (seed, pruning))
                    savings[pruning] += found[2] < executions
        self.assertTrue(all(savings[pruning] for pruning in PRUNINGS), savings)
