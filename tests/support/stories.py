"""Reads the reports of a folder's programs with -DBUG, as its stories.tsv describes them.

A row has a file, its flags for the compiler and for explorer, how its cause begins, and texts separated by
` ; `. For each text, the cause must name a line of the source that contains it. Programs that use Asio or
spdlog are slow to compile, and are left out unless HEDDLE_ALL_STORIES is set.
"""

import csv
import os
import re

MAX_LINES = 45
# A reserved name, a file of the standard library, or memory that has no name in the user's code.
LIBRARY_INSIDES = re.compile(r"(?<!\w)_[_A-Z]\w*|/include/c\+\+|\b(stl|std)_\w+\.h|/bits/|block#|vtable|"
                             r"unknown memory")


def words(cell):
    return [] if cell == "-" else cell.split()


def read_table(path):
    return list(csv.DictReader(path.read_text().splitlines(), delimiter="\t")) if path.exists() else []


def lines_named(cause, name):
    """Those of the file `name`. A place that names no file is in the one named last."""
    file, numbers = None, set()
    for named, number in re.findall(r"\((?:line |([^():]+):)(\d+)\)", cause):
        file = named or file
        if file == name:
            numbers.add(int(number))
    return numbers


def check_stories(case, folder, build):
    """`build(file, flags)` returns a binary."""
    for row in read_table(folder / "stories.tsv"):
        if "<boost/asio" in (source := (folder / row["file"]).read_text()) or "<spdlog/" in source:
            if not os.environ.get("HEDDLE_ALL_STORIES"):
                continue
        with case.subTest(story=row["file"]):
            outcome = case.explore(build(row["file"], row["compile"]), "--workers", 1, *words(row["options"]))
            case.assert_verdict(outcome, "violation")
            report, cause = outcome.stdout, outcome.violations[0]["cause"]
            case.assertLessEqual(len(report.splitlines()), MAX_LINES, report)
            case.assertNotRegex(report, LIBRARY_INSIDES)
            case.assertIn(cause, report.replace("\n", " "))
            case.assertRegex(cause, f"^({row['cause']}): ", report)
            named = [source.splitlines()[number - 1] for number in lines_named(cause, row["file"])]
            for text in row["lines"].split(" ; "):
                case.assertTrue(any(text in line for line in named), f"no line with {text}:\n{report}")
