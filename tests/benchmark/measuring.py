"""What the benchmarks share. CPU time is user plus system time, of every process involved."""

import argparse
import csv
import dataclasses
import json
import os
import pathlib
import re
import subprocess
import time

ROOT = pathlib.Path(__file__).resolve().parents[2]
PROGRAMS = ROOT / "tests" / "acceptance"


@dataclasses.dataclass
class Usage:
    cpu: float
    wall: float
    megabytes: float  # Of the largest process.


def measure(command, folder, statuses=(0,)):
    start = time.monotonic()
    with subprocess.Popen([str(word) for word in command], cwd=folder, stdout=subprocess.DEVNULL,
                          stderr=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in statuses:
        raise SystemExit(f"{command} exited with {process.returncode}")
    return Usage(usage.ru_utime + usage.ru_stime, time.monotonic() - start, usage.ru_maxrss / 1024)


class Subject:
    """A C program, compiled into a folder."""

    def __init__(self, args, folder, source, *flags):
        self.args = args
        self.folder = pathlib.Path(folder)
        self.compiling = measure([args.bin / "heddle-cc", "-O1", *flags, source, "-o", "test"], folder)

    def explore_once(self, *options, statuses=(0,), reduction=None):
        """Returns the usage, and the test's entry in the JSON report."""
        command = [self.args.bin / "explorer", "./test", "--json", "report.json", "--reduction",
                   reduction or self.args.reduction, *options]
        usage = measure(command, self.folder, statuses)
        return usage, json.loads((self.folder / "report.json").read_text())["tests"][0]

    def explore(self, *options, reduction=None):
        """The run of median wall time."""
        runs = [self.explore_once(*options, reduction=reduction) for _ in range(self.args.runs)]
        return sorted(runs, key=lambda run: run[0].wall)[len(runs) // 2]


def absolute(text):
    return pathlib.Path(text).resolve()


def argument_parser(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--bin", type=absolute, default=ROOT / "build" / "bin")
    parser.add_argument("--only", default="", help="programs whose name matches")
    parser.add_argument("--reduction", default="optimal")
    parser.add_argument("--runs", type=int, default=5, help="runs of which the median counts")
    return parser


def benchmark_rows(args):
    rows = csv.DictReader((PROGRAMS / "bench.tsv").read_text().splitlines(), delimiter="\t")
    return [{**row, "name": pathlib.Path(row["file"]).stem}
            for row in rows if re.search(args.only, row["file"])]


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_heading(*cells):
    print_row(*cells)
    print("|---" * len(cells) + "|")
