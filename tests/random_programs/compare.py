#!/usr/bin/env python3
"""Compiles random programs with each compiler at each level, and searches them in several ways.

Every run of a program must give the same answer, and the one that the generator planted.
"""

import argparse
import collections
import concurrent.futures
import itertools
import os
import pathlib
import re
import sys
import tempfile

HERE = pathlib.Path(__file__).resolve().parent
sys.path.append(str(HERE.parent / "support"))

from generator import generate  # noqa: E402
from heddle_test import ROOT, compile_program, run_explorer  # noqa: E402

BUILDS = [f"{compiler} {level}" for compiler in ("g++", "clang++") for level in ("-O0", "-O1", "-O2")]
NO_PRUNING = "--disable all"
SEARCHES = ["--reduction auto", NO_PRUNING, "--reduction states",
            "--reduction auto", NO_PRUNING, "--reduction optimal"]
PRUNINGS = re.findall(r'PRUNING\(\w+, "([a-z-]+)"', (ROOT / "runtime/vocabulary/prunings.def").read_text())
# Without the stutter test, a spin loop has no end.
ONLY_STUTTER = "--disable " + ",".join(name for name in PRUNINGS if name != "stutter")
PROGRAMS_PER_BINARY = 52
SECONDS_PER_SEARCH = 60


def source_of(programs):
    return '#include "support.hpp"\n' + "".join(program.text for program in programs)


def answers_of_build(programs, build, searches):
    """Returns {(seed, search): answer}."""
    compiler, level = build.rsplit(maxsplit=1)
    answers = {}
    with tempfile.TemporaryDirectory() as name:
        folder = pathlib.Path(name)
        (folder / "programs.cpp").write_text(source_of(programs))
        binary = compile_program(folder / "programs.cpp", folder / "programs", level, f"-I{HERE}",
                                 env={"HEDDLE_CXX": compiler})
        groups = collections.defaultdict(list)
        for search, program in itertools.product(searches, programs):
            groups[ONLY_STUTTER if program.spins and search == NO_PRUNING else search].append(program)
        for search, chosen in groups.items():
            outcome = run_explorer(binary, *search.split(), *(f"--test={program.seed}" for program in chosen),
                                   "--workers=1", "--minimise-seconds=0", "--time-limit", SECONDS_PER_SEARCH,
                                   cwd=folder, timeout=2 * SECONDS_PER_SEARCH)
            if len(outcome.report.get("tests", [])) < len(chosen):
                raise RuntimeError(f"{build} {search}: {outcome.output}")
            for test in outcome.report["tests"]:
                answer = test["violations"][0]["kind"] if test["violations"] else test["verdict"]
                answers[int(test["name"]), search] = answer
    return answers


def compare(programs, builds, searches, jobs=1, rotates=False):
    """Yields each program, with {answer: the runs that gave it}.

    If it `rotates`, each build gets one of the searches, and the next one for the next batch.
    """
    def searches_at(turn):
        return [searches[turn % len(searches)]] if rotates else list(dict.fromkeys(searches))

    batches = [programs[start:start + PROGRAMS_PER_BINARY]
               for start in range(0, len(programs), PROGRAMS_PER_BINARY)]
    with concurrent.futures.ThreadPoolExecutor(jobs) as pool:
        pending = [[pool.submit(answers_of_build, batch, build, searches_at(turn))
                    for turn, build in enumerate(builds, number)] for number, batch in enumerate(batches)]
        try:
            for batch, futures in zip(batches, pending):
                runs = collections.defaultdict(lambda: collections.defaultdict(list))
                for build, future in zip(builds, futures):
                    for (seed, search), answer in future.result().items():
                        runs[seed][answer].append(f"{build} {search}")
                yield from ((program, runs[program.seed]) for program in batch)
        finally:
            pool.shutdown(cancel_futures=True)


def mismatch(program, runs):
    """Describes what is wrong, if anything is."""
    if len(runs) == 1 and set(runs) <= program.answers:
        return None
    expected = " or ".join(sorted(program.answers))
    return "\n".join([f"seed {program.seed} ({', '.join(program.episodes)}) should be {expected}",
                      *(f"  {answer}: {'; '.join(names)}" for answer, names in runs.items())])


def seed_range(text):
    first, _, last = text.partition("..")
    seeds = range(int(first), int(last or first) + 1)
    if not seeds:
        raise ValueError(text)
    return seeds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=seed_range, default="1..5000", metavar="FIRST..LAST")
    parser.add_argument("--build", action="append", metavar="'COMPILER LEVEL'", help="replaces the usual six")
    parser.add_argument("--search", action="append", metavar="OPTIONS", help="replaces the usual four")
    parser.add_argument("--every-search", action="store_true", help="on every build, not one on each")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--print", action="store_true", help="only print the programs")
    options = parser.parse_args()
    programs = [generate(seed) for seed in options.seeds]
    if options.print:
        print(source_of(programs))
        return 0

    totals = collections.Counter()
    for program, runs in compare(programs, options.build or BUILDS, options.search or SEARCHES, options.jobs,
                                 rotates=not options.every_search):
        if problem := mismatch(program, runs):
            print(problem, flush=True)
        totals["mismatches" if problem else next(iter(runs))] += 1
    print(f"{len(programs)} programs:", ", ".join(f"{count} {name}" for name, count in totals.most_common()))
    return 1 if totals["mismatches"] else 0


if __name__ == "__main__":
    sys.exit(main())
