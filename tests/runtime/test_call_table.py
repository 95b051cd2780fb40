"""Keeps the table of calls in docs/guarantees.md in step with what libheddle.so exports."""

import fnmatch
import re
import unittest

from heddle_test import BUILD, ROOT, run


def read_table():
    """The patterns of each treatment."""
    text = (ROOT / "docs" / "guarantees.md").read_text(encoding="utf-8")
    table = {"Modelled": [], "Watched": [], "Passed through": [], "Refused": []}
    for treatment, calls in re.findall(rf"^\| ({'|'.join(table)}) \|(.*?)\|", text, re.MULTILINE):
        table[treatment] += re.findall("`(.*?)`", calls)
    return table


def read_exports():
    listing = run("nm", "--dynamic", "--defined-only", "--demangle", BUILD / "lib" / "libheddle.so",
                  check=True)
    return {name for name in re.findall(r" T ([^(@\n]+)", listing.stdout) if not name.startswith("heddle_")}


class CallTableTest(unittest.TestCase):
    def setUp(self):
        self.table = read_table()
        self.exports = read_exports()

    def matching(self, *treatments):
        return {name for treatment in treatments for pattern in self.table[treatment]
                for name in fnmatch.filter(self.exports, pattern)}

    def test_each_export_has_its_row(self):
        refused = re.findall(r"HEDDLE_REFUSED\((\w+)\)", (ROOT / "runtime/hooks/refused.def").read_text())
        self.assertEqual(self.matching("Refused"), set(refused))
        self.assertEqual(self.matching("Modelled", "Watched"), self.exports - set(refused))

    def test_each_listed_call_is_exported(self):
        patterns = self.table["Modelled"] + self.table["Watched"] + self.table["Refused"]
        self.assertEqual([pattern for pattern in patterns if not fnmatch.filter(self.exports, pattern)], [])

    def test_calls_that_pass_through_are_not(self):
        self.assertEqual(self.matching("Passed through"), set())
