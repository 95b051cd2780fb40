"""Stories show the nodes' fields and the values on which a rule broke; nodes write history variables."""

from heddle_test import BUILD
from simulation_case import SimulationCase


def steps_of(violation):
    return [step for turn in violation["turns"] for step in turn["steps"]]


def notes_of(violation):
    return [note["text"] for note in violation["notes"]]


class StateCase(SimulationCase):
    binary = BUILD / "tests" / "simulation" / "simulation_state"


class FieldsTest(StateCase):
    def test_every_kind_of_field(self):
        violation = self.assert_violation(self.check("every kind of field"), "assertion")
        self.assertEqual(steps_of(violation)[-2]["event"]["fields"], {
            "count": "5", "role_": "Role::Leader",
            "log_": '[{term: 1, command: "x"}, {term: 2, command: "' + "y" * 30 + '"}]',
            "many_": "[" + "0, " * 12 + "... 8 more]", "bits_": "[true, false]", "queue_": "[0, 1, 2]",
            "chain_": "[1.5]", "voters_": "[none, hoarder]", "next_": "{hoarder: 3}", "table_": '{"a": 1}',
            "vote_": "hoarder", "either_": 'Entry{term: 3, command: ""}', "owned_": "&7", "timeout_": "1.5ms",
            "flag_": "true", "pairs_": "[{0, 0}, {4, 5}]"})
        initial = violation["initial_fields"]["hoarder"]
        self.assertEqual([initial[name] for name in ("vote_", "log_", "owned_", "unchanged_")],
                         ["none", "[]", "nullptr", "1"])

    def test_the_values_that_the_broken_rule_read_and_no_others(self):
        for mode in ("exhaustive", "timed"):
            outcome = self.check("two leaders", "--simulate", mode)
            self.assertCountEqual(notes_of(self.assert_violation(outcome, "invariant")), [
                "the rule read mostLeaders = 1", "the rule read role = Role::Leader, term = 7 of n0",
                "the rule read role = Role::Leader, term = 7 of n1"])
            self.assertIn("now role = Role::Leader, term = 7, noise = 1", outcome.output)

    def test_a_restart_shows_what_was_lost(self):
        violation = self.assert_violation(self.check("forgets"), "invariant")
        self.assertEqual([step["text"] for step in steps_of(violation)[-3:-1]],
                         ["restarts", "now role = Role::Follower, term = 0, noise = 0"])
        self.assertEqual(notes_of(violation), ['the rule read term = 0, disk["led"] = true of n'])


class HistoryTest(StateCase):
    def test_it_is_written_in_every_order(self):
        for workers in (1, 2):
            outcome = self.check("history in every order", "--workers", workers)
            self.assert_verdict(outcome, "verified")
            self.assertEqual(outcome.test["executions"], 24)
        self.assert_verdict(self.check("history in every order", "--simulate", "timed"), "bounded")

    def test_a_rule_reads_it(self):
        violation = self.assert_violation(self.check("history breaks a rule"), "invariant")
        self.assertEqual(self.statements(violation)[1:], ['start("n2")', 'start("n1")'])
        self.assertEqual(steps_of(violation)[1]["text"], "history: arrivals = [none, n2]")
        self.assertEqual(notes_of(violation), ["the rule read arrivals = [none, n2, n1]"])

    def test_a_rule_that_holds_of_it_is_verified(self):
        self.assert_verdict(self.check("history keeps a rule"), "verified")

    def test_it_outlives_a_crash(self):
        violation = self.assert_violation(self.check("history outlives a crash"), "invariant")
        self.assertEqual(notes_of(violation), ["the rule read lives = 3"])

    def test_no_node_learns_anything_from_it(self):
        for test, kind, words in [("node reads history", "context", "reads a history variable"),
                                  ("node reads history by pointer", "context", "but it reads"),
                                  ("update writes the node", "context", "may change only the history"),
                                  ("update writes a local", "context", "but it writes"),
                                  ("update looks at another", "context", "another's disk"),
                                  ("update acts", "context", "writes to a disk"),
                                  ("node makes a history", "misuse", "belongs to the test")]:
            with self.subTest(test=test):
                self.assertIn(words, self.assert_violation(self.check(test), kind)["message"])

    def test_a_node_that_writes_a_plain_variable_is_pointed_to_it(self):
        violation = self.assert_violation(self.check("node writes a plain variable"), "context")
        self.assertIn("sim::History", notes_of(violation)[-1])
