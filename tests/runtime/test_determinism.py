"""A test that is not deterministic is refused, with the first step that differed."""

import pathlib

from heddle_test import HeddleTestCase

SOURCE = pathlib.Path(__file__).parent / "programs" / "nondeterministic.c"


class Determinism(HeddleTestCase):
    def test_the_first_step_that_differs_is_named(self):
        binary = self.compile(SOURCE)
        (line,) = (number for number, text in enumerate(SOURCE.read_text().splitlines(), 1)
                   if text.endswith("// differs"))
        for mode, other in (("process", "another process"), ("run", "an earlier run")):
            with self.subTest(mode):
                outcome = self.explore(binary, "--", mode)
                self.assert_verdict(outcome, "error")
                self.assertRegex(outcome.test["error"],
                                 rf"differs from {other} in step \d+, of thread 0, "
                                 rf"at nondeterministic.c:{line}\.")
