"""Explores every program with a known answer, and replays each counterexample."""

import functools
import itertools
import os
import pathlib
import re

from heddle_test import HeddleTestCase
from released_scripts import replay_released_scripts
from stories import check_stories, read_table, words

HERE = pathlib.Path(__file__).parent
# The folders whose rows are also run under `--reduction states`.
BY_STATES = os.environ.get("HEDDLE_BY_STATES", "loops programs system").split()


class Acceptance(HeddleTestCase):
    def check_folder(self, name):
        rows = read_table(HERE / name / "expected.tsv")
        self.assertTrue(rows or read_table(HERE / name / "stories.tsv"))
        numbers = itertools.count()

        @functools.cache
        def build(file, flags):
            return self.compile(HERE / name / file, *words(flags), name=f"t{next(numbers)}")

        for row in rows:
            with self.subTest(**row):
                self.check_row(build(row["file"], row["compile"]), row)
                if name in BY_STATES and not re.search("--(reduction|strategy|time-limit)", row["options"]):
                    self.check_states(build(row["file"], row["compile"]), row)
        if "HEDDLE_CXX" not in os.environ:  # A script belongs to the library that it was made with.
            replay_released_scripts(self, name, build)
        check_stories(self, HERE / name, build)

    def check_row(self, binary, row):
        outcome = self.explore(binary, *words(row["options"]))
        self.assert_verdict(outcome, "verified" if row["verdict"] == "ok" else "violation")
        if row["executions"] != "-":
            self.assertEqual(outcome.test["executions"], int(row["executions"]))
        if row["verdict"] == "ok":
            return
        violation = outcome.violations[0]
        self.assertIn(violation["kind"], row["verdict"].split("|"), outcome.output)
        if row["switches"] != "-":
            self.assertEqual((violation["switches"], violation["minimal"]), (int(row["switches"]), True))
        if violation["kind"] != "unreached":
            self.assert_violation(self.replay(binary, violation["script"]), violation["kind"])

    def check_states(self, binary, row):
        outcome = self.explore(binary, "--reduction", "states", "--minimise-seconds", 0, "--time-limit", 5,
                               *words(row["options"]))
        if outcome.verdict != "incomplete":
            found = outcome.kinds[0] if outcome.kinds else outcome.verdict.replace("verified", "ok")
            self.assertIn(found, row["verdict"].split("|"), outcome.output)

    def test_weakened_boost(self):
        header = "boost/lockfree/spsc_queue.hpp"
        text = pathlib.Path("/usr/include", header).read_text()
        self.write(header, re.sub("memory_order_(acquire|release)", "memory_order_relaxed", text))
        binary = self.compile(HERE / "libraries" / "boost_spsc_queue.cpp", f"-I{self.folder}")
        self.assert_violation(self.explore(binary), "data-race")


for table in HERE.glob("*/*.tsv"):
    setattr(Acceptance, f"test_{table.parent.name}",
            lambda self, name=table.parent.name: self.check_folder(name))
