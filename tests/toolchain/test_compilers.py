"""A verdict is the source's, whatever the compiler, level and library, or else it says what is amiss."""

import os
import pathlib

from heddle_test import BIN, BUILD, HeddleTestCase, run
from two_threads import COMPILERS, LOST_UPDATE, SAFE_UPDATE, in_two_threads

PROGRAMS = pathlib.Path(__file__).parent / "programs"
# matrix.py names one compiler.
CHOSEN = ([{name: os.environ[name] for name in ("HEDDLE_CC", "HEDDLE_CXX")}]
          if {"HEDDLE_CC", "HEDDLE_CXX"} <= os.environ.keys() else COMPILERS.values())


class NamedAnswers(HeddleTestCase):
    def check(self, sources, *flags, env=None):
        """Each test's name begins with its right verdict, or kind of violation."""
        binary = self.compile(*(PROGRAMS / name for name in sources), *flags, env=env)
        outcome = self.explore(binary, "--workers", 1, "--minimise-seconds", 0)
        self.assertGreater(len(outcome.report["tests"]), 10, outcome.output)
        for test in outcome.report["tests"]:
            with self.subTest(test["name"], flags=flags, env=env):
                answer = test["violations"][0]["kind"] if test["violations"] else test["verdict"]
                self.assertEqual(answer, test["name"].split(":")[0], test.get("error"))

    def test_the_optimiser_adds_and_drops_no_access(self):
        for env in CHOSEN:
            for level in ("-O0", "-O2"):
                self.check(["accesses.cpp", "scopes.cpp"], level, env=env)

    def test_the_ends_of_scopes_change_no_value_and_add_no_warning(self):
        program = """
            #include <assert.h>
            struct Limits { long values[6]; };
            static long at(const struct Limits* limits, int index) { return limits->values[index]; }
            static inline long first(const struct Limits limits) { return at(&limits, 0); }
            __attribute__((noinline)) long again(struct Limits limits) { return limits.values[0]; }
            __attribute__((noinline)) void fill(int* array) { *array = 1; }
            static int one(int length) { int array[length]; fill(array); return array[0]; }
            int main(int count, char** words) {
              struct Limits limits = {{count, **words}};
              const long sum = first(limits);
              assert(sum + again(limits) == 2 * one(4));
            }
        """
        for env in CHOSEN:
            binary = self.compile_text(program, "-O2", "-Wall", "-Werror", name="program.c", env=env)
            self.assert_verdict(self.explore(binary), "verified")

    def test_the_librarys_waits(self):
        self.check(["library_waits.cpp"], "-O0")


class EarlyHeaders(HeddleTestCase):
    """The prelude must come first, or NDEBUG would remove the assertion."""

    def setUp(self):
        super().setUp()
        self.header = self.write("common.h", "#include <assert.h>\n#include <stdatomic.h>\n"
                                             "static inline void check(int holds) { assert(holds); }\n")
        self.program = in_two_threads("int old = 0; check(atomic_compare_exchange_weak(&value, &old, 0));",
                                      "atomic_int value;", "1")

    def assert_found(self, env, *flags):
        binary = self.compile_text(self.program, "-DNDEBUG", "-Werror", *flags, name="program.c", env=env)
        self.assert_violation(self.explore(binary), "assertion")

    def precompile(self, compiler, output, env=None):
        run(compiler, "-O1", "-DNDEBUG", "-x", "c-header", self.header, "-o", self.folder / output, env=env,
            check=True)

    def test_forced_and_then_precompiled(self):
        for env in CHOSEN:
            with self.subTest(env=env):
                self.assert_found(env, "-include", self.header)
                self.precompile(BIN / "heddle-cc", "common.h.gch", env)
                self.assert_found(env, "-include", self.header)
                if "clang" in env["HEDDLE_CC"]:
                    self.assert_found(env, "-include-pch", "common.h.gch")
                (self.folder / "common.h.gch").unlink()

    def test_precompiled_without_heddle(self):
        for env in CHOSEN:
            with self.subTest(env=env):
                self.precompile(env["HEDDLE_CC"], "common.h.gch")
                self.assert_found(env, "-include", self.header)
                (self.folder / "common.h.gch").unlink()


class Notices(HeddleTestCase):
    def test_a_removed_ndebug_is_a_caveat(self):
        for flags, count in (["-DNDEBUG"], 1), ([], 0):
            outcome = self.explore(self.compile_text(in_two_threads(SAFE_UPDATE), *flags, name="program.c"))
            self.assert_verdict(outcome, "verified")
            self.assertEqual(sum("HEDDLE_KEEP_NDEBUG" in text for text in outcome.test["caveats"]), count)

    def test_the_build_that_ships_can_be_checked(self):
        # The assertion has a side effect, without which the lock is never released.
        program = in_two_threads("pthread_mutex_lock(&mutex); assert(pthread_mutex_unlock(&mutex) == 0);",
                                 "pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;", "1")
        checked = self.compile_text(program, "-DNDEBUG", name="program.c")
        self.assert_verdict(self.explore(checked), "verified")
        shipped = self.compile_text(program, "-DNDEBUG", "-DHEDDLE_KEEP_NDEBUG", name="program.c")
        self.assert_violation(self.explore(shipped), "deadlock")

    def test_a_test_built_without_the_plugin_is_bounded(self):
        env = {"HEDDLE_CC": "clang", "XDG_CACHE_HOME": str(self.write("no folder", ""))}
        outcome = self.explore(self.compile_text(in_two_threads(SAFE_UPDATE), name="program.c", env=env))
        self.assert_verdict(outcome, "bounded")
        self.assertRegex(outcome.output, r"install\s+llvm-\d+-dev")
        lost = self.compile_text(in_two_threads(LOST_UPDATE), name="program.c", env=env)
        self.assert_violation(self.explore(lost), "assertion")

    def test_an_unknown_library_is_bounded(self):
        self.write("future/bits/c++config.h", "#include_next <bits/c++config.h>\n"
                                              "#undef _GLIBCXX_RELEASE\n#define _GLIBCXX_RELEASE 99\n")
        binary = self.compile_text(in_two_threads(SAFE_UPDATE, "#include <cstddef>"),
                                   env={"CPLUS_INCLUDE_PATH": str(self.folder / "future")})
        outcome = self.explore(binary)
        self.assert_verdict(outcome, "bounded")
        self.assertIn("libstdc++ 99", outcome.output)


class WithCMake(HeddleTestCase):
    def test_a_release_build_with_a_precompiled_header(self):
        self.write("program.c", in_two_threads(LOST_UPDATE))
        self.write("CMakeLists.txt", """
            cmake_minimum_required(VERSION 3.21)
            project(early C)
            find_package(Heddle REQUIRED)
            foreach(name checked shipped)
              add_executable(${name} program.c)
              target_link_libraries(${name} PRIVATE heddle::heddle)
              target_compile_options(${name} PRIVATE -Werror)
              target_precompile_headers(${name} PRIVATE <assert.h> <pthread.h>)
            endforeach()
            set_property(TARGET shipped PROPERTY HEDDLE_KEEP_NDEBUG ON)
            """)
        for number, env in enumerate(CHOSEN):
            with self.subTest(env=env):
                build = self.folder / f"build{number}"
                run("cmake", "-S", self.folder, "-B", build, "-G", "Ninja", "-DCMAKE_BUILD_TYPE=Release",
                    f"-DCMAKE_PREFIX_PATH={BUILD}", f"-DCMAKE_C_COMPILER={env['HEDDLE_CC']}", check=True)
                run("cmake", "--build", build, check=True)
                self.assert_violation(self.explore(build / "checked"), "assertion")
                self.assert_verdict(self.explore(build / "shipped"), "verified")


class Scripts(HeddleTestCase):
    def test_a_script_with_a_counted_spin_survives_another_build(self):
        for pause in ("", "sched_yield()"):
            binaries = [self.compile(PROGRAMS / "spin_then_sleep.c", level, f"-DPAUSE={pause}",
                                     name=compiler + level, env=env)
                        for compiler, env in COMPILERS.items() for level in ("-O0", "-O2")]
            scripts = [self.folder / self.assert_violation(self.explore(binary), "data-race")["script"]
                       for binary in binaries]
            shortened = {"sch.repeat(" in script.read_text() for script in scripts}
            self.assertEqual(shortened, {True, False}, "the builds should differ in what they shorten")
            for binary in binaries:
                with self.subTest(pause=pause, build=binary.name):
                    replayed = self.replay(binary, *scripts)
                    self.assertEqual(replayed.kinds, ["data-race"] * len(scripts), replayed.output)
