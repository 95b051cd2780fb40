"""A project outside the checkout gets Heddle in each way, finds a bug through ctest, replays it and fixes it.

With HEDDLE_FULL_FETCH=1, FetchContent compiles Heddle afresh instead of reusing this build's objects.
"""

import os
import pathlib
import re
import shutil

import yaml

from heddle_test import BUILD, ROOT, HeddleTestCase, run

HERE = pathlib.Path(__file__).parent
FIX = """\
#include "account.hpp"

bool Account::withdraw(int amount) {
  int seen = balance_;
  while (seen >= amount && !balance_.compare_exchange_weak(seen, seen - amount)) {}
  return seen >= amount;
}
"""


class OutsideProject(HeddleTestCase):
    def setUp(self):
        super().setUp()
        self.project = shutil.copytree(HERE / "project", self.folder / "my bänk")
        self.source = self.project / "src/account.cpp"
        self.environment = {"CMAKE_GENERATOR": "Ninja"}

    def shell(self, command, check=True):
        return run("bash", "-ec", command, cwd=self.project, env=self.environment, check=check, timeout=3000)

    def use(self, prefix):
        """Moves an installation, and puts it on the PATH, where find_package looks too."""
        moved = prefix.rename(self.folder / "moved é")
        for path in moved.rglob("*"):
            self.assertFalse(path.is_symlink(), path)
            self.assertFalse(path.is_file() and os.fsencode(f"{BUILD}/") in path.read_bytes(), path)
        self.environment["PATH"] = f"{moved}/bin:{os.environ['PATH']}"
        return moved

    def install(self):
        run("cmake", "--install", BUILD, "--prefix", self.folder / "prefix", check=True)
        return self.use(self.folder / "prefix")

    def find_replay_and_fix(self, options=""):
        self.shell(f"cmake -B build -DCMAKE_BUILD_TYPE=Release {options} && cmake --build build")
        failed = self.shell("ctest --test-dir build --output-on-failure", check=False)
        self.assertIn("1 tests failed out of 2", failed.stdout)
        self.assertIn("assertion: account.balance() == 40", failed.stdout)
        self.assertIn("account.cpp:5", failed.stdout)

        command = re.search(r"To replay it:\n(.*)", failed.stdout)[1]
        replayed = self.shell(command, check=False)
        self.assertEqual(replayed.returncode, 1, command + replayed.stdout + replayed.stderr)
        self.assertIn("assertion: account.balance() == 40", replayed.stdout)

        self.source.write_text(FIX)
        passed = self.shell("cmake --build build && ctest --test-dir build")
        self.assertIn(" 0 tests failed out of 2", passed.stdout)
        self.assertNotIn("__tsan", self.shell("nm build/libbank.a").stdout)

    def test_installed_package(self):
        prefix = self.install()
        self.find_replay_and_fix()
        self.assertIn(f"{prefix}/lib/libheddle.so", self.shell("ldd build/account_test").stdout)

    def test_fetch_content(self):
        repository = self.folder / "heddle"
        for name in ["cmake", "examples", "explorer", "reductions", "runtime", "tests"]:
            shutil.copytree(ROOT / name, repository / name)
        shutil.copy(ROOT / "CMakeLists.txt", repository)
        for command in ["init -b main", "add .", "-c user.name=test -c user.email=test commit -m Heddle"]:
            run("git", *command.split(), cwd=repository, env={"GIT_CONFIG_GLOBAL": os.devnull}, check=True)
        if not os.environ.get("HEDDLE_FULL_FETCH"):
            self.environment["CMAKE_CXX_COMPILER_LAUNCHER"] = str(HERE / "reuse-object")
        self.find_replay_and_fix(f"-DHEDDLE_URL={repository.as_uri()}")
        built = {path.name for path in (self.project / "build/_deps/heddle-build").iterdir()}
        self.assertEqual(built & {"explorer", "examples", "tests"}, {"explorer"})

    def test_debian_package(self):
        run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", self.folder, check=True)
        (package,) = self.folder.glob("heddle_*.deb")
        self.assertIn("libtbb", run("dpkg-deb", "--field", package, "Depends", check=True).stdout)
        run("dpkg-deb", "--extract", package, self.folder / "root", check=True)
        prefix = self.use(self.folder / "root/usr")
        self.assertIn("MIT License", (prefix / "share/doc/heddle/copyright").read_text())
        self.assertIn("explorer replay", self.shell("MANWIDTH=200 man explorer").stdout)
        self.shell("heddle-c++ -std=c++20 src/account.cpp tests/account_test.cpp -o test")
        self.assertIn("account.balance() == 40", self.shell("! explorer ./test").stdout)

    def first_failing_step(self):
        """Runs the documented GitHub Actions job, but for its actions and its build of Heddle."""
        workflow = re.search(r"```yaml\n(.*?)```", (ROOT / "docs/ci.md").read_text("utf-8"), re.S)[1]
        (job,) = yaml.safe_load(workflow)["jobs"].values()
        for step in job["steps"]:
            if "run" in step and not step["name"].startswith("Install"):
                if self.shell(step["run"], check=False).returncode != 0:
                    return step["name"]
        return None

    def test_documented_job(self):
        self.install()
        bug = self.source.read_text()
        self.assertEqual(self.first_failing_step(), "Explore")
        found = self.project / "heddle-out"
        self.assertEqual({path.suffix for path in found.iterdir()}, {".script", ".xml", ".sarif", ".html"})
        kept = self.project / "tests/schedules/account_test"
        kept.mkdir(parents=True)
        shutil.move(next(found.glob("*.script")), kept)
        self.source.write_text(FIX)
        self.assertIsNone(self.first_failing_step())
        self.source.write_text(bug)
        self.assertEqual(self.first_failing_step(), "Replay the committed scripts")
