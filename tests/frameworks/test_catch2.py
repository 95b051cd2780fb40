"""heddle::explore inside Catch2."""

import xml.etree.ElementTree

import framework_case


class Catch2(framework_case.FrameworkCase):
    source = "catch_cases.cpp"
    flags = framework_case.flags_for("CATCH2", "-O0", "-lCatch2WithMain")

    def test_failed_checks_fail_their_case_and_replay(self):
        self.assertRegex(self.run_cases("[fails]", passes=False), r"test cases: +3 \|.* 3 failed")
        check = self.assert_replays("*.check*", "check")
        self.assertEqual(check["message"], "CHECK(countCarelessly() == 2) with 1 == 2")
        self.assertEqual(check["notes"][0]["text"], "after 2 threads")
        self.assert_replays("*.require*", "require")
        self.assertIn("with 1 > 1", self.assert_replays("*.second_call_4.*", "second call")["message"])

    def test_other_cases_pass_whatever_the_reporter_collects(self):
        output = self.run_cases("~[fails]~[.]", "-s", "-r", "xml", passes=True)
        report = xml.etree.ElementTree.fromstring(output)
        self.assertEqual([result.get("success") for result in report.iter("OverallResult")], ["true"] * 3)

    def test_the_framework_handles_a_crash_outside(self):
        self.assertIn("SIGABRT", self.run_cases("crash", passes=False))
