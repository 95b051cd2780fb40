"""What the end-to-end tests share: building a program with Heddle's compilers and running explorer on it."""

import dataclasses
import json
import os
import pathlib
import subprocess
import tempfile
import textwrap
import unittest

ROOT = pathlib.Path(__file__).resolve().parents[2]
BIN = pathlib.Path(os.environ.get("HEDDLE_BIN", ROOT / "build" / "bin")).resolve()
BUILD = BIN.parent
EXPLORER = BIN / "explorer"
USUAL_FLAGS = os.environ.get("HEDDLE_TEST_FLAGS", "").split()


def run(*command, cwd=None, env=None, timeout=300, check=False):
    """Runs a command with its output captured. `env` adds to the environment."""
    done = subprocess.run([str(word) for word in command], cwd=cwd, env={**os.environ, **(env or {})},
                          stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace",
                          timeout=timeout)
    if check and done.returncode != 0:
        raise AssertionError(f"{done.args} exited with {done.returncode}:\n{done.stdout}{done.stderr}")
    return done


def children(process):
    """Their ids; none if the process has ended."""
    try:
        tasks = pathlib.Path(f"/proc/{process}/task").iterdir()
        return [int(child) for task in tasks for child in (task / "children").read_text().split()]
    except OSError:
        return []


def compile_program(source, binary, *flags, env=None):
    """Builds a C or C++ file as a test, at -O1 unless `flags` say otherwise, and returns `binary`."""
    source = pathlib.Path(source)
    compiler = [BIN / "heddle-cc"] if source.suffix == ".c" else [BIN / "heddle-c++", "-std=c++20"]
    run(*compiler, "-O1", *USUAL_FLAGS, source.name, *flags, "-o", pathlib.Path(binary).absolute(),
        cwd=source.parent, env=env, check=True)
    return binary


@dataclasses.dataclass
class Outcome:
    """One run of explorer."""

    status: int
    stdout: str
    stderr: str
    report: dict  # The JSON report; empty if none was written.

    @property
    def output(self):
        return self.stdout + self.stderr

    @property
    def verdict(self):
        return self.report.get("verdict")

    @property
    def test(self):
        """The only test."""
        (test,) = self.report["tests"]
        return test

    @property
    def violations(self):
        return [violation for test in self.report.get("tests", []) for violation in test["violations"]]

    @property
    def kinds(self):
        return [violation["kind"] for violation in self.violations]


def run_explorer(*arguments, cwd, env=None, timeout=300):
    """Runs `explorer ARGUMENTS` in `cwd`, where its scripts go, and reads its JSON report."""
    words = [str(word) for word in arguments]
    end = words.index("--") if "--" in words else len(words)
    with tempfile.TemporaryDirectory() as folder:
        path = pathlib.Path(folder) / "report.json"
        done = run(EXPLORER, *words[:end], "--json", path, *words[end:], cwd=cwd, env=env, timeout=timeout)
        text = path.read_text(encoding="utf-8") if path.exists() else ""
    return Outcome(done.returncode, done.stdout, done.stderr, json.loads(text or "{}"))


class HeddleTestCase(unittest.TestCase):
    """Gives each test an empty folder, `self.folder`, to build and explore in."""

    maxDiff = None

    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="heddle-test-")
        self.addCleanup(folder.cleanup)
        self.folder = pathlib.Path(folder.name)

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
        return path

    def compile(self, source, *flags, name=None, env=None):
        """Builds the file `source` into the folder."""
        return compile_program(source, self.folder / (name or pathlib.Path(source).stem), *flags, env=env)

    def compile_text(self, text, *flags, name="program.cpp", env=None):
        return self.compile(self.write(name, text), *flags, env=env)

    def explore(self, binary, *options, **keywords):
        return run_explorer("run", binary, *options, cwd=self.folder, **keywords)

    def replay(self, binary, script, *options, **keywords):
        return run_explorer("replay", binary, script, *options, cwd=self.folder, **keywords)

    def assert_verdict(self, outcome, verdict):
        """Checks the verdict and the exit status that goes with it."""
        status = {"verified": 0, "bounded": 0, "violation": 1, "error": 2, "incomplete": 3}[verdict]
        self.assertEqual((outcome.verdict, outcome.status), (verdict, status), outcome.output)

    def assert_violation(self, outcome, kind, line=None):
        """Checks the first violation, and returns it."""
        self.assert_verdict(outcome, "violation")
        violation = outcome.violations[0]
        self.assertEqual(violation["kind"], kind, outcome.output)
        if line is not None:
            self.assertEqual(violation["line"], line, outcome.output)
        return violation
