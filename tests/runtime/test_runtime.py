"""Explores each test in programs/ and compares the result with the comments in its body.

    // expect: KIND      a violation of that kind, at this line or another with the same comment
    // expect: error     the verdict `error`, naming this line
    // verdict: VERDICT  for a test with no such line; the default is `verified`
    // says: TEXT        the report contains the text
    // options: ...      for explorer

Each script is replayed. HEDDLE_TEST_FLAGS adds compiler options, and HEDDLE_CXX and HEDDLE_CC name the
compilers.
"""

import collections
import os
import pathlib
import re
import unittest

from heddle_test import HeddleTestCase

PROGRAMS = pathlib.Path(__file__).parent / "programs"


class Expectation:
    def __init__(self):
        self.lines = collections.defaultdict(set)  # By kind.
        self.notes = collections.defaultdict(list)

    @property
    def verdict(self):
        if self.lines:
            return "error" if "error" in self.lines else "violation"
        return (self.notes["verdict"] or ["verified"])[0]


def read_expectations(source):
    tests = {}
    for number, line in enumerate(source.read_text(encoding="utf-8").splitlines(), 1):
        if start := re.match(r'HEDDLE_TEST\("(.*?)"\)', line):
            test = tests[start[1]] = Expectation()
        if note := re.search(r"// (expect|verdict|says|options): (.*)", line):
            if note[1] == "expect":
                test.lines[note[2]].add(number)
            else:
                test.notes[note[1]].append(note[2])
    return tests


class RuntimeTest(HeddleTestCase):
    def check_file(self, name, *flags):
        source = PROGRAMS / name
        binary = self.compile(source, *flags)
        tests = read_expectations(source)
        self.assertTrue(tests)
        for test, expected in tests.items():
            with self.subTest(test):
                self.check_test(binary, source, test, expected)

    def check_test(self, binary, source, test, expected):
        options = " ".join(expected.notes["options"]).split()
        outcome = self.explore(binary, "--test", test, "--workers", 1, "--time-limit", 60, *options)
        self.assert_verdict(outcome, expected.verdict)
        for text in expected.notes["says"]:
            self.assertIn(text, " ".join(outcome.output.split()))
        if "error" in expected.lines:
            self.assertIn(f"{source.name}:{min(expected.lines['error'])}", outcome.output)
            return
        self.assertEqual(set(outcome.kinds), set(expected.lines), outcome.output)
        for violation in outcome.violations:
            self.assertEqual(pathlib.Path(violation["file"]).name, source.name, outcome.output)
            self.assertIn(violation["line"], expected.lines[violation["kind"]], outcome.output)
            if violation["kind"] != "unreached":
                replay = self.replay(binary, violation["script"])
                self.assert_verdict(replay, "violation")
                self.assertIn((violation["kind"], violation["line"]),
                              [(again["kind"], again["line"]) for again in replay.violations], replay.output)

    def test_locks(self):
        self.check_file("locks.cpp")

    def test_tasks(self):
        self.check_file("tasks.cpp")

    def test_loops(self):
        self.check_file("loops.cpp")

    def test_checks(self):
        self.check_file("checks.cpp")

    def test_library(self):
        # Before C++20 the members of std::string are compiled into libstdc++.so.
        self.check_file("library.cpp", "-std=c++17")

    def test_pacing(self):
        self.check_file("pacing.cpp")

    def test_calibration(self):
        self.check_file("calibration.cpp")

    def test_counting(self):
        self.check_file("counting.cpp")

    def test_patience(self):
        self.check_file("patience.cpp")

    def test_calls(self):
        self.check_file("calls.cpp", "-D_GLIBCXX_ASSERTIONS")

    def test_table(self):
        self.check_file("table.cpp")

    def test_assembly(self):
        self.check_file("assembly.cpp")

    def test_lifetimes(self):
        self.check_file("lifetimes.cpp")

    def test_boost_atomic(self):
        self.check_file("boost_atomic.cpp")

    def test_scopes(self):
        self.check_file("scopes.cpp")

    def test_literals(self):
        self.check_file("literals.c")

    def test_files(self):
        self.check_file("files.cpp")

    def test_descriptors(self):
        self.check_file("descriptors.cpp")

    def test_interruptions(self):
        self.check_file("interruptions.cpp")

    def test_exits(self):
        self.check_file("exits.cpp")

    def test_contexts(self):
        self.check_file("contexts.cpp", "-lboost_context")

    @unittest.skipIf("clang" in os.environ.get("HEDDLE_CXX", ""), "only gcc's OpenMP is modelled")
    def test_openmp(self):
        self.check_file("openmp.cpp", "-fopenmp")

    def test_a_position_alone_orders_the_writes_to_a_file(self):
        binary = self.compile_text("""
            #include <cassert>
            #include <cstdio>
            #include <thread>
            int main() {
              FILE* log = std::fopen("log", "w");
              long at[2];
              const auto append = [&](int index) { at[index] = std::ftell(log), std::fputs("a", log); };
              std::jthread(append, 0), std::jthread(append, 1);
              assert(at[0] != at[1]);
            }
        """)
        self.assert_violation(self.explore(binary), "assertion")

    def test_posix(self):
        self.check_file("posix.c")
