"""Many threads and much memory are kept in cheaper forms, which must change no result."""

import pathlib
import tempfile

from heddle_test import HeddleTestCase, compile_program


class Padding(HeddleTestCase):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.binary = compile_program(pathlib.Path(__file__).with_name("padded.cpp"),
                                     pathlib.Path(folder.name, "padded"))

    def results(self, padding):
        outcome = self.explore(self.binary, "--workers=1", "--reduction=optimal", "--minimise-seconds=0",
                               env={"PADDING": padding})
        results = {}
        for test in outcome.report["tests"]:
            found = test["violations"][0]["kind"] if test["violations"] else test["verdict"]
            self.assertEqual(found, test["name"].split(":")[0], (padding, test["name"], test.get("error")))
            results[test["name"]] = test["executions"] if found == "verified" else None
        return results

    def test_results_and_counts_are_those_of_the_small_tests(self):
        small = self.results("none")
        self.assertEqual(len(small), 18)
        for padding in ("threads", "memory"):
            with self.subTest(padding):
                self.assertEqual(self.results(padding), small)


class LongTests(HeddleTestCase):
    def test_under_a_budget_a_long_test_is_sampled_before_it_is_searched(self):
        binary = self.compile_text("""
            #include <pthread.h>
            #include <stdlib.h>
            _Atomic int counter;
            void* count(void* steps) {
              for (int step = atoi(steps); step > 0; --step) ++counter;
              return 0;
            }
            int main(int argc, char** argv) {
              pthread_t thread;
              pthread_create(&thread, 0, count, argv[1]);
              return pthread_join(thread, 0);
            }
            """, name="long.c")
        for steps, is_sampled in ((100, False), (20_000, True)):
            outcome = self.explore(binary, "--workers=1", "--budget=60", "--", steps)
            self.assert_verdict(outcome, "verified")
            self.assertEqual((outcome.test["executions"], outcome.test["samples"] > 0), (1, is_sampled))
