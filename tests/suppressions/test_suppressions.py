"""--suppressions and --ignore hide what they name, say so, and hide nothing else."""

import pathlib
import tempfile

from heddle_test import HeddleTestCase, compile_program


class Suppressions(HeddleTestCase):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.binary = compile_program(pathlib.Path(__file__).with_name("cases.cpp"),
                                     pathlib.Path(folder.name, "cases"))

    def check(self, test, text, *options):
        (self.folder / "list.supp").write_bytes(text if isinstance(text, bytes) else text.encode())
        return self.explore(self.binary, "--workers=1", "--test", test, "--suppressions=list.supp", *options)

    def results(self, test, text, *options):
        return {test["name"]: test["violations"][0]["kind"] if test["violations"] else test["verdict"]
                for test in self.check(test, text, *options).report["tests"]}

    def test_only_the_librarys_races_and_leaks_are_hidden(self):
        self.assertEqual(self.results("*", "race:sloppy::\nleak:makeTable\n"), {
            "race": "verified",
            "race that loses an update": "assertion",
            "race of a wide access after a narrow one": "assertion",
            "race with one side in the library": "verified",
            "race below the library": "verified",
            "race with an atomic": "verified",
            "own race beside the library's": "data-race",
            "own race on the library's variable": "data-race",
            "leak": "verified",
            "own leak beside the library's": "leak",
            "own leak in place of the library's": "leak",
            "leak before a bug": "assertion",
            "exit": "exit",
            "exit before a bug": "exit"})

    def test_a_state_has_the_origins_of_its_blocks(self):
        self.assertEqual(self.results("own leak in place*", "leak:makeTable\n", "--reduction=states"),
                         {"own leak in place of the library's": "leak"})

    def test_patterns_match_as_the_sanitizers_do(self):
        for line in ("race:sloppy.hpp", "race:/suppressions/sloppy.hpp$", "race:Gauge<int>::bump()",
                     "race:^slop*bump", "race:^gauge$", "race_top:Gauge", "race:/cases$"):
            with self.subTest(line):
                self.assertEqual(self.results("race", line), {"race": "verified"})
        for line in ("race:^Gauge", "race:Gauge$", "race:G?uge", "race_top:together",
                     "leak:sloppy", "mutex:sloppy"):
            with self.subTest(line):
                self.assertEqual(self.results("race", line), {"race": "data-race"})

    def test_the_verdict_names_each_suppression_that_was_used(self):
        for test, used in (("race", "race:sloppy::"), ("leak", "leak:makeTable")):
            outcome = self.check(test, "race:sloppy::\nrace:unused\nleak:makeTable\n")
            (caveat,) = (text for text in outcome.test["caveats"] if "--suppressions" in text)
            self.assertIn(f"'{used}'", caveat)
            self.assertIn(used, outcome.stdout)

    def test_a_script_keeps_its_suppressions(self):
        found = self.assert_violation(self.check("race that loses an update", "race:sloppy::"), "assertion")
        self.assert_violation(self.replay(self.binary, found["script"]), "assertion")

    def test_a_replay_takes_suppressions(self):
        script = self.assert_violation(self.check("race", ""), "data-race")["script"]
        self.write("list.supp", "race:sloppy::")
        self.assert_verdict(self.replay(self.binary, script, "--suppressions=list.supp"), "bounded")

    def test_files_as_people_save_them(self):
        for text in (b"\xef\xbb\xbfrace:sloppy::\r\n", b"# caf\xe9\r\r \trace: sloppy::  # known",
                     b"deadlock:other\n\ncalled_from_lib:libx.so\n\xef\xbb\xbfrace:sloppy::"):
            with self.subTest(text):
                self.assertEqual(self.results("race", text), {"race": "verified"})

    def test_a_bad_file_is_refused_with_its_line(self):
        for text, cause in (("race:a\r\n\r\nrase:b", "list.supp: line 3: 'rase:b' does not start with"),
                            ("race:\n", "line 1: 'race' needs a pattern"),
                            ("race:a".encode("utf-16"), "UTF-16"),
                            ("#" * (2 << 20), "at most 1 MB")):
            outcome = self.check("race", text)
            self.assert_verdict(outcome, "error")
            self.assertIn(cause, outcome.output)
        outcome = self.explore(self.binary, "--suppressions=absent.supp")
        self.assertIn("absent.supp: No such file", outcome.output)

    def test_ignoring_uncovers_the_bug_behind(self):
        self.assertEqual(self.results("[le]*", "", "--ignore=leak"), {
            "leak": "verified", "leak before a bug": "assertion", "exit": "exit",
            "exit before a bug": "exit"})
        self.assertEqual(self.results("[le]*", "", "--ignore=exit"), {
            "leak": "leak", "leak before a bug": "leak", "exit": "verified",
            "exit before a bug": "assertion"})

    def test_what_is_ignored_is_said(self):
        caveats = " ".join(self.check("exit", "", "--ignore=leak,exit").test["caveats"])
        self.assertIn("--ignore leak", caveats)
        self.assertIn("--ignore exit", caveats)
        outcome = self.check("exit", "", "--ignore=race")
        self.assertIn("--ignore takes leak, exit or leak,exit, not 'race'", outcome.output)
