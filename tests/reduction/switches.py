"""Runs a file of tests with a pruning and without it."""

import pathlib

from heddle_test import HeddleTestCase


class SwitchTestCase(HeddleTestCase):
    def with_and_without(self, program, pruning, *options, leftovers=None):
        """Each test's name begins with its verdict or its violation. Returns their executions by name."""
        binary = self.compile(pathlib.Path(__file__).with_name(program))
        executions = {}
        for switch in ((), ("--disable", pruning)):
            for path in self.folder.glob(leftovers) if leftovers else ():
                path.rmdir() if path.is_dir() and not path.is_symlink() else path.unlink()
            for test in self.explore(binary, *options, *switch).report["tests"]:
                found = [violation["kind"] for violation in test["violations"]] or [test["verdict"]]
                self.assertEqual(found, [test["name"].split(":")[0]], (test["name"], switch))
                executions.setdefault(test["name"], []).append(test["executions"])
        return executions
