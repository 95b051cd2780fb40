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

    def test_a_folder_that_the_first_process_makes_is_no_difference(self):
        source = self.write("folder.cpp", """
            #include <sys/stat.h>
            #include <atomic>
            #include <thread>
            std::atomic<int> result;
            int main() {
              const int made = mkdir("made", 0700);
              std::thread([&] { result = made; }).join();
            }""")
        self.assert_verdict(self.explore(self.compile(source)), "verified")
