#!/usr/bin/python3
"""Prints how many steps a second a timed simulation takes on one worker, with tracing off."""

import pathlib
import resource
import sys
import tempfile

sys.path.insert(0, str(pathlib.Path(__file__).resolve().parents[1] / "support"))
from heddle_test import BUILD, run_explorer  # noqa: E402

BINARY = BUILD / "tests" / "simulation" / "simulation_benchmark"
LEAST_STEPS_PER_SEED = 149_000  # benchmark.cpp asserts it.


def cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


for name in ["no rule", "a rule over all nodes"]:
    with tempfile.TemporaryDirectory() as folder:
        before = cpu_seconds()
        outcome = run_explorer(BINARY, "--test", name, "--workers", 1, cwd=folder)
    if outcome.verdict != "bounded":
        sys.exit(outcome.output)
    millions = outcome.test["executions"] * LEAST_STEPS_PER_SEED / 1e6
    print(f"{name}: {millions:.1f} million steps, {millions / outcome.test['seconds']:.2f} million a second, "
          f"{millions / (cpu_seconds() - before):.2f} million a CPU second")
