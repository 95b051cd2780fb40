"""Options, operands and reports, against the mock worker."""

import json
import re
import shutil

from heddle_test import EXPLORER, ROOT, run, run_explorer
from coordinator_case import MOCK, CoordinatorCase


class Usage(CoordinatorCase):
    def test_a_bad_option_is_named_in_the_terminal_and_the_report(self):
        for options, complaint in [
                ("--frobnicate", "--frobnicate"), ("--mod sc", "--mod"), ("--model arm", "sc, tso, rc11"),
                ("--workers 0", "from 1 to"), ("--workers -1", "from 1 to"), ("--workers 2x", "'2x'"),
                ("--spurious 99999999999999999999", "--spurious"), ("--time-limit nan", "seconds"),
                ("--time-limit 0", "seconds"), ("--shard 0/2", "I/N"), ("--shard 3/2", "I/N"),
                ("--shard 1", "I/N"), ("--stack-size 1K", "64K"), ("--stack-size 1G", "256M"),
                ("--gdb", "not an option of 'explorer run'"), ("stray", "go after --"),
                ("--preemptions 1 --strategy pct", "--preemptions"), ("--fact a;b", "one word"),
                ("--test --keep-going", "--test"), ("--require bounded", "verified"),
                ("--budget 0", "seconds")]:
            with self.subTest(options):
                outcome = self.search(options)
                self.assert_error(outcome, complaint)
                self.assertIn(complaint, outcome.report["error"])

    def test_a_command_without_its_operands(self):
        for command in ([], ["run"], ["replay", MOCK], ["list"], ["merge"]):
            with self.subTest(command):
                done = run(EXPLORER, *command)
                self.assertEqual((done.returncode, done.stdout), (2, ""))
                self.assertRegex(done.stderr, "binary|reports")

    def test_the_manuals_describe_the_options_that_the_help_does(self):
        options = set(re.findall(r"^  (?:-h \[ )?(--[a-z-]+)", run(EXPLORER, "--help").stdout, re.MULTILINE))
        self.assertIn("--model", options)
        manual = (ROOT / "docs" / "options.md").read_text()
        self.assertEqual(set(re.findall(r"^\| `(--[a-z-]+)", manual, re.MULTILINE)), options)
        page = (ROOT / "explorer" / "cli" / "explorer.1.in").read_text().replace("\\-", "-")
        self.assertEqual(set(re.findall(r"^\.TP\n\.BI? (--[a-z-]+)", page, re.MULTILINE)), options)

    def test_version(self):
        self.assertRegex(run(EXPLORER, "--version", check=True).stdout, r"Heddle\) \d+\.\d+\.\d+\n")


class Binaries(CoordinatorCase):
    def test_what_is_no_test_is_refused_without_being_run(self):
        self.write("script", "#!/bin/sh\ntouch ran # libheddle.so\n").chmod(0o755)
        shutil.copyfile(MOCK, self.folder / "unexecutable")
        for binary, complaint in [("absent", "no such file"), (".", "not a file"),
                                  ("script", "not a compiled"), ("unexecutable", "not executable"),
                                  (shutil.which("touch"), "not instrumented")]:
            with self.subTest(binary):
                self.assert_error(self.explore(binary, "--", "ran"), complaint)
                self.assertFalse((self.folder / "ran").exists())

    def test_a_path_with_spaces_and_accents(self):
        binary = shutil.copy(MOCK, self.folder / "größe test")
        outcome = self.explore(binary, "--scripts", "a é", "--", "bug=5")
        violation = self.assert_violation(outcome, "assertion")
        self.assert_violation(self.replay(binary, violation["script"]), "assertion")


class Selection(CoordinatorCase):
    TESTS = "test=push test=pop test=p[0] test=size"

    def names(self, options):
        return [test["name"] for test in self.search(options, self.TESTS).report["tests"]]

    def test_list_prints_only_names(self):
        done = run(EXPLORER, "list", MOCK, "--", *self.TESTS.split(), check=True)
        self.assertEqual(done.stdout, "push\npop\np[0]\nsize\n")

    def test_globs_match_whole_names(self):
        self.assertEqual(self.names("--test size --test p*h"), ["push", "size"])
        self.assertEqual(self.names("--test p[0]"), ["p[0]"])
        self.assertEqual(self.names(r"--test=p\[0\]"), ["p[0]"])
        self.assert_error(self.search("--test size --test pus", self.TESTS), "no test matches 'pus'")

    def test_two_tests_with_one_name(self):
        self.assert_error(self.search("", "test=a test=a"), "two tests are named 'a'")

    def test_similar_names_keep_their_own_scripts(self):
        names = ["a/b", "a:b", "aéb", "aüb", "A/B"]
        orders = " ".join(f"test={name}" for name in names) + " bug=5"
        together = [violation["script"] for violation in self.search("", orders).violations]
        self.assertEqual(len({path.lower() for path in together}), len(names))
        self.assertEqual([self.search(f"--test {name}", orders).violations[0]["script"] for name in names],
                         together)

    def test_a_run_that_knows_one_test_spares_the_script_of_another(self):
        paths = [self.search("", f"test={name} bug=5").violations[0]["script"] for name in ["a<", "a>", "a<"]]
        self.assertNotEqual(paths[0], paths[1])
        self.assertEqual(paths[0], paths[2])


class Reports(CoordinatorCase):
    def test_every_format_is_written(self):
        self.search("--junit new/r.xml --sarif new/r.sarif --html new/r.html", "bug=5")
        for name, mark in [("r.xml", "<testsuite"), ("r.sarif", '"runs"'), ("r.html", "<html")]:
            self.assertIn(mark, (self.folder / "new" / name).read_text())

    def test_a_report_on_standard_output_has_it_alone(self):
        done = run(EXPLORER, MOCK, "--json", "-", check=True)
        self.assertEqual(json.loads(done.stdout)["verdict"], "verified")

    def test_a_report_that_cannot_be_written_stops_the_run_before_the_search(self):
        self.assert_error(self.search("--html .", "pids=pids"), "can't write .")
        self.assertEqual(self.numbers("pids"), [])

    def test_output_that_is_lost_is_an_error(self):
        for words, cause in [("--json - >/dev/full", "No space"), (">/dev/full", "No space"),
                             ("--help >/dev/full", "No space"), ("--sarif - >&-", "Bad file descriptor"),
                             ("--junit /dev/full", "No space")]:
            with self.subTest(words):
                done = run("sh", "-c", f'"$0" "$1" {words}', EXPLORER, MOCK, cwd=self.folder)
                self.assertEqual(done.returncode, 2)
                self.assertRegex(done.stderr, f"can't write .*: {cause}")

    def test_a_file_that_is_too_large_is_not_left_in_part(self):
        done = run("prlimit", "--fsize=5000", EXPLORER, MOCK, "--html", "r.html", cwd=self.folder)
        self.assertEqual(done.returncode, 2)
        self.assertIn("can't write r.html: File too large", done.stderr)
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_a_forgotten_file_name_does_not_destroy_the_binary(self):
        binary = shutil.copy(MOCK, self.folder / "test")
        self.assertEqual(run(EXPLORER, "--json", binary).returncode, 2)
        self.assertEqual(binary.read_bytes(), MOCK.read_bytes())


class Replays(CoordinatorCase):
    def script(self, name, leaf):
        return self.write(name, f'// heddle script 1; argument: "bug=5"\n\nsch.switchContextTo({leaf});\n')

    def test_a_clean_replay_is_no_proof(self):
        self.assert_verdict(self.replay(MOCK, self.script("a.script", 4)), "bounded")

    def test_the_command_line_overrides_the_header(self):
        outcome = self.replay(MOCK, self.script("a.script", 5), "--model", "sc", "--", "bug=6")
        self.assert_verdict(outcome, "bounded")
        self.assertEqual(outcome.test["model"], "sc")

    def test_a_bad_script_is_named_with_its_line(self):
        self.assert_error(self.replay(MOCK, self.script("a.script", 900)), "a.script: line 3: no such thread")
        self.assert_error(self.replay(MOCK, self.script("a.script", "(")), "line 3")
        self.assert_error(self.replay(MOCK, "absent.script"), "absent.script")

    def test_a_saved_script_that_is_cut_short_is_refused(self):
        text = (self.folder / self.search("", "bug=5 size=10").violations[0]["script"]).read_text()
        for length in range(0, text.rindex(";") + 1, 3):
            with self.subTest(text[:length]):
                cut = self.write("cut.script", text[:length])
                self.assert_verdict(self.replay(MOCK, cut, "--allow-unfit"), "error")
        self.assert_error(self.replay(MOCK, self.write("cut.script", text[:text.index("sch.")])), "cut short")

    def test_allow_unfit_passes_only_a_well_formed_script(self):
        self.assert_verdict(self.replay(MOCK, self.script("a.script", 900), "--allow-unfit"), "bounded")
        self.assert_verdict(self.replay(MOCK, self.script("a.script", "("), "--allow-unfit"), "error")

    def test_a_folder_of_scripts(self):
        self.script("kept/a.script", 4)
        self.script("kept/deeper/b.script", 5)
        self.write("kept/README", "not a script")
        outcome = run_explorer("replay", MOCK, "kept", self.script("c.script", 6), cwd=self.folder)
        self.assert_verdict(outcome, "violation")
        verdicts = [test["verdict"] for test in outcome.report["tests"]]
        self.assertEqual(verdicts, ["bounded", "violation", "bounded"])

    def test_a_folder_without_scripts(self):
        self.assert_error(self.replay(MOCK, "."), "no *.script")
