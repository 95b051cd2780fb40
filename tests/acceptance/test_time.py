"""What a report says about time, and what the verdicts of time/expected.tsv do not show."""

import pathlib

from heddle_test import HeddleTestCase

FOLDER = pathlib.Path(__file__).parent / "time"


class Time(HeddleTestCase):
    def test_readings(self):
        binary = self.compile(FOLDER / "readings.cpp")

        stalled = self.explore(binary, "--test", "branch_after_a_second")
        self.assertIn("stall for 1s before it reads the clock; --patience 1s or --stalls 0", stalled.stdout)
        script = self.assert_violation(stalled, "data-race")["script"]
        self.assertRegex((self.folder / script).read_text(), r"sch\.stall\(step\(\d+\), seconds\(1\)\);")
        for option in ["--stalls", 0], ["--patience", "1s"]:
            unfit = self.replay(binary, script, *option)
            self.assert_verdict(unfit, "error")
            self.assertIn(option[0], unfit.output)

        self.assertNotIn("--stalls", self.explore(binary, "--test", "read_before_lock").stdout)
        caveats = self.explore(binary, "--test", "only_printed").test["caveats"]
        self.assertIn("--disable unused-time", " ".join(caveats))

        # Without its leaps the loop has the same verdicts, and takes more steps to reach them.
        for test, verdict in ("poll_with_guard", "violation"), ("busy_for_a_while", "verified"):
            self.assert_verdict(self.explore(binary, "--test", test, "--disable", "idle-time"), verdict)
        spin = ["--test", "guard_that_must_fail", "--stalls", 0, "--max-steps", 200]
        self.assert_violation(self.explore(binary, *spin), "assertion")
        self.assert_verdict(self.explore(binary, *spin, "--disable", "idle-time"), "incomplete")

    def test_waits_without_clockwait(self):
        """A libstdc++ built for an older glibc converts every deadline to the system clock."""
        older = self.write("older.h", """
            #include <bits/c++config.h>
            #undef _GLIBCXX_USE_PTHREAD_COND_CLOCKWAIT
            #undef _GLIBCXX_USE_PTHREAD_MUTEX_CLOCKLOCK
            #undef _GLIBCXX_USE_PTHREAD_RWLOCK_CLOCKLOCK
            """)
        binary = self.compile(FOLDER / "waits.cpp", "-include", older)
        clocks = self.explore(binary, "--test", "*_clock")
        self.assertEqual(clocks.kinds, ["assertion"] * 4, clocks.output)
        self.assertIn("to time out; if no thread is held up that long, use --patience", clocks.stdout)
        patient = [binary, "--patience", "500ms", "--test"]
        for test in "*_clock", "*_period", "lock_guard", "no_deadline":
            self.assert_verdict(self.explore(*patient, test), "verified")
        slept = self.explore(binary, "--test", "deadline_mostly_slept", "--patience", "1s")
        self.assert_violation(slept, "assertion")
        summed = self.explore(binary, "--test", "short_sleeps_add_up", "--patience", "1s")
        self.assert_verdict(summed, "bounded")
