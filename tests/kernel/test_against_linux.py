"""Compares the modelled kernel with the real one, on seeded random calls. HEDDLE_SEEDS says how many."""

import os
import pathlib
import re

from heddle_test import HeddleTestCase, run

SOURCE = pathlib.Path(__file__).parent / "random_calls.c"
SEEDS = int(os.environ.get("HEDDLE_SEEDS", 200))
SEEDS_IN_RUN = 20
ERRORS = "EAGAIN EBADF EINVAL EPIPE ENOTCONN ECONNRESET ECONNREFUSED EINPROGRESS EEXIST ENOENT ENOTSOCK"


def traces(binary, first, count):
    return run(binary, first, count, check=True).stdout.split("seed ")[1:]


class AgainstLinux(HeddleTestCase):
    def test_calls_return_what_the_real_kernel_does(self):
        modelled = self.compile(SOURCE, "-w")
        real = self.folder / "real"
        run("cc", "-w", SOURCE, "-o", real, check=True)
        seen = set()
        for first in range(0, SEEDS, SEEDS_IN_RUN):
            for seed, (ours, theirs) in enumerate(zip(traces(modelled, first, SEEDS_IN_RUN),
                                                      traces(real, first, SEEDS_IN_RUN)), first):
                # On a busy machine the real loopback now and then delivers after the call has returned.
                if ours != theirs:
                    self.assertMultiLineEqual(ours, traces(real, seed, 1)[0])
                seen.update(re.findall(r"E[A-Z]+$", ours, re.MULTILINE))
            self.assertEqual(seed, first + SEEDS_IN_RUN - 1)
        self.assertLessEqual(set(ERRORS.split()), seen)
