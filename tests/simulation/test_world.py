"""The simulated world in both modes, its trace and its scripts."""

from heddle_test import BUILD, ROOT, run
from simulation_case import SimulationCase, line_with

SOURCE = ROOT / "tests" / "simulation" / "world.cpp"
EXHAUSTIVE = ["--simulate", "exhaustive"]


class WorldCase(SimulationCase):
    binary = BUILD / "tests" / "simulation" / "simulation_world"

    def expect(self, test, verdict, executions, *options):
        outcome = self.check(test, *options)
        self.assert_verdict(outcome, verdict)
        self.assertEqual(outcome.test["executions"], executions)
        return outcome


class TimedTest(WorldCase):
    def test_the_world_keeps_its_promises(self):
        for test in ["latency", "fifo links", "drops are decided at sending", "crash and restart",
                     "ordinary code"]:
            with self.subTest(test=test):
                self.expect(test, "bounded", 100)

    def test_seeds(self):
        self.assertIn("--simulate timed with seed 5.", self.expect("rates", "bounded", 1).output)
        outcome = self.expect("rates", "bounded", 3, "--seed", 9, "--iterations", 3)
        self.assertIn("seeds 9 to 11", outcome.output)
        self.expect("six senders", "bounded", 100, "--simulate", "timed")

    def test_a_draw_of_64_bits_replays(self):
        violation = self.assert_violation(self.check("wide draws"), "assertion")
        self.assert_violation(self.replay(self.binary, violation["script"]), "assertion")

    def test_messages_reorder(self):
        self.assert_violation(self.check("unordered links"), "assertion")

    def test_shrinking_leaves_only_the_faults_that_are_needed(self):
        violation = self.assert_violation(self.check("loses three of fifty"), "assertion")
        verbs = [statement.split("(")[0] for statement in self.statements(violation)]
        self.assertEqual((verbs.count("drop"), verbs.count("duplicate")), (3, 0))
        self.assert_violation(self.replay(self.binary, violation["script"]), "assertion", violation["line"])

    def test_messages_describe_themselves(self):
        trace = self.trace("descriptions")
        self.assertEqual(trace[0], {"format": 1, "seed": 1, "test": "descriptions"})
        self.assertEqual([line["message"] for line in trace if line.get("event") == "Arrived"],
                         ['Everything{"hi", [{1, 3}, {0, none}], [{the "sink", true}], 1.5ms, {...}, '
                          '{in its own words}}', "int{7}"])
        self.assertEqual([line["text"] for line in trace if "text" in line], [r'a "quoted"\nline \xff'])

    def test_an_observer_sees_each_event_and_the_run_goes_on_after_a_break(self):
        violation = self.assert_violation(self.check("observer"), "invariant")
        line = line_with(SOURCE, "auto dark")
        self.assertEqual(violation["output"].splitlines(),
                         ["0 at step 1, line 0: ", f"12 at step 1, line {line}: dark",
                          "5 at step 2, line 0: "])

    def test_a_trace_that_cannot_be_written_is_an_error(self):
        outcome = self.check("latency", "--trace", "/dev/full")
        self.assert_verdict(outcome, "error")
        self.assertIn("No space left", outcome.output)

    def test_a_binary_runs_by_itself(self):
        self.assertEqual(run(BUILD / "examples" / "paxos", cwd=self.folder).returncode, 0)
        done = run(BUILD / "examples" / "rumor", cwd=self.folder)
        self.assertEqual(done.returncode, 1)
        self.assertIn("fewer than three down", done.stderr)


class ExhaustiveTest(WorldCase):
    def test_counts(self):
        for workers in (1, 3):
            self.expect("six senders", "verified", 720, "--workers", workers)
        self.expect("forty pairs", "verified", 1)
        self.expect("choices", "verified", 24)
        self.assertEqual(self.expect("assumes", "verified", 5).test["blocked"], 19)
        self.expect("fifo links", "verified", 1, *EXHAUSTIVE)
        self.expect("stops", "verified", 1)

    def test_without_reduction_every_interleaving_counts(self):
        self.expect("stops", "verified", 924, "--reduction", "none")  # Two nodes take six steps each.

    def test_shards_add_up(self):
        shards = [self.check("six senders", "--shard", f"{index}/3") for index in (1, 2, 3)]
        self.assertEqual(sum(shard.test["executions"] for shard in shards), 720)

    def test_a_rule_sees_a_state_between_independent_steps(self):
        violation = self.assert_violation(self.check("two blinkers"), "invariant")
        self.assertEqual(sorted(self.statements(violation)[1:]), ['start("lamp1")', 'start("lamp4")'])
        self.assertTrue(violation["minimal"])

    def test_what_was_not_explored_is_stated(self):
        self.assertIn("now()", self.expect("reads the clock", "bounded", 1).output)
        self.assertIn("address", self.expect("sends an address", "bounded", 1).output)
        self.assertIn("random numbers", self.expect("uses rand", "bounded", 1).output)
        self.assertIn("observers", str(self.check("observer", *EXHAUSTIVE).report))

    def test_a_run_that_never_goes_quiet(self):
        for mode in ("timed", "exhaustive"):
            outcome = self.check("never quiet", "--simulate", mode)
            self.assert_verdict(outcome, "incomplete")
            self.assertRegex(" ".join(outcome.output.split()), "never goes quiet.*timer of heart.*stop time")
        self.assertRegex(outcome.output, r"Every run was checked for its first \d{4} steps")

    def test_a_limit_of_steps_holds_whatever_its_value(self):
        outcome = self.check("never quiet", *EXHAUSTIVE, "--max-steps", 7)
        self.assertIn("checked for its first 7 steps", outcome.output)
        self.assert_verdict(self.check("a long rally"), "incomplete")
        self.expect("a long rally", "verified", 1, "--max-steps", 1000000)

    def test_an_endless_run_does_not_hide_a_short_bug(self):
        outcome = self.check("a short bug beside an endless run", "--max-steps", 50)
        violation = self.assert_violation(outcome, "invariant")
        self.assertEqual((violation["switches"], violation["minimal"]), (6, True))

    def test_a_cluster_that_is_never_run_is_not_verified(self):
        outcome = self.check("never runs")
        self.assert_verdict(outcome, "bounded")
        self.assertIn("without calling run()", outcome.output)


class ScriptTest(WorldCase):
    def play(self, test, *statements):
        lines = [f'// heddle script 1; test: "{test}"'] + [f"sch.{statement};" for statement in statements]
        return self.replay(self.binary, self.write("by-hand.script", "\n".join(lines) + "\n"))

    def test_a_script_written_by_hand(self):
        opening = ['simulate("exhaustive")', 'start("sender")', 'start("inbox")']
        self.assert_verdict(self.play("unordered links", *opening), "bounded")
        overtake = 'deliver("sender", "inbox", "Number", nth(2))'
        self.assert_violation(self.play("unordered links", *opening, overtake), "assertion")

    def test_a_script_that_does_not_fit_is_refused_at_its_line(self):
        exhaustive, timed = 'simulate("exhaustive")', 'simulate("timed", seed(1))'
        for test, statements in [
                ("fifo links", ["switchContextTo(root)"]),
                ("fifo links", [exhaustive, 'start("nobody")']),
                ("fifo links", [exhaustive, 'start("inbox")', 'crash("inbox")']),
                ("fifo links", [exhaustive, 'start("sender")', 'drop("sender", "inbox", "Number")']),
                ("fifo links", [exhaustive, 'start("sender")', 'start("inbox")',
                                'deliver("sender", "inbox", "Number", nth(2))']),
                ("choices", [exhaustive, 'start("gambler")', *["choose(0)"] * 3, "choose(2)"]),
                ("latency", [timed, 'start("sender")']),
                ("latency", [timed, 'start("inbox")', 'start("sender")',
                             'delay("sender", "inbox", "Number", us(9999))'])]:
            with self.subTest(statements=statements):
                outcome = self.play(test, *statements)
                self.assert_verdict(outcome, "error")
                self.assertIn(f"line {len(statements) + 1}:", outcome.output)
