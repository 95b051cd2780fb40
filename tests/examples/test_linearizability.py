"""heddle/linearizability.hpp explores every order of the calls, and adds none of its own."""

import itertools
import pathlib
import tempfile

from heddle_test import HeddleTestCase, compile_program


def count_partial_orders(sizes):
    """By brute force: the strict partial orders of the calls that hold each thread's own order."""
    calls = [(thread, index) for thread, size in enumerate(sizes) for index in range(size)]
    pairs = list(itertools.combinations(calls, 2))
    ways = [[[(a, b)]] if a[0] == b[0] else [[], [(a, b)], [(b, a)]] for a, b in pairs]
    orders = (set(itertools.chain(*picked)) for picked in itertools.product(*ways))
    return sum(all((a, d) in order for a, b in order for c, d in order if b == c) for order in orders)


class Linearizability(HeddleTestCase):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        source = pathlib.Path(__file__).with_name("linearizability_cases.cpp")
        cls.binary = compile_program(source, pathlib.Path(folder.name) / "cases", "-O0")

    def case(self, name, *options):
        return self.explore(self.binary, "--test", name, *options)

    def history(self, name, *options):
        return self.assert_violation(self.case(name, *options), "assertion")["message"].splitlines()[2:]

    def test_each_order_is_explored_once(self):
        for sizes in [(1, 1, 1), (1, 1, 1, 1), (2, 2), (3, 0, 3), (2, 1, 2)]:
            outcome = self.case("orders " + " ".join(map(str, sizes)), "--reduction", "optimal")
            self.assert_verdict(outcome, "verified")
            self.assertEqual(outcome.test["executions"], count_partial_orders(sizes), sizes)

    def test_calls_that_never_conflict_are_still_held_to_real_time(self):
        for order in ["oldest", "newest"]:
            self.assertEqual(self.history("private copies", "--thread-order", order),
                             ["  thread 0: get(0) -> 0, begun after thread 1's set(0, 1) returned",
                              "  thread 1: set(0, 1)",
                              "The other calls make no difference:",
                              "  thread 1: set(1, 5)"])

    def test_the_order_of_other_threads_calls_counts(self):
        for reduction in ["optimal", "auto"]:
            self.assertEqual(self.history("torn sum", "--reduction", reduction, "--model", "sc"),
                             ["  thread 0: sum() -> 2", "  thread 1: set(0, 1)",
                              "  thread 2: set(1, 2), begun after thread 1's set(0, 1) returned"])

    def test_linearizable_objects_verify(self):
        for name in ["atomic cells", "one relaxed cell"]:
            self.assert_verdict(self.case(name), "verified")

    def test_weak_behaviour_is_not_hidden(self):
        self.assert_verdict(self.case("store buffering", "--model", "sc"), "verified")
        for model in ["tso", "rc11"]:
            self.assertEqual(len(self.history("store buffering", "--model", model)), 4)

    def test_a_race_between_calls_that_do_not_overlap_is_not_hidden(self):
        self.assert_violation(self.case("race between calls"), "data-race")

    def test_results_are_printed(self):
        self.assertEqual(self.history("results of several types"),
                         ["  thread 0: list -> [(1, true), (2, false)]"])

    def test_a_check_of_nothing_or_of_too_much_is_refused(self):
        for name, cause in [("no calls", "no calls"), ("too many calls", "more than 12 calls")]:
            outcome = self.case(name)
            self.assert_verdict(outcome, "error")
            self.assertIn(cause, outcome.test["error"])
