"""Builds scenes.cpp with each compiler and level, and holds what Symbols says against its comments."""
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).parent
EXPECTED = {
    number: line.split("// => ")[1].partition(" @ ")[::2]
    for number, line in enumerate((HERE / "scenes.cpp").read_text().splitlines(), 1)
    if "// => " in line
}


def run_scenes(compiler, *options):
    """One (file, line, function, name, value) for each description."""
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder) / "scenes"
        subprocess.run([compiler, "-std=c++20", "-fno-omit-frame-pointer", "-fno-optimize-sibling-calls",
                        *options, "scenes.cpp", os.environ["SYMBOLS_PROBE"], "-o", program],
                       cwd=HERE, check=True)
        output = subprocess.run([program], stdout=subprocess.PIPE, text=True, check=True).stdout
    return [line.split("\t") for line in output.splitlines()]


class SymbolsTest(unittest.TestCase):
    def check(self, compiler, *options):
        rows = run_scenes(compiler, "-g", *options)
        self.assertEqual(sorted((file, int(line)) for file, line, *_ in rows),
                         [("scenes.cpp", line) for line in EXPECTED])
        for _, line, function, name, value in rows:
            texts, expected_function = EXPECTED[int(line)]
            with self.subTest(compiler=compiler, options=options, line=line):
                self.assertIn(f"{name} = {value}" if value else name, texts.split(" or "))
                if expected_function:
                    self.assertEqual(function, expected_function)

    def test_lines_names_and_values(self):
        for compiler in ("g++", "clang++"):
            for level in ("-O0", "-O1", "-O2"):
                with self.subTest(compiler=compiler, level=level):
                    self.check(compiler, level)

    def test_without_debug_information_globals_keep_their_names_and_no_address_shows(self):
        rows = run_scenes("g++", "-g0")
        self.assertEqual(len(rows), len(EXPECTED))
        self.assertEqual(rows[0], ["", "0", "", "counter", "-3"])
        for *_, name, value in rows:
            self.assertTrue(name)
            self.assertIsNone(re.search(r"0x|\b\d{14,15}\b", name + " " + value), (name, value))
