#!/usr/bin/env python3
"""Measures Heddle on the programs of tests/acceptance/bench.tsv, beside GenMC if its path is given.

Each figure is the least of several runs. CPU time is user plus system time, of every process involved,
without compiling the program for Heddle; GenMC's includes the fraction of a second in which it compiles.
"""

import argparse
import csv
import dataclasses
import json
import os
import pathlib
import re
import statistics
import subprocess
import tempfile
import time

ROOT = pathlib.Path(__file__).resolve().parents[2]
PROGRAMS = ROOT / "tests" / "acceptance"


@dataclasses.dataclass(order=True)
class Usage:
    cpu: float
    wall: float
    megabytes: float


def measure(command, folder):
    start = time.monotonic()
    with subprocess.Popen([str(word) for word in command], cwd=folder, stdout=subprocess.DEVNULL,
                          stderr=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        raise SystemExit(f"{command} exited with {process.returncode}")
    return Usage(usage.ru_utime + usage.ru_stime, time.monotonic() - start, usage.ru_maxrss / 1024)


def explore(args, folder, *options, key=lambda usage: usage.cpu):
    """Returns the best usage, and the test's entry in the JSON report."""
    command = [args.bin / "explorer", "./test", "--json", "report.json", *options]
    usage = min((measure(command, folder) for _ in range(args.runs)), key=key)
    return usage, json.loads((folder / "report.json").read_text())["tests"][0]


def compare_model(args, folder, row, model):
    usage, test = explore(args, folder, "--model", model, "--reduction", args.reduction, "--workers", "1")
    expected = row[f"traces_{model}"]
    if args.reduction == "optimal" and expected not in ("-", str(test["executions"])):
        raise SystemExit(f"{row['file']}: {test['executions']} executions under {model}, not {expected}")
    cells = [f"{pathlib.Path(row['file']).stem} {row['N']}", model, test["executions"], test["blocked"],
             f"{usage.cpu:.3f}", f"{usage.megabytes:.0f}"]
    ratio = None
    if args.genmc:
        peer = [args.genmc, f"--{model}", "--", f"-DN={row['N']}", PROGRAMS / row["file"]]
        seconds = min(measure(peer, folder) for _ in range(args.peer_runs)).cpu
        ratio = seconds / usage.cpu
        cells += [f"{seconds:.2f}", f"{ratio:.1f}"]
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
    return ratio, usage.cpu / test["executions"]


def compare_workers(args, folder, row):
    def wall(workers):
        return explore(args, folder, "--model", "sc", "--reduction", args.reduction, "--workers", workers,
                       key=lambda usage: usage.wall)

    (one, _), (two, test) = wall("1"), wall("2")
    print(f"| {pathlib.Path(row['file']).stem} {row['N']} | {test['executions']} | {one.wall:.2f} | "
          f"{two.wall:.2f} | {one.wall / two.wall:.2f} |", flush=True)


def summarise(results):
    for model in ("sc", "rc11"):
        for label, loops in (("all programs", ("yes", "no")), ("loop-free programs", ("no",))):
            ratios = [result[model][0] for result in results if result["loops"] in loops and result[model][0]]
            if ratios:
                print(f"{model}, {label}: GenMC takes {statistics.geometric_mean(ratios):.1f} times as long "
                      f"(geometric mean), and at least {min(ratios):.1f} times")
    costs = [result["rc11"][1] / result["sc"][1] for result in results]
    print(f"rc11 costs {statistics.geometric_mean(costs):.2f} times sc per execution (geometric mean), "
          f"and at most {max(costs):.2f} times")


def main():
    def absolute(text):
        return pathlib.Path(text).resolve()

    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--genmc", type=absolute, help="GenMC's executable")
    parser.add_argument("--bin", type=absolute, default=ROOT / "build" / "bin")
    parser.add_argument("--only", default="", help="programs whose name matches")
    parser.add_argument("--reduction", default="optimal")
    parser.add_argument("--grow", type=int, default=0, help="adds this to each program's N")
    parser.add_argument("--workers", action="store_true", help="compare one worker with two, in wall time")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--peer-runs", type=int, default=1)
    args = parser.parse_args()

    results = []
    for row in csv.DictReader((PROGRAMS / "bench.tsv").read_text().splitlines(), delimiter="\t"):
        if not re.search(args.only, row["file"]):
            continue
        if args.grow:
            row.update(N=int(row["N"]) + args.grow, traces_sc="-", traces_rc11="-")
        with tempfile.TemporaryDirectory() as name:
            folder = pathlib.Path(name)
            measure([args.bin / "heddle-cc", "-O1", f"-DN={row['N']}", PROGRAMS / row["file"], "-o", "test"],
                    folder)
            if args.workers:
                compare_workers(args, folder, row)
            else:
                by_model = {model: compare_model(args, folder, row, model) for model in ("sc", "rc11")}
                results.append({"loops": row["loops"], **by_model})
    if results:
        summarise(results)


if __name__ == "__main__":
    main()
