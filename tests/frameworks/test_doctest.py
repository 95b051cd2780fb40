"""heddle::explore inside doctest."""

import framework_case


class Doctest(framework_case.FrameworkCase):
    source = "doctest_cases.cpp"
    flags = framework_case.flags_for("DOCTEST", "-O0")

    def test_failed_checks_fail_their_case_and_replay(self):
        self.assertRegex(self.run_cases("--test-suite=fails", passes=False), r"test cases: +2 \|.* 2 failed")
        check = self.assert_replays("*.fails.check*", "check")
        self.assertEqual(check["message"], "CHECK(countCarelessly() == 2) with 1 == 2")
        self.assertEqual(check["notes"][0]["text"], "after 2 threads")
        self.assert_replays("*.fails.second*", "second call")

    def test_other_cases_pass_whatever_the_reporter_collects(self):
        output = self.run_cases("--test-suite-exclude=fails", "--success", passes=True)
        self.assertRegex(output, r"test cases: +3 \| +3 passed")
