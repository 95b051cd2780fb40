#!/usr/bin/env python3
"""Usage: tidy.py BUILD_FOLDER FILE...

Runs clang-tidy on each file. Nearly all of its time goes to the library headers, so files that are compiled
alike are first tried as one translation unit. A clean batch clears its files. Only a file checked on its own
can fail, so a clash of names between two files costs time and nothing else.
"""

import collections
import concurrent.futures
import dataclasses
import json
import os
import pathlib
import re
import shlex
import subprocess
import sys
import tempfile

ROOT = pathlib.Path(__file__).resolve().parents[1]
# Test programs, which the tests compile themselves, are not in the compilation database.
PROGRAM_FLAGS = (f"-I{ROOT}", f"-I{ROOT}/runtime/include")
# The others are gcc's, or change only the generated code and the warnings.
PARSING_FLAG = re.compile(r"-(I|D|U|std=|isystem|include|m(?!tls)|pthread|fno-exceptions|fno-rtti)")
INCLUDE = re.compile(r'^#include (<.*>|".*")', re.MULTILINE)
PROGRAM = re.compile(r"^(int main|HEDDLE_TEST)\(", re.MULTILINE)


@dataclasses.dataclass(frozen=True)
class Batch:
    files: tuple[pathlib.Path, ...]
    flags: tuple[str, ...]

    def source(self) -> str:
        """Whole programs get a namespace each, with their headers included ahead of them."""
        texts = {file: file.read_text(encoding="utf-8") for file in self.files}
        programs = [file for file in self.files if PROGRAM.search(texts[file])]
        lines = [f'#include "{file}"' for file in self.files if file not in programs]
        lines += dict.fromkeys(f"#include {name}" for file in programs
                               for name in INCLUDE.findall(texts[file]))
        for index, file in enumerate(programs):
            lines += [f"namespace program{index} {{", f'#include "{file}"', "}"]
            lines += [f"#undef {name}" for name in re.findall(r"^#define ([A-Za-z]\w*)", texts[file], re.M)]
        return "\n".join(lines) + "\n"

    def tidy(self) -> subprocess.CompletedProcess[str]:
        with tempfile.NamedTemporaryFile("w", suffix=".cpp", encoding="utf-8") as joined:
            joined.write(self.source())
            joined.flush()
            file = str(self.files[0]) if len(self.files) == 1 else joined.name
            command = ["clang-tidy", "--quiet", f"--config-file={ROOT}/.clang-tidy", file, "--", *self.flags,
                       f"-iquote{self.files[0].parent}"]
            return subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)

    def split(self, output: str) -> list["Batch"]:
        """Parts the files that the errors name from the rest, or else halves the batch."""
        named = set(re.findall(r"^(/[^:]+):\d+:\d+: error:", output, re.MULTILINE))
        blamed = tuple(file for file in self.files if str(file) in named)
        first = blamed if 0 < len(blamed) < len(self.files) else self.files[::2]
        rest = tuple(file for file in self.files if file not in first)
        return [Batch(first, self.flags), Batch(rest, self.flags)]


def parsing_flags(command: str) -> tuple[str, ...]:
    words = shlex.split(re.sub(r" -(isystem|include) ", r" -\1", command))
    return tuple(word for word in words if PARSING_FLAG.match(word))


def sources(compiled: pathlib.Path) -> list[pathlib.Path]:
    """The file itself, or those that CMake joined into it."""
    if compiled.parent.name != "Unity":
        return [compiled]
    return [pathlib.Path(name) for name in re.findall(r'#include "(.*)"', compiled.read_text("utf-8"))]


def plan(build: pathlib.Path, files: list[pathlib.Path]) -> list[Batch]:
    entries = json.loads((build / "compile_commands.json").read_text(encoding="utf-8"))
    known = {source.resolve(): entry for entry in entries for source in sources(pathlib.Path(entry["file"]))}
    groups = collections.defaultdict(list)
    for file in files:
        is_c = file.suffix == ".c"  # Quick enough one by one.
        flags = parsing_flags(known[file]["command"]) if file in known else PROGRAM_FLAGS
        if not is_c and not any(flag.startswith("-std=") for flag in flags):
            flags += ("-std=c++20",)
        unit = pathlib.Path(known[file]["file"]) if file in known else file
        groups[file if is_c else unit if unit.parent.name == "Unity" else file.parent, flags].append(file)
    batches = [Batch(tuple(group), flags) for (_, flags), group in groups.items()]
    return sorted(batches, key=lambda batch: -len(batch.files))


def findings(batch: Batch) -> list[str]:
    done = batch.tidy()
    if done.returncode == 0:
        return []
    if len(batch.files) == 1:
        return [done.stdout + done.stderr]
    return [text for part in batch.split(done.stdout) for text in findings(part)]


def main() -> int:
    build, *files = (pathlib.Path(word).resolve() for word in sys.argv[1:])
    with concurrent.futures.ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failures = [text for texts in pool.map(findings, plan(build, files)) for text in texts]
    print(*failures, f"clang-tidy: {len(failures)} of {len(files)} files have findings", sep="\n")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
