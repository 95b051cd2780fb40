"""heddle::explore with no framework that Heddle knows."""

import framework_case


class WithScheduler(framework_case.FrameworkCase):
    source = "with_scheduler.cpp"
    flags = ("-O0",)

    def test_both_work_in_one_program(self):
        self.assertEqual(self.run_cases(passes=True), "verified violation 1\n")
        self.assert_replays("*.main_2.*", "second call")


class InheritedObjects(framework_case.FrameworkCase):
    source = "inherited_objects.cpp"
    flags = ("-O0",)

    def test_c11_conditions_wake_and_early_keys_keep_their_destructors(self):
        self.assertEqual(self.run_cases(passes=True).split(),
                         ["verified", "verified", "data-race", "data-race", "verified"])


class UnknownRelease(framework_case.FrameworkCase):
    source = "unknown_release.cpp"
    flags = ("-O0",)

    def test_a_framework_whose_failed_check_is_not_caught_is_refused(self):
        output = self.run_cases(passes=True)
        self.assertEqual(output.splitlines()[0], "error")
        self.assertIn("a failed check of GoogleTest would go unnoticed", output)
        self.assertNotIn("a failure", output)
