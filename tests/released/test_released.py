"""What release 0.1.0 wrote still opens, code for it still builds, and its searches come out the same."""

import json
import re

import graphs
from heddle_test import BUILD, ROOT, HeddleTestCase, run, run_explorer
from released_scripts import FOLDERS, RELEASED, replay_released_scripts

ACCEPTANCE = ROOT / "tests" / "acceptance"
EXAMPLES = BUILD / "examples"


class Released(HeddleTestCase):
    def assert_holds(self, new, old, where="report"):
        """Every field of the JSON value `old` is in `new` and equal. Fields may have been added."""
        if isinstance(old, dict):
            for key, value in old.items():
                self.assertIn(key, new, where)
                self.assert_holds(new[key], value, f"{where}.{key}")
        elif isinstance(old, list):
            self.assertEqual(len(new), len(old), where)
            for index, pair in enumerate(zip(new, old)):
                self.assert_holds(*pair, f"{where}[{index}]")
        else:
            self.assertEqual(new, old, where)

    def test_scripts_of_threads(self):
        # A folder with a table replays its own, with the programs that it has built.
        for folder in sorted(name for name in FOLDERS if not (ACCEPTANCE / name / "expected.tsv").exists()):
            replay_released_scripts(self, folder,
                                    lambda file, flags: self.compile(ACCEPTANCE / folder / file, flags))

    def test_scripts_of_simulations(self):
        for name in ["paxos_bug", "rumor"]:
            with self.subTest(name):
                script = RELEASED / "scripts" / "examples" / f"{name}.script"
                self.assert_violation(self.replay(EXAMPLES / name, script), "invariant")

    def test_files_trace(self):
        self.explore(EXAMPLES / "rumor", "--test", "split", "--iterations", 1, "--trace", "trace.jsonl")
        # A file is named as the compiler was given it.
        texts = (re.sub(r'"file":"[^"]*/', '"file":"', path.read_text())
                 for path in (self.folder / "trace.jsonl", RELEASED / "reports" / "rumor.jsonl"))
        new, old = ([json.loads(line) for line in text.splitlines()] for text in texts)
        self.assert_holds(new, old, "trace")

    def test_files_of_clean_shards(self):
        merged = run_explorer("merge", *RELEASED.glob("reports/shard?.json"), cwd=self.folder)
        self.assert_verdict(merged, "verified")
        self.assertEqual(merged.test["executions"], 5040)

    def test_files_of_a_failed_shard(self):
        path = RELEASED / "reports" / "failed_shard.json"
        merged = run_explorer("merge", path, cwd=self.folder)
        self.assert_violation(merged, "assertion")
        self.assert_holds(merged.violations, json.loads(path.read_text())["tests"][0]["violations"])

    def test_graphs(self):
        self.assertEqual(list(graphs.table(self.folder)), (RELEASED / "graphs.tsv").read_text().splitlines())

    def test_interface(self):
        run("cmake", "-S", RELEASED / "project", "-B", self.folder, "-G", "Ninja",
            f"-DCMAKE_PREFIX_PATH={BUILD}", check=True)
        run("cmake", "--build", self.folder, "--target", "check", check=True)
        tested = run("ctest", "--test-dir", self.folder, "-L", "released", "-R", r"^api\.", check=True)
        self.assertIn(" 0 tests failed out of 5", tested.stdout)
