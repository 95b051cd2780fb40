"""A script that explorer wrote still replays after people, formatters and compilers have had their way."""

from heddle_test import ROOT, HeddleTestCase, run

PROGRAM = (ROOT / "examples/seqlock.cpp").read_text(encoding="utf-8")


class KeptScript(HeddleTestCase):
    def setUp(self):
        super().setUp()
        self.binary = self.compile_text(PROGRAM, "-DBUG", name="mes tests/séquence lock.cpp")
        found = self.explore(self.binary, "--scripts", "trouvés ici")
        self.violation = self.assert_violation(found, "assertion")
        self.script = self.folder / self.violation["script"]

    def assert_same_story(self, binary, script, moved=0):
        def operations(violation):
            return [(turn["actor"], step["text"].split()[0], step["stale"])
                    for turn in violation["turns"] for step in turn["steps"]]

        line = self.violation["line"] + moved
        replayed = self.assert_violation(self.replay(binary, script), "assertion", line)
        self.assertEqual(operations(replayed), operations(self.violation))

    def test_survives_editors_and_formatters(self):
        text = self.script.read_text(encoding="utf-8")
        edited = self.folder / "edited.script"
        variants = ["\ufeff" + text.replace("\n", "\r\n\r\n")]
        for style in ["LLVM, ColumnLimit: 24", "GNU, ColumnLimit: 40", "Microsoft"]:
            done = run("clang-format", f"--style={{BasedOnStyle: {style}}}", self.script, check=True)
            self.assertNotEqual(done.stdout, text)
            variants.append(done.stdout)
        for variant in variants:
            edited.write_bytes(variant.encode())
            self.assert_same_story(self.binary, edited)

    def test_survives_moved_lines_other_optimisation_levels_and_another_compiler(self):
        for level, compiler in [("-O0", "g++"), ("-O2", "g++"), ("-O2", "clang++")]:
            with self.subTest(level=level, compiler=compiler):
                moved = self.compile_text("// A new\n// comment.\n" + PROGRAM, "-DBUG", level,
                                          env={"HEDDLE_CXX": compiler})
                self.assert_same_story(moved, self.script, moved=2)

    def test_a_script_that_does_not_fit_names_its_line(self):
        script = self.write("far.script", """
            // heddle script 1; test: main; model: rc11

            sch.switchContextTo(7);
            """)
        outcome = self.replay(self.binary, script)
        self.assert_verdict(outcome, "error")
        self.assertIn("far.script: line 3: ", outcome.test["error"])
        self.assert_verdict(self.replay(self.binary, script, "--allow-unfit"), "bounded")
