"""What the simulator's end-to-end tests share."""

import json
import re

from heddle_test import HeddleTestCase


def line_with(source, text):
    (line,) = [number for number, line in enumerate(source.read_text().splitlines(), 1) if text in line]
    return line


class SimulationCase(HeddleTestCase):
    binary = None

    def check(self, test, *options):
        return self.explore(self.binary, "--test", test, *options)

    def trace(self, test, *options):
        """Runs the test, and gives the lines of its trace."""
        self.check(test, "--trace", "trace.jsonl", *options)
        text = (self.folder / "trace.jsonl").read_text(encoding="utf-8")
        return [json.loads(line) for line in text.splitlines()]

    def statements(self, violation):
        return re.findall(r"^sch\.(.*?\));", (self.folder / violation["script"]).read_text(), re.MULTILINE)
