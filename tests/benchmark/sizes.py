#!/usr/bin/env python3
"""Measures what ten times the threads, steps or memory cost."""

import pathlib
import re
import tempfile

from measuring import argument_parser, measure, print_heading, print_row

# The larger size of each mode of sizes.cpp.
SIZES = {"threads at once": 10_000, "threads in turn": 10_000, "atomic steps": 900_000,
         "steps of a lock": 900_000, "switches": 100_000, "MB of heap, filled": 100,
         "MB of heap, word by word": 100, "MB of a global, filled": 100, "MB allocated and freed": 400,
         "nodes of a map": 500_000}


def main():
    parser = argument_parser(__doc__)
    parser.set_defaults(reduction="auto")
    parser.add_argument("--scale", type=float, default=1, help="multiplies each size, by at most 1")
    args = parser.parse_args()
    print_heading("Size", "CPU, s", "MB", "Time over a tenth's", "Memory over a tenth's")
    with tempfile.TemporaryDirectory() as folder:
        source = pathlib.Path(__file__).resolve().with_suffix(".cpp")
        measure([args.bin / "heddle-c++", "-std=c++20", "-O1", source, "-o", "test"], folder)

        def cost(mode, size):
            command = [args.bin / "explorer", "./test", "--workers=1", "--reduction", args.reduction,
                       "--time-limit=120"]
            runs = [measure([*command, "--", mode, size], folder) for _ in range(args.runs)]
            return sorted(runs, key=lambda run: run.cpu)[len(runs) // 2]

        for mode, largest in SIZES.items():
            size = max(10, round(largest * min(1, args.scale)))
            if re.search(args.only, mode):
                small, large = cost(mode, size // 10), cost(mode, size)
                print_row(f"{size:,} {mode}", f"{large.cpu:.2f}", f"{large.megabytes:.0f}",
                          f"{large.cpu / small.cpu:.1f}", f"{large.megabytes / small.megabytes:.1f}")


if __name__ == "__main__":
    main()
