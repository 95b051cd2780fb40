#!/usr/bin/env python3
"""Measures one worker on the programs of tests/acceptance/bench.tsv, beside GenMC if its path is given."""

import statistics
import tempfile

from measuring import PROGRAMS, Subject, absolute, argument_parser, benchmark_rows
from measuring import measure, print_heading, print_row

MODELS = ("sc", "rc11")


def compare(args, subject, row, model):
    """Returns GenMC's CPU time over Heddle's, and Heddle's for one execution."""
    usage, test = subject.explore("--model", model, "--workers", 1)
    expected = row[f"traces_{model}"]
    if args.reduction == "optimal" and expected not in ("-", str(test["executions"])):
        raise SystemExit(f"{row['file']}: {test['executions']} executions under {model}, not {expected}")
    ratio, peer_cells = None, ("", "")
    if args.genmc:
        command = [args.genmc, f"--{model}", "--", f"-DN={row['N']}", PROGRAMS / row["file"]]
        seconds = measure(command, subject.folder).cpu
        ratio = seconds / usage.cpu
        peer_cells = f"{seconds:.2f}", f"{ratio:.1f}"
    print_row(f"`{row['name']}` {row['N']}", model, f"{test['executions']:,}", f"{test['blocked']:,}",
              f"{usage.megabytes:.0f}", f"{usage.cpu:.3f}", *peer_cells)
    return ratio, usage.cpu / test["executions"]


def summarise(results):
    for model in MODELS:
        for label, loops in (("all programs", ("yes", "no")), ("loop-free programs", ("no",))):
            ratios = [result[model][0] for result in results if result["loops"] in loops and result[model][0]]
            if ratios:
                print(f"{model}, {label}: GenMC takes {statistics.geometric_mean(ratios):.1f} times as long "
                      f"(geometric mean), and at least {min(ratios):.1f} times")
    costs = [result["rc11"][1] / result["sc"][1] for result in results]
    print(f"rc11 costs {statistics.geometric_mean(costs):.2f} times sc per execution (geometric mean), "
          f"and at most {max(costs):.2f} times")


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--genmc", type=absolute, help="GenMC's executable, which is run once on each")
    args = parser.parse_args()
    print_heading("Program, N", "Model", "Executions", "Blocked", "MB", "Heddle, s", "GenMC, s", "Ratio")
    results = []
    for row in benchmark_rows(args):
        with tempfile.TemporaryDirectory() as folder:
            subject = Subject(args, folder, PROGRAMS / row["file"], f"-DN={row['N']}")
            by_model = {model: compare(args, subject, row, model) for model in MODELS}
            results.append({"loops": row["loops"], **by_model})
    summarise(results)


if __name__ == "__main__":
    main()
