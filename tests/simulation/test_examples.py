"""Rumor, two-phase commit, Paxos and Raft behave as docs/simulation.md says."""

from heddle_test import BUILD, ROOT
from simulation_case import SimulationCase, line_with

EXAMPLES = BUILD / "examples"
RUMOR = ROOT / "examples" / "simulation" / "rumor.cpp"


class RumorTest(SimulationCase):
    binary = EXAMPLES / "rumor"

    def test_those_that_hold(self):
        for test in ["one rumor", "same node", "three allowed", "restart"]:
            with self.subTest(test=test):
                outcome = self.check(test)
                self.assert_verdict(outcome, "bounded")
                self.assertEqual(outcome.test["executions"], 100)

    def test_those_that_break_one_rule_and_nothing_else(self):
        for test, rule in [("split", "Agree"), ("three down", "fewer than three down"),
                           ("four running", "at least four running")]:
            with self.subTest(test=test):
                outcome = self.check(test, "--keep-going")
                violation = self.assert_violation(outcome, "invariant")
                self.assertEqual([one["message"] for one in outcome.violations], [rule])
                replayed = self.replay(self.binary, violation["script"])
                self.assert_violation(replayed, "invariant", violation["line"])

    def test_a_careless_rule_is_refused_with_both_lines(self):
        outcome = self.check("careless rule")
        self.assert_violation(outcome, "context", line_with(RUMOR, "send(peer, Rumor"))
        self.assertIn(f"rumor.cpp:{line_with(RUMOR, 'auto careless')}: note", outcome.output)

    def test_the_break_is_at_the_third_crash_and_the_run_goes_on(self):
        trace = self.trace("three down", "--iterations", 1)[1:]
        crashes = [line for line in trace if line["event"] == "Crashed"]
        (broken,) = [line for line in trace if line["event"] == "Broken"]
        self.assertEqual([(line["node"], line["us"]) for line in crashes],
                         [(f"n{n}", 10**6) for n in (3, 4, 5)])
        self.assertEqual(trace[trace.index(broken) - 1], crashes[2])
        self.assertEqual(broken["step"], crashes[2]["step"])
        self.assertEqual(broken["line"], line_with(RUMOR, "down() < 3"))
        self.assertGreater(trace[-1]["us"], 9 * 10**6)
        self.assertEqual({line["reason"] for line in trace if line["event"] == "Dropped"},
                         {"dropNext", "partition", "down"})

    def test_a_seed_always_gives_the_same_trace(self):
        def trace(*options):
            self.check("restart", "--trace", "trace.jsonl", *options)
            return (self.folder / "trace.jsonl").read_bytes()

        first, second = (trace("--seed", seed, "--iterations", 1) for seed in (7, 8))
        self.assertNotEqual(first.splitlines()[1:], second.splitlines()[1:])
        self.assertEqual(trace("--seed", 7, "--iterations", 2), first + second)


class ProtocolTest(SimulationCase):
    def check_pair(self, name, victims, steps, *options):
        self.assert_verdict(self.explore(EXAMPLES / name, "--workers", 1), "verified")
        buggy = EXAMPLES / f"{name}_bug"
        violation = self.assert_violation(self.explore(buggy, "--workers", 1, *options), "invariant")
        statements = [one for one in self.statements(violation)[1:] if not one.startswith("choose")]
        (fault,) = [statement for statement in statements if statement.startswith(("crash", "drop"))]
        self.assertRegex(fault, rf'crash\("{victims}"\)')
        self.assertEqual(len(statements), steps)
        self.assert_violation(self.replay(buggy, violation["script"]), "invariant")
        return violation

    def test_two_phase_commit(self):
        self.assertTrue(self.check_pair("two_phase_commit", "coordinator", 14)["minimal"])

    def test_raft(self):
        violation = self.check_pair("raft", "n[012]", 11)
        self.assertRegex(violation["notes"][0]["text"], r"^the rule read leaders = \{1: \[n\d, n\d\]\}$")

    def test_a_shallow_bug_is_found_in_a_search_that_would_never_finish(self):
        outcome = self.explore(EXAMPLES / "raft_bug", "--workers", 1, "--minimise-seconds", 0, "--", 4)
        self.assert_violation(outcome, "invariant")
        self.assertLess(outcome.test["states"], 1_000_000)

    def test_a_stopped_search_counts_states(self):
        outcome = self.explore(EXAMPLES / "raft", "--workers", 1, "--time-limit", 1, "--", 4)
        self.assert_verdict(outcome, "incomplete")
        self.assertRegex(outcome.output, rf"executions?, {outcome.test['states']} states, ")

    def test_paxos(self):
        self.check_pair("paxos", "a[012]", 23, "--minimise-seconds", 0)
