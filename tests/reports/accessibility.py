"""axe-core finds nothing wrong with the samples' pages. Run by check-page, which sets HEDDLE_AXE."""

import os
import pathlib

from page_case import PageCase

AUDIT = """
const done = arguments[0];
axe.run().then(({ violations, passes }) => done([passes.length, violations.flatMap((rule) =>
  rule.nodes.map((node) => `${rule.id} at ${node.target}: ${node.failureSummary}`))]));
"""


class Light(PageCase):
    def audit(self):
        self.browser.execute_script(pathlib.Path(os.environ["HEDDLE_AXE"]).read_text(encoding="utf-8"))
        passed, violations = self.browser.execute_async_script(AUDIT)
        self.assertEqual(violations, [])
        self.assertGreater(passed, 5)

    def test_each_kind_of_page(self):
        self.browser.set_script_timeout(300)
        for sample, address in [("verdicts", "#step=2"), ("verdicts", "#test=large"),
                                ("crowd", "#story=full"), ("traffic", "#step=7"), ("unusable", "")]:
            with self.subTest(sample=sample, address=address):
                self.open(sample, address)
                self.audit()


class Dark(Light):
    dark = True
