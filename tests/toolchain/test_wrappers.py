"""heddle-cc and heddle-c++ keep a test instrumented, whatever options and attributes it comes with."""

import pathlib

from heddle_test import BIN, HeddleTestCase, run
from two_threads import COMPILERS, LOST_UPDATE, SAFE_UPDATE, in_two_threads

PROGRAMS = pathlib.Path(__file__).parent / "programs"


class Instrumentation(HeddleTestCase):
    def assert_found(self, kind, text, *flags, name="program.c"):
        for compiler, env in COMPILERS.items():
            with self.subTest(compiler=compiler, flags=flags):
                binary = self.compile_text(text, *flags, name=name, env=env)
                self.assert_violation(self.explore(binary), kind)

    def test_no_option_removes_the_hooks_or_the_assertions(self):
        for flags in (["-O0"], ["-O2", "-flto"], ["-save-temps"], ["-DNDEBUG", "-Wp,-DNDEBUG"], ["-g0"],
                      ["-fno-sanitize=all"], ["-no-pie", "-fno-pie"], ["-gsplit-dwarf"],
                      ["-fsanitize=thread"],
                      ["-ffunction-sections", "-Wl,--gc-sections,--as-needed"], ["-s"]):
            self.assert_found("assertion", in_two_threads(LOST_UPDATE), *flags)

    def test_the_headers_give_no_warning(self):
        headers = ["DeterministicConcurrency", "heddle/linearizability.hpp", "heddle/sim.hpp"]
        source = self.write("all.cpp", "".join(f"#include <{header}>\n" for header in headers))
        for env in COMPILERS.values():
            run(BIN / "heddle-c++", "-std=c++20", "-fsyntax-only", "-Wall", "-Wextra", "-Wpedantic",
                "-Wshadow", "-Wconversion", "-Werror", source, env=env, check=True)

    def test_no_attribute_removes_the_hooks(self):
        for attribute in ('no_sanitize("thread")', "no_sanitize_thread", '__no_sanitize__("thread")'):
            function = f"__attribute__((noinline, {attribute})) static void add(void) {{ {LOST_UPDATE} }}"
            self.assert_found("assertion", in_two_threads("add();", function))

    def test_a_race_through_a_short_copy_is_seen(self):
        declarations = "char text[8], other[8];"
        for call in ("memcpy(text, other, 8);", "__builtin_memcpy(text, other, 6);", "memset(text, 1, 4);",
                     '__builtin_strcpy(text, "abc");', '__builtin_sprintf(text, "abc");',
                     "__builtin___memcpy_chk(text, other, 6, 8);"):
            program = in_two_threads(call, declarations, "1")
            self.assert_found("data-race", program, "-O2", "-D_FORTIFY_SOURCE=2")

    def test_a_race_through_the_operand_of_a_call_is_seen(self):
        declarations = """
            struct pair { long a, b; } shared;
            __attribute__((noinline)) struct pair make(void) { return (struct pair){1, 2}; }
            __attribute__((noinline)) void use(struct pair pair) { assert(pair.a >= 0); }
            """
        for statement in ("shared = make();", f"if ({SAFE_UPDATE[:-1]}) use(shared); else shared.a = 1;"):
            self.assert_found("data-race", in_two_threads(statement, declarations, "1"))

    def test_a_race_on_a_member_of_a_local_is_seen(self):
        program = """
            #include <pthread.h>
            struct pair { int a, b; } *published;
            static void* work(void* unused) {
              struct pair* pair = __atomic_load_n(&published, __ATOMIC_ACQUIRE);
              if (pair) pair->b = 1;
              return unused;
            }
            int main(void) {
              pthread_t thread;
              struct pair local = {0, 0};
              pthread_create(&thread, 0, work, 0);
              __atomic_store_n(&published, &local, __ATOMIC_RELEASE);
              int seen = local.b;
              pthread_join(thread, 0);
              return seen > 1;
            }
            """
        for level in ("-O0", "-O2"):
            self.assert_found("data-race", program, level)

    def test_a_race_on_a_string_is_seen_before_cxx20(self):
        program = in_two_threads('text.append("ab");', "#include <string>\nstd::string text;", "1")
        self.assert_found("data-race", program, "-std=c++17", name="program.cpp")

    def test_only_a_weak_exchange_fails_spuriously(self):
        program = """
            #include <atomic>
            #include <cassert>
            #include <pthread.h>
            std::atomic<int> value;
            void* work(void*) {
              int expected = 0;
              assert(value.EXCHANGE(expected, 1));
              return nullptr;
            }
            int main() {
              pthread_t thread;
              pthread_create(&thread, nullptr, work, nullptr);
              pthread_join(thread, nullptr);
            }
            """
        self.assert_found("assertion", program, "-DEXCHANGE=compare_exchange_weak", name="program.cpp")
        strong = self.compile_text(program, "-DEXCHANGE=compare_exchange_strong", env=COMPILERS["clang"])
        self.assert_verdict(self.explore(strong), "verified")

    def test_a_weak_exchange_in_c_fails_spuriously(self):
        statement = "int expected = 0; assert(atomic_compare_exchange_weak(&value, &expected, 0));"
        declarations = "#include <stdatomic.h>\natomic_int value;"
        self.assert_found("assertion", in_two_threads(statement, declarations, "1"))

    def test_a_spurious_failure_leaves_the_expected_value_alone(self):
        for level, name in (("-O0", "spurious.c"), ("-O2", "spurious.c"), ("-O0", "spurious.cpp"),
                            ("-O2", "spurious.cpp")):
            with self.subTest(level=level, name=name):
                binary = self.compile(PROGRAMS / name, level, env=COMPILERS["clang"])
                outcome = self.explore(binary)
                self.assert_verdict(outcome, "verified")
                self.assertGreater(outcome.test["executions"], 4)

    def test_a_future_made_ready_at_thread_exit(self):
        source = PROGRAMS / "ready_at_exit.cpp"
        self.assert_verdict(self.explore(self.compile(source, "-O0")), "verified")

    def test_strict_warnings_find_nothing_in_what_the_wrapper_adds(self):
        for compiler, env in COMPILERS.items():
            with self.subTest(compiler=compiler):
                source = self.write("program.c", in_two_threads(SAFE_UPDATE))
                strict = ["-Wall", "-Wextra", "-Wpedantic", "-Wundef", "-Werror"]
                run(BIN / "heddle-cc", *strict, "-c", source, cwd=self.folder, env=env, check=True)
                run(BIN / "heddle-cc", *strict, "program.o", cwd=self.folder, env=env, check=True)
                self.assert_verdict(self.explore(self.folder / "a.out"), "verified")


class SharedLibrary(HeddleTestCase):
    def explore_with_library(self, update, env):
        library = self.write("count.c", f"static int counter; void add(void) {{ {update} }}"
                                        "int total(void) { return counter; }")
        self.compile(library, "-shared", "-fPIC", name="libcount.so", env=env)
        program = in_two_threads("add();", "void add(void); int total(void);", "total() == 2")
        flags = ["-L.", "-lcount", "-Wl,-rpath,$ORIGIN"]
        return self.explore(self.compile_text(program, *flags, name="program.c", env=env),
                            "--reduction", "optimal")

    def test_its_code_is_checked_and_its_globals_are_reset(self):
        for compiler, env in COMPILERS.items():
            with self.subTest(compiler=compiler):
                self.assert_violation(self.explore_with_library(LOST_UPDATE, env), "assertion")
                race = self.assert_violation(self.explore_with_library("++counter;", env), "data-race")
                self.assertTrue(race["file"].endswith("count.c"), race)
                correct = self.explore_with_library(SAFE_UPDATE, env)
                self.assert_verdict(correct, "verified")
                self.assertEqual(correct.test["executions"], 2)


class Refusals(HeddleTestCase):
    def assert_refused(self, words, *flags, env=None):
        source = self.write("empty.c", "int main(void) {}")
        done = run(BIN / "heddle-cc", source, *flags, cwd=self.folder, env=env)
        self.assertEqual(done.returncode, 2)
        self.assertIn(words, done.stderr)
        self.assertFalse((self.folder / "a.out").exists())

    def test_options_that_would_bypass_the_runtime(self):
        self.assert_refused("-static is not supported", "-static")
        self.assert_refused("-stdlib=libc++ is not supported", "-stdlib=libc++", env=COMPILERS["clang"])
        self.assert_refused("-fsanitize=address cannot be combined", "-fsanitize=address")

    def test_a_compiler_that_cannot_be_used(self):
        self.assert_refused("cannot find the compiler 'no-such-cc'", env={"HEDDLE_CC": "no-such-cc"})
        self.assert_refused("must name the real compiler", env={"HEDDLE_CC": str(BIN / "heddle-cc")})
        self.assert_refused("neither gcc nor clang", env={"HEDDLE_CC": "cmake"})
