"""Runs the same random calls on glibc and the kernel, and on Heddle's models. HEDDLE_SEEDS sets how many."""

import errno
import os
import pathlib

from heddle_test import HeddleTestCase, run

SOURCE = pathlib.Path(__file__).parent / "random_calls.c"
CALLS = 2000

# Each of these has to come up, or the comparison says nothing about it.
RESULTS = [f"{call} {result} errno 0" for call, results in {
    "pthread_mutex_lock": [0, errno.EDEADLK],
    "pthread_mutex_unlock": [0, errno.EPERM],
    "pthread_mutex_timedlock": [0, errno.EINVAL, errno.ETIMEDOUT, errno.EDEADLK],
    "pthread_cond_clockwait": [errno.EINVAL, errno.ETIMEDOUT, errno.EPERM],
    "pthread_rwlock_rdlock": [0, errno.EDEADLK],
    "pthread_rwlock_timedwrlock": [0, errno.EINVAL, errno.ETIMEDOUT, errno.EDEADLK],
    "pthread_setspecific": [0, errno.EINVAL],
    "clock_nanosleep": [0, errno.EINVAL, errno.ENOTSUP],
    "ftrylockfile": [0, errno.EBUSY],
}.items() for result in results] + [f"{call} -1 errno {error}" for call, errors in {
    "sem_post": [errno.EOVERFLOW],
    "sem_timedwait": [errno.EINVAL, errno.ETIMEDOUT],
    "futex": [errno.EAGAIN, errno.EINVAL, errno.ETIMEDOUT, errno.ENOSYS],
    "nanosleep": [errno.EINVAL],
}.items() for error in errors]


class AgainstGlibc(HeddleTestCase):
    def test_results_and_errno(self):
        modelled = self.compile(SOURCE)
        native = self.folder / "native"
        run("cc", "-pthread", SOURCE, "-o", native, check=True)
        seen = set()
        for seed in range(1, int(os.environ.get("HEDDLE_SEEDS", 10)) + 1):
            expected = run(native, seed, CALLS, check=True).stdout.splitlines()
            found = run(modelled, seed, CALLS)
            for number, pair in enumerate(zip(found.stdout.splitlines(), expected), 1):
                self.assertEqual(*pair, f"seed {seed}, line {number}")
            self.assertEqual(found.returncode, 0, found.stderr)
            self.assertEqual(len(found.stdout.splitlines()), len(expected))
            seen.update(line.rpartition(" by ")[0] for line in expected)
        self.assertEqual([result for result in RESULTS if result not in seen], [])
