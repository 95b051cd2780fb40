"""`--reduction auto` runs fewer executions with the verdicts of `optimal`, and waiting costs none."""

import pathlib

from heddle_test import ROOT
from switches import SwitchTestCase

PROGRAMS = ROOT / "tests" / "acceptance"


class Reduction(SwitchTestCase):
    def test_shortcuts_keep_verdicts(self):
        binary = self.compile(pathlib.Path(__file__).with_name("shortcuts.cpp"))
        auto, optimal = (
            {test["name"]: test for test in self.explore(binary, "--reduction", name).report["tests"]}
            for name in ("auto", "optimal"))
        saved = {"twins": 1, "declared twins": 1, "unordered stores": 4, "loads after the stores agree": 24,
                 "equal stores": 2}
        others = ("waiting for unordered stores", "twins that sleep", "twins that load")
        self.assertEqual(len(auto), 22)
        self.assertEqual([search["twins that load"]["executions"] for search in (auto, optimal)], [5, 16])
        self.assertEqual(optimal["twins that sleep"]["executions"],
                         24 * auto["twins that sleep"]["executions"])
        for name, test in auto.items():
            with self.subTest(name):
                verdict = "verified" if name in saved or name in others else "violation"
                self.assertEqual((test["verdict"], optimal[name]["verdict"]), (verdict, verdict))
                if name in saved:
                    self.assertEqual((test["executions"], optimal[name]["executions"]), (saved[name], 24))

    def test_known_endings_keep_verdicts_and_counts(self):
        executions = self.with_and_without("endings.cpp", "known-endings", "--reduction", "optimal")
        self.assertEqual(len(executions), 10)
        logged = executions["verified: a log of all executions"]
        self.assertGreaterEqual((self.folder / "log").stat().st_size, sum(logged))
        for name, (pruned, whole) in executions.items():
            if name.startswith("verified"):
                self.assertEqual(pruned, whole, name)

    def test_equal_stores_keep_verdicts(self):
        executions = self.with_and_without("marks.cpp", "equal-stores", "--disable", "reads-from")
        self.assertEqual(len(executions), 9)
        pruned, whole = executions["verified: the cell depends on the schedule"]
        self.assertEqual((pruned, whole), (2, 8))

    def test_blind_failures_keep_verdicts(self):
        executions = self.with_and_without("failures.cpp", "blind-failures")
        self.assertEqual(len(executions), 9)
        self.assertEqual(executions["verified: it never finds its value"], [1, 4])
        self.assertEqual(executions["verified: it reads a clock"], [4, 4])

    def test_switches_add_up(self):
        switches = "--disable", "blind-failures", "--disable", "stutter-cache"
        outcome = self.explore(self.compile(PROGRAMS / "loops/mcs_lock.c", "-DN=2"), *switches)
        self.assertEqual(outcome.test["disabled"], "stutter-cache,blind-failures")

    def test_a_replay_keeps_the_switches_of_its_script(self):
        binary = self.compile(pathlib.Path(__file__).with_name("striped.c"))
        script = self.explore(binary, "--disable", "stutter-cache").violations[0]["script"]
        outcome = self.replay(binary, script, "--disable", "blind-failures")
        self.assertEqual(outcome.test["disabled"], "stutter-cache,blind-failures")

    def test_a_result_is_not_dead_if_a_nested_function_jumps_to_its_use(self):
        binary = self.compile_text("""
            #include <assert.h>
            #include <pthread.h>
            #include <stdatomic.h>
            atomic_int counter;
            void* add(void* unused) { return counter++, unused; }
            void* addAndLook(void* unused) {
              __label__ look;
              __attribute__((noinline)) void leave(void) { goto look; }
              const int found = counter++;
              return leave(), unused;
            look:
              return assert(found == 0), unused;
            }
            int main(void) {
              pthread_t threads[2];
              pthread_create(&threads[0], 0, addAndLook, 0);
              pthread_create(&threads[1], 0, add, 0);
              for (int each = 0; each < 2; ++each) pthread_join(threads[each], 0);
            }
            """, name="nested.c", env={"HEDDLE_CC": "gcc"})
        self.assert_violation(self.explore(binary), "assertion")

    def test_a_queue_lock_needs_two_ways_for_each_hand_over(self):
        self.assertEqual(self.counts("loops/mcs_lock.c", 5), (120 * 2**4, 0))

    def test_absent_files_keep_verdicts_and_counts(self):
        executions = self.with_and_without("absences.cpp", "absent-files", "--reduction", "optimal",
                                           "--workers", 1, leftovers="*.made")
        self.assertEqual(len(executions), 6)
        for name, (pruned, whole) in executions.items():
            self.assertEqual(pruned, whole, name)

    def test_unordered_additions_keep_verdicts(self):
        ordered_locks = "--disable", "commuting-sections"
        executions = self.with_and_without("counters.cpp", "unordered-additions", *ordered_locks)
        self.assertEqual(len(executions), 12)
        self.assertEqual(executions["verified: two additions each"], [1, 90])
        self.assertEqual(executions["verified: identical threads that lock and count"], [1, 6])

    def test_a_thread_local_address_tells_twins_apart(self):
        outcome = self.explore(self.compile(pathlib.Path(__file__).with_name("striped.c")))
        self.assertEqual(outcome.kinds, ["assertion"], outcome.output)

    def counts(self, program, size, *options):
        outcome = self.explore(self.compile(PROGRAMS / program, f"-DN={size}"), *options)
        self.assert_verdict(outcome, "verified")
        return outcome.test["executions"], outcome.test["blocked"]

    def test_eight_writers_need_nine_executions(self):
        self.assertEqual(self.counts("counts/n_writers_one_reader.c", 8)[0], 9)

    def test_eight_threads_on_a_mutex_need_one(self):
        self.assertEqual(self.counts("counts/mutex_counter.c", 8), (1, 0))

    def test_readers_of_a_seqlock_do_not_multiply_each_others_retries(self):
        executions, blocked = self.counts("loops/seqlock.c", 5, "--reduction", "optimal")
        self.assertEqual(executions, 3**5)
        self.assertLess(blocked, 20 * executions)

    def test_a_wrong_bound_on_writes_loses_nothing(self):
        options = ("--reduction", "optimal", "--fact", "writes:at-most:1@sequence+0")
        self.assertEqual(self.counts("loops/seqlock.c", 2, *options),
                         self.counts("loops/seqlock.c", 2, "--reduction", "optimal", "--fact", "writes:any"))

    def test_bounds_on_writes_keep_verdicts_and_counts(self):
        for guess in ((), ("--fact", "writes:distinct:top+0", "--fact", "writes:at-most:1:second+0")):
            executions = self.with_and_without("retries.cpp", "write-bounds", "--workers", "1", *guess)
            self.assertEqual(len(executions), 13)
            for name, (bounded, unbounded) in executions.items():
                if name.startswith("verified"):
                    self.assertEqual(bounded, unbounded, (name, guess))

    def test_an_exchange_whose_value_has_gone_for_good_is_given_up(self):
        executions, blocked = self.counts("loops/ms_queue.c", 5, "--reduction", "optimal")
        unbounded = self.counts("loops/ms_queue.c", 5, "--reduction", "optimal", "--disable", "write-bounds")
        self.assertEqual(executions, unbounded[0])
        self.assertLess(blocked, 0.75 * unbounded[1])

    def test_grouped_threads_keep_counts(self):
        for program, size, traces in (("indexer.c", 13, 64), ("filesystem.c", 18, 32)):
            binary = self.compile(PROGRAMS / "counts" / program, f"-DN={size}")
            for switch in ((), ("--disable", "thread-groups")):
                options = binary, "--reduction", "optimal", *switch
                self.assertEqual(self.explore(*options).test["executions"], traces)
                facts = bytes.fromhex(self.explore(*options, "--shard", "1/2").report["shard"])
                self.assertEqual(b"groups:" in facts, not switch)

    def test_locks_and_await_loops_block_nothing(self):
        for program in ("counts/mutex_counter.c", "loops/ticket_lock.c"):
            self.assertEqual(self.counts(program, 5, "--reduction", "optimal"), (120, 0))

    def test_spin_locks_block_nothing(self):
        binary = self.compile(pathlib.Path(__file__).with_name("spin_locks.cpp"))
        tests = self.explore(binary, "--reduction", "optimal").report["tests"]
        self.assertEqual([(test["verdict"], test["executions"], test["blocked"]) for test in tests],
                         [("verified", 24, 0)] * 3 + [("verified", 24 * 24, 0)])
        self.assertEqual(self.counts("loops/ttas_lock.c", 4, "--reduction", "optimal"), (24 * 24, 0))
