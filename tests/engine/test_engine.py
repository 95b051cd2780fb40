"""Programs that combine features, each with a known answer, under every kind of search."""

import pathlib

from heddle_test import HeddleTestCase

EXHAUSTIVE = [("--reduction", "auto"),
              ("--reduction", "optimal", "--model", "sc", "--thread-order", "newest")]
BOUNDED = [("--preemptions", "2"), ("--strategy", "mixed", "--iterations", "200")]


class KnownAnswers(HeddleTestCase):
    def check(self, program, searches):
        """A test's name begins with `verified` or with the kind of its violation."""
        binary = self.compile(pathlib.Path(__file__).with_name(program))
        for options in searches:
            tests = self.explore(binary, "--workers", "1", *options).report["tests"]
            self.assertGreater(len(tests), 1)
            passed = "bounded" if {"--preemptions", "--strategy"} & set(options) else "verified"
            for test in tests:
                with self.subTest(test["name"], options=options):
                    verdict = test["verdict"]
                    found = test["violations"][0]["kind"] if verdict == "violation" else verdict
                    self.assertEqual(found, test["name"].split(":")[0].replace("verified", passed))

    def test_failed_iterations(self):
        self.check("failed_iterations.cpp", EXHAUSTIVE)

    def test_standstills(self):
        self.check("standstills.cpp", EXHAUSTIVE + BOUNDED)

    def test_background_threads(self):
        self.check("background_threads.cpp", [("--time-limit", "200")])

    def test_an_endless_loop_is_blamed_and_so_is_the_wait_that_it_hides(self):
        binary = self.compile_text("""
            #include <atomic>
            #include <semaphore.h>
            #include <thread>
            std::atomic<bool> stop;
            std::atomic<long> ticks;
            sem_t never;
            int main() {
              sem_init(&never, 0, 0);
              const std::jthread ticker([] {
                while (!stop)
                  for (int count = 0; count < 7; ++count) ++ticks;
              });
              sem_wait(&never);
            }
        """, "-O0")
        outcome = self.explore(binary, "--max-steps", "20000")
        self.assert_verdict(outcome, "incomplete")
        self.assertRegex(outcome.stdout, r"at program.cpp:10\. .* root waits for ever at program.cpp:13")

    def test_a_large_search_names_what_branches(self):
        binary = self.compile_text("""
            #include <atomic>
            #include <sys/eventfd.h>
            #include <sys/mman.h>
            #include <thread>
            std::atomic<int> slots[2];
            long hidden = (long)mmap(0, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) ^ 5;
            int event = eventfd(0, 0);
            void work(char kind, int amount) {
              for (int round = 0; round < 30; ++round) {
                if (kind == 'e') eventfd_write(event, amount);
                if (kind == 's') slots[round % 2] += amount;
                if (kind == 'm') __atomic_add_fetch((int*)(hidden ^ 5), amount, __ATOMIC_SEQ_CST);
              }
            }
            int main(int, char** argv) { std::jthread one(work, *argv[1], 1), other(work, *argv[1], 2); }
        """)
        for kind, name in (("e", "the eventfd from program.cpp:7"), ("s", "`slots[*]`"),
                           ("m", "an atomic in `work`")):
            outcome = self.explore(binary, "--workers=1", "--reduction=optimal", "--time-limit=0.4",
                                   "--", kind)
            if "What branches most" in outcome.stdout:  # A busy machine may not get that far.
                self.assertIn(f"orders of {name} at", outcome.stdout)
                self.assertNotIn("--model sc", outcome.stdout)

    def test_endings(self):
        self.check("endings.cpp", EXHAUSTIVE + [("--reduction", "none")])

    def test_a_shallow_bug_in_a_large_test_is_found_by_samples(self):
        binary = self.compile(pathlib.Path(__file__).with_name("shallow_bugs.cpp"))
        for strategy in ("pos", "delays", "mixed"):
            with self.subTest(strategy):
                outcome = self.explore(binary, "--strategy", strategy, "--iterations", "100000",
                                       "--workers", "1", "--minimise-seconds", "0")
                self.assert_violation(outcome, "assertion")
        self.assert_violation(self.explore(binary, "--workers", "1", "--minimise-seconds", "0"), "assertion")

    def test_waiting_is_no_preemption(self):
        self.check("waits.cpp", [("--preemptions", "0")])

    def test_a_poller_that_ends_up_blocked_is_in_a_deadlock(self):
        binary = self.compile_text("""
            #include <mutex>
            #include <thread>
            int main() {
              std::mutex mutex;
              bool ready = false;
              std::thread poller([&] {
                while (std::lock_guard(mutex), !ready) std::this_thread::yield();
              });
              for (int round = 0; round < 5; ++round) std::this_thread::yield();
              mutex.lock();
              poller.join();
            }
        """)
        script = self.write("poll.script", """
            // heddle script 1; test: main; model: sc
            sch.switchContextTo(root, steps(2));
            sch.switchContextTo(0);
        """)
        self.assert_violation(self.replay(binary, script), "deadlock")

    def test_a_long_idle_loop_is_followed_to_its_end(self):
        binary = self.compile_text("""
            #include <atomic>
            #include <thread>
            int main() {
              const std::atomic<bool> ready = false;
              std::thread([] {}).join();
              for (int tries = 0; tries < 120'000 && !ready;) ++tries;
            }
        """)
        for options in (("--preemptions", "2"), ("--strategy", "random", "--iterations", "1")):
            with self.subTest(options=options):
                outcome = self.explore(binary, *options)
                self.assert_verdict(outcome, "bounded")
                self.assertEqual(outcome.test["executions"], 1)

    def test_a_bound_on_writes_hides_no_race(self):
        binary = self.compile_text("""
            #include <thread>
            int gate, cell;
            int main() {
              __atomic_store_n(&cell, 2, __ATOMIC_SEQ_CST);
              const std::jthread opener([] { __atomic_store_n(&gate, 1, __ATOMIC_SEQ_CST); });
              const std::jthread waiter([] {
                while (__atomic_load_n(&gate, __ATOMIC_SEQ_CST) == 0)
                  __atomic_load_n(&cell, __ATOMIC_SEQ_CST);
              });
              const std::jthread writer([] { cell = 1; });
            }
        """)
        self.assert_violation(self.explore(binary, "--fact", "writes:at-most:1@cell+0"), "data-race")
