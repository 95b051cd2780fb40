"""Runs explorer on a binary: by default mock_worker, whose orders are described in mock_worker.cpp."""

import json
import pathlib
import subprocess
import time

from heddle_test import BUILD, EXPLORER, HeddleTestCase

MOCK = BUILD / "tests" / "coordinator" / "mock_worker"
PATIENCE = 60


def leaves(size):
    smaller, count = 1, 1
    for _ in range(size - 1):
        smaller, count = count, smaller + count
    return count


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        if time.monotonic() > deadline:
            raise AssertionError("waited in vain")
        time.sleep(0.005)


def is_running(pid):
    try:
        return pathlib.Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


class CoordinatorCase(HeddleTestCase):
    binary = MOCK

    def search(self, options="", orders=""):
        return self.explore(self.binary, *options.split(), "--", *orders.split())

    def start(self, options, orders, **streams):
        """Starts explorer in the background, with its report in report.json."""
        command = [EXPLORER, self.binary, "--json", "report.json", *options.split(), "--", *orders.split()]
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, **streams}
        process = subprocess.Popen(command, cwd=self.folder, text=True, **streams)
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)
        return process

    def report(self, name="report.json"):
        return json.loads((self.folder / name).read_text())

    def numbers(self, name):
        """The lines of a file that the workers append to."""
        path = self.folder / name
        return [int(line) for line in path.read_text().split()] if path.exists() else []

    def assert_error(self, outcome, text):
        self.assert_verdict(outcome, "error")
        self.assertIn(text, outcome.output)
