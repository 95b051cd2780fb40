"""Advice on the litmus programs is a minimal passing assignment, by brute force.

A copy of each program takes its orders from its arguments, so `explorer run` tries the assignments with no
part of `explorer orders`. The advice must pass, and every other assignment from the floor up to it must fail.
HEDDLE_ALL_LITMUS=1 compares all of the programs.
"""

import itertools
import os
import re

from heddle_test import ROOT, HeddleTestCase, run_explorer

LITMUS = ROOT / "tests" / "acceptance" / "litmus"
QUICK = ["cas_failure_acquire", "mp_relaxed", "plain_mp_fences", "release_sequence_rmw", "sb_fence_acq_rel",
         "wrc_relaxed"]
NUMBERS = {"relaxed": 0, "acquire": 2, "release": 3, "acq_rel": 4, "seq_cst": 5}
PROMISES = {"relaxed": set(), "acquire": {"a"}, "release": {"r"}, "acq_rel": {"a", "r"},
            "seq_cst": {"a", "r", "s"}}
FORBIDDEN = {"load": {"release", "acq_rel"}, "store": {"acquire", "acq_rel"},
             "failure": {"release", "acq_rel"}}
ORDER = re.compile(r"memory_order_(\w+)")
PRELUDE = "static int orders[32];\n#define main litmus\n"
MAIN = """
#undef main
int main(int count, char** words) {
  for (int index = 1; index < count; ++index) orders[index - 1] = words[index][0] - '0';
  return litmus();
}
"""


def sites_of(text):
    """The line, role and order of each that is written."""
    for number, line in enumerate(text.splitlines(), 1):
        for index, order in enumerate(ORDER.findall(line)):
            yield number, "failure" if index else re.search(r"atomic_([a-z]+)", line)[1], order


def assignments(sites, floors, ceilings):
    choices = [[order for order in NUMBERS if order not in FORBIDDEN.get(role, ())
                and PROMISES[floor] <= PROMISES[order] <= PROMISES[ceiling]]
               for (_, role, _), floor, ceiling in zip(sites, floors, ceilings)]
    failures = [index for index, (_, role, _) in enumerate(sites) if role == "failure"]
    return [orders for orders in itertools.product(*choices)
            if all(PROMISES[orders[index]] <= PROMISES[orders[index - 1]] for index in failures)]


class BruteForce(HeddleTestCase):
    def compare(self, source):
        text = source.read_text()
        indexes = itertools.count()
        variable = ORDER.sub(lambda _: f"orders[{next(indexes)}]", text)
        copy = self.compile_text(PRELUDE + variable + MAIN, name="copy.c")

        def passes(orders):
            outcome = self.explore(copy, "--workers", 1, "--minimise-seconds", 0,
                                   "--", *map(NUMBERS.get, orders))
            self.assertIn(outcome.verdict, ["verified", "violation"], outcome.output)
            return outcome.verdict == "verified"

        sites = list(sites_of(text))
        written = [order for _, _, order in sites]
        outcome = run_explorer("orders", self.compile(source), "--workers", 1, cwd=self.folder)
        changes = {(change["line"], change["operation"].endswith("failure")): change
                   for change in outcome.test["orders"]}
        advice = []
        for line, role, order in sites:
            change = changes.pop((line, role == "failure"), {"from": order, "to": order})
            self.assertEqual(change["from"], order)
            advice.append(change["to"])
        self.assertEqual(changes, {})
        verifies = passes(written)
        self.assert_verdict(outcome, "verified" if verifies else "violation")
        self.assertEqual(outcome.test["orders_advice"]["kind"], "weaken" if verifies else "strengthen")
        below = assignments(sites, ["relaxed"] * len(sites) if verifies else written, advice)
        self.assertEqual(list(filter(passes, below)), [tuple(advice)], outcome.output)
        return len(below)

    def test_litmus(self):
        everything = os.environ.get("HEDDLE_ALL_LITMUS")
        sources = [source for source in LITMUS.glob("*.c") if everything or source.stem in QUICK]
        tried = []
        for source in sorted(sources):
            with self.subTest(source.name):
                tried.append(self.compare(source))
        print(f"{len(tried)} programs, {sum(tried)} assignments")
        self.assertGreater(sum(tried), 2 * len(tried))
