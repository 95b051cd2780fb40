"""Contexts, misuse of the API, and what a simulation refuses."""

from heddle_test import BUILD, ROOT
from simulation_case import SimulationCase, line_with

SOURCE = ROOT / "tests" / "simulation" / "mistakes.cpp"


class MistakesTest(SimulationCase):
    binary = BUILD / "tests" / "simulation" / "simulation_mistakes"

    def expect(self, test, kind, words, notes=(), modes=("timed", "exhaustive")):
        for mode in modes:
            with self.subTest(test=test, mode=mode):
                outcome = self.check(test, "--simulate", mode)
                violation = self.assert_violation(outcome, kind, line_with(SOURCE, f"[{test}]"))
                self.assertIn(words, violation["message"])
                for note in notes:
                    self.assertIn(f"mistakes.cpp:{line_with(SOURCE, f'[{note}]')}: note", outcome.output)

    def test_a_node_touches_only_itself(self):
        self.expect("node uses a handle", "context", "another's fields", ["actor", "other"])
        self.expect("node reads another's heap", "context", "reads", ["actor", "other"])
        self.expect("node reads another's disk", "context", "another's disk", ["actor", "other"])
        self.expect("node writes a global", "context", "writes global", ["actor"])
        self.expect("node writes the body's local", "context", "writes local", ["actor"])
        self.expect("node injects a fault", "context", "crashes a node", ["actor"])

    def test_a_rule_only_reads(self):
        self.expect("rule writes", "context", "count", ["rule writes declared"])
        self.expect("rule draws", "context", "makes a choice", ["rule draws declared"])

    def test_an_observer_only_reads(self):
        self.expect("observer writes", "context", "may only read", ["observer writes declared"], ["timed"])
        self.expect("observer sends", "context", "sends a message", ["observer sends declared"], ["timed"])

    def test_misuse_names_its_cause(self):
        self.expect("rule reads a node that is down", "misuse", "actor is used while it is down")
        self.expect("no handler", "misuse", "other is sent a Stranger")
        self.expect("no receiver", "misuse", "names no node")
        self.expect("wrong type on disk", "misuse", "is read as int")
        self.expect("nothing to pick", "misuse", "nothing to choose from")
        self.expect("same name", "misuse", 'already a node named "actor"')
        self.expect("loss above one", "misuse", "between 0 and 1")

    def test_a_handler_fails_as_any_code_does(self):
        self.expect("asserts", "assertion", "self.count == 1")
        self.expect("throws", "exception", "no quorum")
        self.expect("crashes", "crash", "null pointer")
        self.expect("uses freed memory", "use-after-free", "after it was freed")

    def test_refusals(self):
        for test, words in [("starts a thread", "can't start a thread"),
                            ("cluster comes late", "must be made before"),
                            ("two clusters", "only one"), ("too many values", "at most 65536"),
                            ("draws until content", "more than 1000 choices")]:
            with self.subTest(test=test):
                outcome = self.check(test)
                self.assert_verdict(outcome, "error")
                self.assertIn(words, outcome.output)
