"""Programs that combine features, each with a known answer, under every kind of search."""

import pathlib

from heddle_test import HeddleTestCase

EXHAUSTIVE = [("--reduction", "auto"), ("--reduction", "optimal", "--model", "sc", "--thread-order", "newest")]
BOUNDED = [("--preemptions", "2"), ("--strategy", "random", "--iterations", "100")]


class KnownAnswers(HeddleTestCase):
    def check(self, program, searches):
        """A test's name begins with `verified` or with the kind of its violation."""
        binary = self.compile(pathlib.Path(__file__).with_name(program))
        for options in searches:
            tests = self.explore(binary, "--workers", "1", *options).report["tests"]
            self.assertGreater(len(tests), 1)
            passed = "bounded" if {"--preemptions", "--strategy"} & set(options) else "verified"
            for test in tests:
                with self.subTest(test["name"], options=options):
                    found = test["violations"][0]["kind"] if test["verdict"] == "violation" else test["verdict"]
                    self.assertEqual(found, test["name"].split(":")[0].replace("verified", passed))

    def test_failed_iterations(self):
        self.check("failed_iterations.cpp", EXHAUSTIVE)

    def test_standstills(self):
        self.check("standstills.cpp", EXHAUSTIVE + BOUNDED)

    def test_endings(self):
        self.check("endings.cpp", EXHAUSTIVE + [("--reduction", "none")])

    def test_waiting_is_no_preemption(self):
        self.check("waits.cpp", [("--preemptions", "0")])
