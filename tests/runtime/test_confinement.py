"""Verdicts are the same in a container that forbids personality(), and under a limit on address space."""

import json
import pathlib
import tempfile

from heddle_test import EXPLORER, HeddleTestCase, compile_program, run

PROGRAMS = pathlib.Path(__file__).parent / "programs"


def with_address_space(kilobytes):
    return "sh", "-c", f'ulimit -v {kilobytes} && exec "$@"', "sh"


class Confinement(HeddleTestCase):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.binary = compile_program(PROGRAMS / "confined.cpp", pathlib.Path(folder.name, "confined"), "-O0")
        cls.container = pathlib.Path(folder.name, "without_personality")
        run("cc", PROGRAMS / "without_personality.c", "-o", cls.container, check=True)

    def results(self, launcher, *options):
        done = run(*launcher, EXPLORER, "run", self.binary, "--workers=2", "--json=report.json", *options,
                   cwd=self.folder)
        self.assertTrue((self.folder / "report.json").exists(), done.stderr)
        return json.loads((self.folder / "report.json").read_text())["tests"]

    def test_each_test_has_the_result_that_its_name_gives(self):
        for launcher in ((self.container,), with_address_space(2_000_000)):
            tests = self.results(launcher)
            self.assertEqual(len(tests), 6)
            for test in tests:
                with self.subTest(test["name"], launcher=launcher):
                    found = test["violations"][0]["kind"] if test["violations"] else test["verdict"]
                    self.assertEqual(found, test["name"].split(":")[0], test)
            self.assertIn("this thread may allocate 512 MB", tests[-1]["error"])

    def test_a_limit_that_is_too_low_is_named(self):
        (test,) = self.results(with_address_space(400_000), "--test", "*a large block")
        self.assertIn("raise ulimit -v, which is 400000", test["error"])
