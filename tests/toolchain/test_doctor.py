"""`explorer doctor` passes a sound toolchain, and names what a faulty one misses."""

from heddle_test import EXPLORER, HeddleTestCase, run


class Healthy(HeddleTestCase):
    def test_cxx(self):
        done = run(EXPLORER, "doctor", "-std=c++20", "-O1", "-DNDEBUG", "-Wall", "-Werror", cwd=self.folder)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        self.assertRegex(done.stdout, r"^Toolchain: .*libstdc\+\+ \d+.*\nWorks: plain accesses,")
        self.assertIn("atomic::wait", done.stdout)
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_c(self):
        done = run(EXPLORER, "doctor", "c", "-O2")
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        self.assertIn("ends of scopes", done.stdout)


class Faulty(HeddleTestCase):
    def test_no_plugin(self):
        env = {"HEDDLE_CC": "clang", "XDG_CACHE_HOME": str(self.write("no folder", ""))}
        done = run(EXPLORER, "doctor", "c", "-O1", env=env)
        self.assertEqual(done.returncode, 2)
        self.assertIn("Fails: ends of scopes (bounded instead of use-after-free)", done.stdout)
        self.assertRegex(done.stdout, r"Works: plain accesses(.|\n)*install llvm-\d+-dev")
        self.assertIn("no folder", done.stderr)

    def test_flags_that_do_not_compile(self):
        done = run(EXPLORER, "doctor", "--no-such-option")
        self.assertEqual(done.returncode, 2)
        self.assertRegex(done.stderr, r"no-such-option(.|\n)*can't be built")
