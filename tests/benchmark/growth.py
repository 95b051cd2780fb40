#!/usr/bin/env python3
"""Measures how time and memory grow with executions, with set-up code and with steps."""

import pathlib
import tempfile

from measuring import Subject, argument_parser, print_heading, print_row

# Set-up operations, private steps, shared steps.
SIZES = [(0, 0, 2), (0, 0, 10), (0, 0, 12), (1_000_000, 0, 2), (1_000_000, 0, 10),
         (0, 4_000, 2), (0, 40_000, 2), (0, 400_000, 2)]


def main():
    args = argument_parser(__doc__).parse_args()
    print_heading("Set-up operations", "Steps of each thread", "Executions", "Wall, s", "CPU, s", "MB")
    for setup, steps, shared in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            subject = Subject(args, folder, pathlib.Path(__file__).resolve().with_suffix(".c"),
                              f"-DSETUP={setup}", f"-DSTEPS={steps}", f"-DSHARED={shared}")
            usage, test = subject.explore("--workers", 1)
            print_row(f"{setup:,}", f"{steps + shared:,}", f"{test['executions']:,}", f"{usage.wall:.3f}",
                      f"{usage.cpu:.3f}", f"{usage.megabytes:.0f}")


if __name__ == "__main__":
    main()
