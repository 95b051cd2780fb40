"""Many threads and much memory are kept in cheaper forms, which must change no result."""

import pathlib
import tempfile

from heddle_test import HeddleTestCase, compile_program


class Padding(HeddleTestCase):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.binary = compile_program(pathlib.Path(__file__).with_name("padded.cpp"),
                                     pathlib.Path(folder.name, "padded"))

    def results(self, padding):
        outcome = self.explore(self.binary, "--workers=1", "--reduction=optimal", "--minimise-seconds=0",
                               env={"PADDING": padding})
        results = {}
        for test in outcome.report["tests"]:
            found = test["violations"][0]["kind"] if test["violations"] else test["verdict"]
            self.assertEqual(found, test["name"].split(":")[0], (padding, test["name"], test.get("error")))
            results[test["name"]] = test["executions"] if found == "verified" else None
        return results

    def test_results_and_counts_are_those_of_the_small_tests(self):
        small = self.results("none")
        self.assertEqual(len(small), 12)
        for padding in ("threads", "memory"):
            with self.subTest(padding):
                self.assertEqual(self.results(padding), small)
