#!/usr/bin/env python3
"""Measures one worker on the programs of tests/acceptance/bench.tsv, beside GenMC if its path is given."""

import statistics
import tempfile

from measuring import PROGRAMS, Subject, absolute, argument_parser, benchmark_rows
from measuring import measure, print_heading, print_row

REDUCTIONS = ("optimal", "auto")


def explore(subject, row, model, reduction):
    usage, test = subject.explore("--model", model, "--workers", 1, reduction=reduction)
    expected = row[f"traces_{model}"]
    if reduction == "optimal" and expected not in ("-", str(test["executions"])):
        raise SystemExit(f"{row['file']}: {test['executions']} executions under {model}, not {expected}")
    return usage.cpu, test


def compare(args, row, folder):
    """Returns CPU seconds by name, and what an execution under rc11 costs over one under sc."""
    subject = Subject(args, folder, PROGRAMS / row["file"], f"-DN={row['N']}")
    seconds, tests = {"compiling": subject.compiling.cpu}, {}
    for reduction in REDUCTIONS:
        seconds[reduction], tests[reduction] = explore(subject, row, "rc11", reduction)
    under_sc, sc_test = explore(subject, row, "sc", "optimal")
    peer_cells = ()
    if args.genmc:
        command = [args.genmc, "--rc11", "--", f"-DN={row['N']}", PROGRAMS / row["file"]]
        seconds["genmc"] = measure(command, folder).cpu
        ratios = (f"{seconds['genmc'] / seconds[reduction]:,.0f}" for reduction in REDUCTIONS)
        peer_cells = f"{seconds['genmc']:.2f}", *ratios
    optimal = tests["optimal"]
    print_row(f"`{row['name']}` {row['N']}", f"{optimal['executions']:,}", f"{optimal['blocked']:,}",
              *(f"{seconds[reduction]:.3f}" for reduction in REDUCTIONS), *peer_cells)
    return seconds, seconds["optimal"] / optimal["executions"] / (under_sc / sc_test["executions"])


def summarise(times):
    def cells(ratios):
        return f"{statistics.geometric_mean(ratios):.1f}", f"{min(ratios):.1f}"

    print_heading("GenMC's time over that of", "Geometric mean", "Least", "With compiling", "Least")
    for reduction in REDUCTIONS:
        print_row(f"`{reduction}`", *cells([each["genmc"] / each[reduction] for each in times]),
                  *cells([each["genmc"] / (each[reduction] + each["compiling"]) for each in times]))


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--genmc", type=absolute, help="GenMC's executable, which is run once on each")
    args = parser.parse_args()
    peer_cells = ("GenMC, s", "Over `optimal`", "Over `auto`") if args.genmc else ()
    print_heading("Program, N", "Executions", "Blocked", "`optimal`, s", "`auto`, s", *peer_cells)
    results = []
    for row in benchmark_rows(args):
        with tempfile.TemporaryDirectory() as folder:
            results.append(compare(args, row, folder))
    times, costs = zip(*results)
    if args.genmc:
        summarise(times)
    print(f"rc11 costs {statistics.geometric_mean(costs):.2f} times sc per execution (geometric mean), "
          f"and at most {max(costs):.2f} times")


if __name__ == "__main__":
    main()
