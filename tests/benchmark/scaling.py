#!/usr/bin/env python3
"""Measures two workers, the estimate and shards on the programs of tests/acceptance/bench.tsv.

The speed-up needs two idle cores. Runs with one worker and two alternate, and the fastest of each counts.
"""

import tempfile

from measuring import PROGRAMS, Subject, argument_parser, benchmark_rows, print_heading, print_row

SHARDS = 8
INCOMPLETE = 3
LARGEST_N = {"filesystem": 26}


def measure_scaling(subject, label):
    pairs = [[subject.explore_once("--workers", count) for count in (1, 2)] for _ in range(subject.args.runs)]
    (one, alone), (two, shared) = (min(runs, key=lambda run: run[0].wall) for runs in zip(*pairs))
    total = alone["executions"]
    _, early = subject.explore_once("--workers", 1, "--time-limit", f"{alone['seconds'] / 10:.3f}",
                                    statuses=(0, INCOMPLETE))
    shards = [subject.explore_once("--shard", f"{index}/{SHARDS}")[1]["executions"]
              for index in range(1, SHARDS + 1)]
    if not total == shared["executions"] == sum(shards):
        raise SystemExit(f"{label}: the counts differ: {total}, {shared['executions']}, {shards}")
    estimate = early.get("estimated_executions")
    print_row(label, f"{total:,}", f"{one.wall:.2f}", f"{one.wall / two.wall:.2f}",
              f"{shared['coordinator_seconds'] / two.cpu:.2%}",
              f"{estimate / total:.2f}" if estimate else "none", f"{max(shards) / total:.0%}")


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--at-least", type=float, default=0, metavar="SECONDS",
                        help="raises each N until one worker takes this long")
    args = parser.parse_args()
    print_heading("Program, N", "Executions", "One worker, s", "Speed-up of two", "Coordinator's share",
                  "Estimate over truth", f"Largest of {SHARDS} shards")
    for row in benchmark_rows(args):
        with tempfile.TemporaryDirectory() as folder:
            size = int(row["N"])
            while True:
                subject = Subject(args, folder, PROGRAMS / row["file"], f"-DN={size}")
                limit = ("--workers", 1, "--time-limit", args.at_least)
                if not args.at_least or size == LARGEST_N.get(row["name"]) or subject.explore_once(
                        *limit, statuses=(0, INCOMPLETE))[1]["verdict"] == "incomplete":
                    break
                size += 1
            measure_scaling(subject, f"`{row['name']}` {size}")


if __name__ == "__main__":
    main()
