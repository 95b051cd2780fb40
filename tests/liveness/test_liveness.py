"""Liveness never calls a needed value dead, and does call the leavings of a retry dead."""

import itertools
import pathlib
import re

from heddle_test import BIN, BUILD, HeddleTestCase, run

PROGRAMS = pathlib.Path(__file__).parent / "programs"
BUILDS = list(itertools.product(["g++", "clang++"], ["-O0", "-O1", "-O2"]))


class Soundness(HeddleTestCase):
    def test_a_program_survives_the_poisoning_of_all_that_is_dead(self):
        hooks = BUILD / "tests" / "liveness" / "libpoison_hooks.so"
        for compiler, level in BUILDS + [("g++", "-Os")]:
            with self.subTest(compiler=compiler, level=level):
                run(BIN / "heddle-c++", level, "-c", PROGRAMS / "hidden_uses.cpp", "-o", "uses.o",
                    env={"HEDDLE_CXX": compiler}, cwd=self.folder, check=True)
                run("c++", "uses.o", hooks, f"-Wl,-z,now,-rpath,{hooks.parent}", "-o", "uses",
                    cwd=self.folder, check=True)
                done = run(self.folder / "uses", check=True)
                poisoned_bytes = int(re.search(r"(\d+) bytes", done.stderr)[1])
                self.assertGreater(poisoned_bytes, 100)
