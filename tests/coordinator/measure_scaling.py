#!/usr/bin/env python3
"""Prints the table of docs/scaling.md for the test binaries named. The speed-up needs two idle cores."""

import argparse
import json
import pathlib
import resource
import subprocess

SHARDS = 8


def cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def explore(explorer, binary, *options):
    command = [explorer, binary, "--reduction", "optimal", "--json", "-", *map(str, options)]
    before = cpu_seconds()
    (test,) = json.loads(subprocess.run(command, capture_output=True).stdout)["tests"]
    return {**test, "cpu": cpu_seconds() - before}


def row(explorer, binary, repeats):
    def fastest(workers):
        runs = [explore(explorer, binary, "--workers", workers) for _ in range(repeats)]
        return min(runs, key=lambda test: test["seconds"])

    one, two = fastest(1), fastest(2)
    total = one["executions"]
    early = explore(explorer, binary, "--workers", 1, "--time-limit", f"{one['seconds'] / 10:.3f}")
    shards = [explore(explorer, binary, "--shard", f"{index}/{SHARDS}")["executions"]
              for index in range(1, SHARDS + 1)]
    if not total == two["executions"] == sum(shards):
        raise SystemExit(f"{binary}: the counts differ: {total}, {two['executions']}, {shards}")
    return (f"| `{binary.name}` | {total:,} | {one['cpu']:.2f} s | {one['seconds'] / two['seconds']:.2f} "
            f"| {two['cpu'] / one['cpu']:.2f} | {two['coordinator_seconds'] / two['cpu']:.2%} "
            f"| {(early['estimated_executions'] or 0) / total:.2f} | {max(shards) / total:.0%} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binaries", nargs="+", type=pathlib.Path)
    parser.add_argument("--explorer", default="build/bin/explorer")
    parser.add_argument("--repeats", type=int, default=3, help="runs of which the fastest counts")
    options = parser.parse_args()
    print("| Program | Executions | CPU, one worker | Speed-up, two | CPU, two over one "
          f"| Coordinator's share | Estimate over truth | Largest of {SHARDS} shards |")
    print("|---" * 8 + "|")
    for binary in options.binaries:
        print(row(options.explorer, binary, options.repeats), flush=True)


if __name__ == "__main__":
    main()
