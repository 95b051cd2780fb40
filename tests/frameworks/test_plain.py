"""heddle::explore with no framework, beside a hand-written schedule."""

import framework_case


class WithScheduler(framework_case.FrameworkCase):
    source = "with_scheduler.cpp"
    flags = ("-O0",)

    def test_both_work_in_one_program(self):
        self.assertEqual(self.run_cases(passes=True), "verified violation 1\n")
        self.assert_replays("*.main_2.*", "second call")
