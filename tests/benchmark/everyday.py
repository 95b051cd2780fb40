#!/usr/bin/env python3
"""Measures one worker and two, with default options, on the correct programs of tests/acceptance/everyday."""

import json
import pathlib
import re
import statistics
import tempfile

from measuring import PROGRAMS, argument_parser, measure, print_heading, print_row

SIZES = (("pool_futures", 2, 5), ("pool_futures", 3, 3), ("plain_pool", 3, 6), ("bounded_queue", 2, 4),
         ("shared_ptr_copies", 4, 4), ("locked_counter", 4, 6), ("relaxed_statistics", 4, 4),
         ("readers_and_writer", 4, 4), ("barrier_phases", 6, 4), ("spin_then_yield", 3, 2),
         ("asio_strand", 2, 3), ("spdlog_async", 2, 2))


def search(args, folder, arguments):
    """The median runs on two workers and on one. They alternate, since the machine's speed drifts."""
    def run(workers):
        return measure([args.bin / "explorer", "./test", "--workers", workers, "--reduction", args.reduction,
                        "--json", "report.json", "--require", "verified", "--", *arguments], folder)

    pairs = [(run(2), run(1)) for _ in range(args.runs)]
    return [sorted(runs, key=lambda usage: usage.wall)[len(runs) // 2] for runs in zip(*pairs)]


def main():
    parser = argument_parser(__doc__)
    parser.set_defaults(reduction="auto", runs=3)
    args = parser.parse_args()
    print_heading("Program, arguments", "States", "Wall, s", "MB", "Speed-up of two")
    seconds = []
    for name, *arguments in SIZES:
        if not re.search(args.only, name):
            continue
        with tempfile.TemporaryDirectory() as folder:
            source = PROGRAMS / "everyday" / f"{name}.cpp"
            measure([args.bin / "heddle-c++", "-std=c++20", "-O1", source, "-o", "test"], folder)
            shared, usage = search(args, folder, arguments)
            test = json.loads(pathlib.Path(folder, "report.json").read_text())["tests"][0]
        seconds.append(usage.wall)
        print_row(f"`{name}` {arguments[0]} {arguments[1]}", f"{test.get('states', 0):,}",
                  f"{usage.wall:.1f}", f"{usage.megabytes:.0f}", f"{usage.wall / shared.wall:.2f}")
    print(f"Geometric mean: {statistics.geometric_mean(seconds):.1f} s")


if __name__ == "__main__":
    main()
