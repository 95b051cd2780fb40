"""heddle::explore inside GoogleTest."""

import framework_case
from heddle_test import run


class GoogleTest(framework_case.FrameworkCase):
    source = "googletest_cases.cpp"
    flags = ("ordinary_tests.cpp", *framework_case.flags_for("GOOGLETEST", "-O0", "-lgtest_main", "-lgtest"))

    def test_failed_checks_fail_their_case_and_replay(self):
        output = self.run_cases("--gtest_filter=Fails.*", passes=False)
        self.assertIn(" 2 FAILED TESTS", output)
        expect = self.assert_replays("*.Fails.Expect*", "Expect")
        self.assertIn("an update is lost", expect["message"])
        self.assertEqual(expect["notes"][0]["text"], "after two threads")
        self.assert_replays("*.Fails.Assert*", "Assert")
        self.assertEqual(self.run_printed_command(output).returncode, 1)

    def test_results_of_calls_and_ordinary_tests_between_them(self):
        output = self.run_cases("--gtest_filter=-Fails.*", "--gtest_shuffle", "--gtest_random_seed=1",
                                passes=True)
        self.assertIn("[  PASSED  ] 17 tests.", output)

    def test_a_script_for_a_call_that_is_gone_is_an_error(self):
        script = self.write("gone.script", """
            // heddle script 1; test: Fails.Gone#1; argument: "--gtest_filter=Fails.Gone"
            sch.switchContextTo(root);
            """)
        outcome = self.replay(self.binary, script)
        self.assert_verdict(outcome, "error")
        self.assertIn("Fails.Gone#1", outcome.test["error"])

    def test_explorer_still_checks_heddle_tests_each_with_its_own_goals(self):
        outcome = self.explore(self.binary)
        verdicts = [test["verdict"] for test in outcome.report["tests"]]
        self.assertEqual(verdicts, ["violation", "violation", "verified"])
        self.assertEqual(outcome.kinds, ["assertion", "unreached"])

    def test_a_stripped_program_is_refused(self):
        run("strip", self.binary, "-o", self.folder / "stripped", check=True)
        done = run(self.folder / "stripped", "--gtest_filter=Explore.PassingChecksDoNotRace", cwd=self.folder)
        self.assertEqual(done.returncode, 1)
        self.assertIn("the program is stripped", done.stdout)
