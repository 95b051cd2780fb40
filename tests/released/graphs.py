#!/usr/bin/env python3
"""Prints graphs.tsv for the build that HEDDLE_BIN names: the benchmarks under `--reduction optimal`."""

import hashlib
import pathlib
import re
import sys
import tempfile

sys.path.append(str(pathlib.Path(__file__).resolve().parents[1] / "support"))
from heddle_test import ROOT, compile_program, run_explorer  # noqa: E402

SIZES = {"counts/readers.c": 8, "counts/n_writers_one_reader.c": 5, "counts/lastzero.c": 7,
         "counts/fetch_add_counter.c": 5, "counts/fib_bench.c": 4, "counts/filesystem.c": 18,
         "counts/mutex_counter.c": 5, "counts/sigma.c": 5, "loops/ttas_lock.c": 3, "loops/ticket_lock.c": 5,
         "loops/seqlock.c": 3, "loops/treiber_stack.c": 2, "loops/ms_queue.c": 3}


def digest(graphs):
    """Of the sorted lines. A value of ten digits or more is an address, which is free to change."""
    lines = sorted(re.sub(r":\d{10,}:", ":address:", line) for line in graphs.splitlines())
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()[:16]


def table(folder):
    yield "file\tN\tmodel\tverdict\texecutions\tgraphs"
    for file, size in SIZES.items():
        binary = compile_program(ROOT / "tests" / "acceptance" / file, folder / "test", f"-DN={size}")
        for model in ("sc", "tso", "rc11"):
            graphs = folder / f"{pathlib.Path(file).stem}.{model}"
            test = run_explorer(binary, "--model", model, "--reduction", "optimal", "--graphs", graphs,
                                cwd=folder).test
            cells = file, size, model, test["verdict"], test["executions"], digest(graphs.read_text())
            yield "\t".join(map(str, cells))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print(*table(pathlib.Path(scratch)), sep="\n")
