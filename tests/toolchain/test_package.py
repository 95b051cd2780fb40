"""An outside project finds a bug through ctest with an installed Heddle, and goes green on the fix."""

import pathlib

from heddle_test import BUILD, HeddleTestCase, run
from two_threads import COMPILERS, LOST_UPDATE, in_two_threads

PROJECT = pathlib.Path(__file__).parent / "project"


class Package(HeddleTestCase):
    def setUp(self):
        super().setUp()
        run("cmake", "--install", BUILD, "--prefix", self.folder / "installed", check=True)
        self.prefix = (self.folder / "installed").rename(self.folder / "moved é")
        self.build = self.folder / "the build"

    def configure(self, *options):
        run("cmake", "-S", PROJECT, "-B", self.build, "-G", "Ninja", "-DCMAKE_BUILD_TYPE=Release",
            f"-DCMAKE_PREFIX_PATH={self.prefix}", *options, check=True)

    def build_and_test(self):
        run("cmake", "--build", self.build, check=True)
        return run("ctest", "--output-on-failure", cwd=self.build)

    def test_from_bug_to_fix(self):
        self.configure()
        self.assertNotEqual(run("ctest", cwd=self.build).returncode, 0, "a test that is not built must fail")

        broken = self.build_and_test()
        self.assertRegex(broken.stdout, r"tally_test\.two \[threads\]; any order \.*\*\*\*Failed")
        self.assertRegex(broken.stdout, r"tally_test\.two\* \.* +Passed")
        (script,) = self.build.glob("heddle-out/*.script")
        replayed = run(self.prefix / "bin" / "explorer", "replay", self.build / "tally_test", script)
        self.assertEqual(replayed.returncode, 1, replayed.stdout + replayed.stderr)

        run(self.build / "app", check=True)
        self.assertNotIn("heddle", run("readelf", "--dynamic", self.build / "app", check=True).stdout
                         .replace(str(self.folder), ""))
        self.assertNotIn("__tsan", run("nm", self.build / "counting" / "libincrement.so", check=True).stdout)

        self.configure("-DFIXED=ON")
        self.assertIn("100% tests passed, 0 tests failed out of 2", self.build_and_test().stdout)

    def test_clang_with_link_time_optimisation(self):
        self.configure("-DCMAKE_C_COMPILER=clang", "-DCMAKE_CXX_COMPILER=clang++", "-DCMAKE_C_FLAGS=-flto")
        run("cmake", "--build", self.build, "--target", "tally_test", check=True)
        self.assertIn("tally_total() == 2", run("ctest", "--output-on-failure", cwd=self.build).stdout)

    def test_the_wrappers_use_the_installation_that_they_are_in(self):
        source = self.write("program.c", in_two_threads(LOST_UPDATE))
        (self.folder / "link").symlink_to(self.prefix / "bin" / "heddle-cc")
        for compiler, env in COMPILERS.items():
            with self.subTest(compiler=compiler):
                run(self.folder / "link", source, "-o", "program", cwd=self.folder, env=env, check=True)
                self.assertIn(f"{self.prefix}/lib/libheddle.so", run("ldd", self.folder / "program").stdout)
                explored = run(self.prefix / "bin" / "explorer", "./program", cwd=self.folder)
                self.assertEqual(explored.returncode, 1)
