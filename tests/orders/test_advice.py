"""`explorer orders` repairs weak-memory bugs and finds orders that are stronger than they need be."""

import pathlib

from heddle_test import BUILD, ROOT, HeddleTestCase, run_explorer

CASES = pathlib.Path(__file__).with_name("cases.cpp")
EXAMPLES = BUILD / "examples"


def line_with(source, text):
    (line,) = [number for number, line in enumerate(source.read_text().splitlines(), 1) if text in line]
    return line


class AdviceCase(HeddleTestCase):
    def advise(self, binary, *options):
        return run_explorer("orders", binary, "--workers", 1, *options, cwd=self.folder)

    def assert_advice(self, outcome, kind, source=None, changes=()):
        """Each change is (text on its line, operation, from, to)."""
        self.assertEqual(outcome.test["orders_advice"]["kind"], kind, outcome.output)
        self.assertCountEqual(
            [(pathlib.Path(change["file"]).name, change["line"], change["operation"], change["from"],
              change["to"]) for change in outcome.test["orders"]],
            [(source.name, line_with(source, text), *rest) for text, *rest in changes], outcome.output)


class Examples(AdviceCase):
    def assert_repair(self, name, *changes):
        outcome = self.advise(EXAMPLES / f"{name}_bug")
        self.assert_verdict(outcome, "violation")
        self.assert_advice(outcome, "strengthen", ROOT / "examples" / f"{name}.cpp", changes)
        self.assertIn("With all of these changes: verified.", outcome.output)
        self.assertTrue(outcome.test["orders_advice"]["minimal"])

    def test_seqlock(self):
        self.assert_repair("seqlock", ("x_.load", "load", "relaxed", "acquire"))

    def test_peterson(self):
        self.assert_repair("peterson", ("store(true", "store", "release", "seq_cst"),
                           ("turn.store", "store", "release", "seq_cst"),
                           ("turn.load", "load", "acquire", "seq_cst"))

    def test_reference_count(self):
        self.assert_repair("reference_count", ("fetch_sub", "update", "release", "acq_rel"))

    def test_work_stealing_deque(self):
        self.assert_repair("work_stealing_deque", ("fence(kTakeFence)", "fence", "acq_rel", "seq_cst"))

    def test_the_report_of_a_weak_memory_bug_gives_the_command(self):
        for name, points in [("seqlock_bug", True), ("reference_count_bug", True), ("counter_bug", False)]:
            with self.subTest(name):
                output = self.explore(EXAMPLES / name, "--workers", 1, "--", "a b").output
                self.assertEqual(f"explorer orders {EXAMPLES / name} -- 'a b'" in output, points, output)


class Cases(AdviceCase):
    def check(self, test, *options):
        return self.advise(BUILD / "tests/orders/order_cases", "--test", test, *options)

    def test_an_order_is_followed_through_the_library_s_calls(self):
        self.assert_advice(self.check("handover"), "strengthen", CASES, [
            ("publishes", "store", "relaxed", "release"), ("awaits", "load", "relaxed", "acquire")])

    def test_a_lock_needs_only_acquire_and_release(self):
        outcome = self.check("lock")
        self.assert_verdict(outcome, "verified")
        self.assert_advice(outcome, "weaken", CASES, [
            ("// locks", "compare-exchange", "seq_cst", "acquire"),
            ("// locks", "compare-exchange failure", "seq_cst", "relaxed"),
            ("unlocks", "store", "seq_cst", "release")])
        self.assertIn("for this test and --model rc11 only", outcome.output)

    def test_a_bug_that_no_order_repairs(self):
        outcome = self.check("lost update")
        self.assert_violation(outcome, "assertion")
        self.assert_advice(outcome, "unrepairable")
        self.assertRegex(outcome.output, f"still fails: assertion at .*:{line_with(CASES, '// counts')}")

    def test_the_library_s_own_orders_are_left_alone(self):
        for test, sites in [("only the library's", 0), ("sum", 1)]:
            outcome = self.check(test)
            self.assert_advice(outcome, "weaken")
            self.assertEqual(outcome.test["orders_advice"]["sites"], sites)

    def test_a_line_that_only_weaker_orders_reach_is_weakened_too(self):
        self.assert_advice(self.check("new site"), "weaken", CASES, [
            ("raises", "store", "seq_cst", "relaxed"), ("looks", "load", "seq_cst", "relaxed"),
            ("recovers", "update", "seq_cst", "relaxed")])

    def test_a_repair_that_puts_a_goal_out_of_reach_is_not_called_verified(self):
        outcome = self.check("goal")
        self.assertEqual(outcome.test["orders_advice"]["verdict"], "violation")
        self.assertIn("a goal is unreached", outcome.output)

    def test_a_search_that_does_not_finish_proves_nothing(self):
        outcome = self.check("undecided", "--max-steps", 100)
        self.assert_advice(outcome, "weaken")
        self.assertFalse(outcome.test["orders_advice"]["minimal"])
        outcome = self.check("lock", "--max-steps", 2)
        self.assert_verdict(outcome, "incomplete")
        self.assert_advice(outcome, "undecided")

    def test_advice_from_a_sample_is_only_bounded(self):
        outcome = self.check("lock", "--strategy", "random", "--iterations", 50)
        self.assertEqual(outcome.test["orders_advice"]["verdict"], "bounded")
        self.assertNotIn("verified", outcome.output)

    def test_options_of_a_single_search_are_refused(self):
        outcome = self.check("lock", "--shard", "1/2")
        self.assert_verdict(outcome, "error")
        self.assertIn("--shard is not an option of 'explorer orders'", outcome.output)
