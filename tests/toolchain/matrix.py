#!/usr/bin/env python3
"""Runs the tests whose outcome may depend on the toolchain under each compiler, and prints a table."""

import argparse
import concurrent.futures
import os
import pathlib
import shlex
import shutil
import subprocess
import sys

TESTS = pathlib.Path(__file__).resolve().parents[1]

# For each column: the folders under tests/, with their arguments for unittest.
PARTS = {
    "doctor": {"toolchain": ["test_doctor.Healthy"]},
    "toolchains": {"toolchain": ["test_compilers.NamedAnswers", "test_compilers.EarlyHeaders",
                                 "test_compilers.WithCMake"]},
    "random": {"random_programs": ["test_random_programs"]},
    "programs": {"acceptance": ["test_acceptance.Acceptance.test_programs"]},
    "verdicts": {"acceptance": ["test_acceptance.Acceptance.test_time",
                                "test_acceptance.Acceptance.test_synchronisation"],
                 "runtime": ["test_runtime"]},
    "googletest": {"frameworks": ["test_googletest"]},
    "doctest": {"frameworks": ["test_doctest"]},
    "catch2": {"frameworks": ["test_catch2"]},
    "catch3": {"frameworks": ["test_catch2"]},
}

# A compiler with a system root of its own does not look for the frameworks in the machine's.
SYSTEM_FOLDERS = "-idirafter /usr/include -L/usr/lib/x86_64-linux-gnu -L/usr/lib"


def compiler_path(name):
    if path := shutil.which(name):
        return pathlib.Path(path).absolute()
    raise argparse.ArgumentTypeError(f"cannot find {name}")


def title_of(compiler):
    version = subprocess.run([compiler, "-dumpfullversion", "-dumpversion"], capture_output=True, text=True,
                             check=True).stdout.strip()
    return f"{'clang' if 'clang' in compiler.name else 'gcc'} {version}"


def environment(compiler, part, options):
    c_driver = compiler.name.replace("clang++", "clang").replace("g++", "gcc").replace("c++", "cc")
    variables = {"HEDDLE_CXX": str(compiler), "HEDDLE_CC": str(compiler.with_name(c_driver)),
                 "HEDDLE_TEST_FLAGS": f"{options.flags} {SYSTEM_FOLDERS}"}
    if part == "catch3":
        prefix = options.catch3.absolute()
        variables["HEDDLE_CATCH2_FLAGS"] = shlex.join(
            ["-O0", f"-I{prefix}/include", f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib",
             "-lCatch2Main", "-lCatch2"])
    return {**os.environ, **variables}


def passes(compiler, part, options):
    failures = ""
    for folder, arguments in PARTS[part].items():
        done = subprocess.run([sys.executable, "-B", "-m", "unittest", *arguments], text=True,
                              errors="replace", stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                              env={**environment(compiler, part, options),
                                   "PYTHONPATH": f"{TESTS / folder}:{TESTS / 'support'}"})
        failures += done.stdout if done.returncode != 0 else ""
    print(f"{compiler}: {part} {'fails' if failures else 'passes'}\n{failures}", end="", file=sys.stderr)
    return not failures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("compilers", nargs="+", type=compiler_path, metavar="COMPILER",
                        help="a C++ driver, beside its C driver")
    parser.add_argument("--catch3", type=pathlib.Path, metavar="PREFIX", help="where Catch2 3 is installed")
    parser.add_argument("--part", action="append", choices=PARTS, help="only these columns")
    parser.add_argument("--flags", default="", help="for the compiler, as in --flags=-O2")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    options = parser.parse_args()
    parts = options.part or [part for part in PARTS if part != "catch3" or options.catch3]
    if "catch3" in parts and not options.catch3:
        parser.error("that part needs --catch3")

    with concurrent.futures.ThreadPoolExecutor(options.jobs) as pool:
        rows = [(title_of(compiler), [pool.submit(passes, compiler, part, options) for part in parts])
                for compiler in options.compilers]
    print(f"| Compiler | {' | '.join(parts)} |\n{'|---' * (len(parts) + 1)}|")
    for title, cells in rows:
        print(f"| {title} | {' | '.join('pass' if cell.result() else 'FAIL' for cell in cells)} |")
    return 0 if all(cell.result() for _, cells in rows for cell in cells) else 1


if __name__ == "__main__":
    sys.exit(main())
