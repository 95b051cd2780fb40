"""What the tests of heddle::explore share: one program for a whole class, run directly."""

import os
import pathlib
import shlex
import tempfile

from heddle_test import HeddleTestCase, compile_program, run

PROGRAMS = pathlib.Path(__file__).resolve().parent / "programs"


def flags_for(framework, *usual):
    """HEDDLE_<framework>_FLAGS may hold the compiler's flags for another release or build of it."""
    return shlex.split(os.environ.get(f"HEDDLE_{framework}_FLAGS", "")) or usual


class FrameworkCase(HeddleTestCase):
    source = ""
    flags = ()

    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory(prefix="heddle test é ")
        cls.addClassCleanup(folder.cleanup)
        cls.binary = compile_program(PROGRAMS / cls.source, pathlib.Path(folder.name) / "cases", *cls.flags)

    def run_cases(self, *arguments, passes):
        done = run(self.binary, *arguments, cwd=self.folder)
        self.assertEqual(done.returncode == 0, passes, done.stdout + done.stderr)
        return done.stdout

    def assert_replays(self, script, marker):
        """The script must end in a failed check at the line that has `marker` as its comment."""
        lines = (PROGRAMS / self.source).read_text().splitlines()
        (line,) = [number for number, text in enumerate(lines, 1) if text.endswith(f"// {marker}")]
        (path,) = (self.folder / "heddle-out").glob(script)
        violation = self.assert_violation(self.replay(self.binary, path), "assertion", line)
        self.assertEqual(violation["file"], self.source)
        return violation

    def run_printed_command(self, output):
        command = output.split("To replay it:\n")[1].splitlines()[0]
        return run(*shlex.split(command), cwd=self.folder)
