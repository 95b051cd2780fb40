#!/usr/bin/env python3
"""Usage: manual.py PAGE...

Runs the pages' commands, and rewrites each output that no longer matches. Read the diff afterwards.

A page runs from top to bottom in a scratch folder that has examples/, with Heddle's programs on the PATH.
A block marked `file=NAME` is written there, unless NAME is in the repository: then it must be an excerpt.
In a `console` block, each `$ command` must print the lines that follow it, or succeed if none does.
`...` stands for any lines.
"""

import os
import pathlib
import re
import shutil
import subprocess
import sys
import tempfile

ROOT = pathlib.Path(__file__).resolve().parents[2]
BIN = pathlib.Path(os.environ.get("HEDDLE_BIN", ROOT / "build" / "bin")).resolve()
BLOCK = re.compile(r"^```(?P<language>\w*)(?: file=(?P<file>\S+))?\n(?P<body>.*?)^```$", re.M | re.S)
COMMAND = re.compile(r"^\$ (?P<command>(?:.*\\\n)*.*)\n(?P<output>(?:(?!\$ ).*\n)*)", re.M)
# Times, how far the search had come when it met the bug, and the line that precedes a slow minimising.
VARYING = re.compile(r"(?<=found \()\d+ executions?| *\d+\.\d+ s(ec)?\b| +$|^.*; a first script is in .*\n",
                     re.M)


def matches(expected, actual):
    pieces = re.split(r"^ *\.\.\.\n", VARYING.sub("", expected), flags=re.M)
    return re.fullmatch(r"(?:.*\n)*?".join(map(re.escape, pieces)), VARYING.sub("", actual))


def use_one_core():
    """With one worker, the search meets the same bug first each time."""
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})


class Reader:
    """Follows one page, as a user would."""

    def __init__(self, folder):
        self.folder = folder
        shutil.copytree(ROOT / "examples", folder / "examples")
        (folder / "build").mkdir()
        for name in ["bin", "examples"]:
            (folder / "build" / name).symlink_to(BIN.parent / name)

    def command(self, match):
        done = subprocess.run(["bash", "-o", "pipefail", "-c", match["command"]], cwd=self.folder,
                              env={**os.environ, "PATH": f"{BIN}:{os.environ['PATH']}"},
                              stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                              text=True, timeout=300, preexec_fn=use_one_core)
        output = done.stdout.replace(f"{self.folder}/", "")
        if not match["output"] and done.returncode != 0:
            raise AssertionError(f"`{match['command']}` exited with {done.returncode}:\n{output}")
        if not match["output"] or matches(match["output"], output):
            return match[0]
        return f"$ {match['command']}\n{output}"

    def block(self, match):
        name, body = match["file"], match["body"]
        if name and (ROOT / name).is_file() and "/" in name:
            if body not in (ROOT / name).read_text(encoding="utf-8"):
                raise AssertionError(f"this is not in {name}:\n{body}")
        elif name:
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(body, encoding="utf-8")
        elif match["language"] == "console":
            return f"```console\n{COMMAND.sub(self.command, body)}```"
        return match[0]


def rerun(text):
    """The page with the outputs that its commands give now."""
    with tempfile.TemporaryDirectory(prefix="heddle-manual-") as folder:
        return BLOCK.sub(Reader(pathlib.Path(folder).resolve()).block, text)


if __name__ == "__main__":
    for page in map(pathlib.Path, sys.argv[1:]):
        page.write_text(rerun(page.read_text(encoding="utf-8")), encoding="utf-8")
