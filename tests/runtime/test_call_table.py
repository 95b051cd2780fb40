"""Keeps the table of calls in step with glibc, with what libheddle.so exports, and with docs/calls.md.

With --write, it rewrites the list in docs/calls.md.
"""

import collections
import fnmatch
import re
import sys
import unittest

from heddle_test import BUILD, ROOT, run

MANUAL = ROOT / "docs" / "calls.md"
LIST_HEADING = "## The list\n"
TREATMENTS = ("modelled", "watched", "pure", "refused")
Call = collections.namedtuple("Call", "name hook treatment title accesses")


def read_table():
    calls = []
    for treatment in TREATMENTS:
        title = None
        for line in (ROOT / "runtime" / "calls" / f"{treatment}.def").read_text().splitlines()[1:-1]:
            if line.startswith("["):
                title = line[1:-1]
                continue
            names, accesses, *_ = *line.split("|"), ""
            calls += [Call(*form.partition("=")[::2], treatment, title, accesses.strip())
                      for form in names.split()]
    return calls


def exported_functions(library):
    """Of a versioned library, those that a program can be linked against today."""
    listing = run("nm", "--dynamic", "--defined-only", library, check=True).stdout
    return set(re.findall(r" [TWi] (\w+)(?:@@(?!GLIBC_PRIVATE)|$)", listing, re.MULTILINE))


def is_listed(name, names):
    """The manual leaves out internal names, and the forms of a call that it has."""
    forms = re.sub("64|_unlocked$|_l$", "", name)
    return not name.startswith("_") and (forms == name or forms not in names)


def manual_list(calls):
    names = {call.name for call in calls}
    sections = collections.defaultdict(dict)
    for call in calls:
        listed = sections[call.treatment].setdefault(call.title, [])
        if is_listed(call.name, names):
            listed.append(f"`{call.name}`")
    text = LIST_HEADING + "\n`*` and `?` are wildcards. The `64`, `_unlocked`, `_l` and `_chk` forms, and "
    text += "other names that begin with `_`, are only in the table.\n"
    for treatment, rows in sections.items():
        text += f"\n### {treatment.capitalize()}\n\n| Kind | Calls |\n|---|---|\n"
        text += "".join(f"| {title} | {' '.join(listed)} |\n" for title, listed in rows.items() if listed)
    return text


class CallTableTest(unittest.TestCase):
    maxDiff = None

    @classmethod
    def setUpClass(cls):
        cls.calls = read_table()
        cls.by_name = {call.name: call for call in cls.calls}
        library = BUILD / "lib" / "libheddle.so"
        listing = run("nm", "--dynamic", "--defined-only", library, check=True).stdout
        cls.hooks = set(re.findall(r" T (\w+)", listing))
        cls.glibc = exported_functions(re.search(r"libc\.so\S* => (\S+)", run("ldd", library).stdout)[1])

    def treatment(self, name):
        if name in self.by_name:
            return self.by_name[name].treatment
        return next((call.treatment for call in self.calls if fnmatch.fnmatchcase(name, call.name)), None)

    def test_each_function_of_glibc_has_a_row(self):
        self.assertGreater(len(self.glibc), 2000)
        self.assertEqual(sorted(name for name in self.glibc if self.treatment(name) is None), [])

    def test_no_name_has_two(self):
        counts = collections.Counter(call.name for call in self.calls)
        self.assertEqual([name for name, count in counts.items() if count > 1], [])

    def test_each_hook_is_listed_as_modelled(self):
        self.assertEqual(sorted(name for name in self.hooks if self.treatment(name) != "modelled"), [])

    def test_each_modelled_call_has_a_hook(self):
        patterns = {call.hook or call.name for call in self.calls if call.treatment == "modelled"}
        patterns |= {name for name in self.glibc - self.by_name.keys() if self.treatment(name) == "modelled"}
        self.assertEqual(sorted(name for name in patterns if not fnmatch.filter(self.hooks, name)), [])

    def test_calls_that_run_are_named_exactly(self):
        self.assertEqual([call.name for call in self.calls if call.treatment in ("watched", "pure")
                          and not call.name.isidentifier()], [])

    def test_watched_calls_and_no_others_have_accesses(self):
        self.assertEqual([call.name for call in self.calls
                          if bool(call.accesses) != (call.treatment == "watched")], [])

    def test_the_manual_has_the_list(self):
        written = LIST_HEADING + MANUAL.read_text().partition(LIST_HEADING)[2]
        self.assertEqual(written, manual_list(self.calls), "run this file with --write")


if __name__ == "__main__" and sys.argv[1:] == ["--write"]:
    MANUAL.write_text(MANUAL.read_text().partition(LIST_HEADING)[0] + manual_list(read_table()))
