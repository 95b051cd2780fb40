"""The README and the manual say what the product does. See manual.py for how a page is run."""

import re
import unittest

from manual import BLOCK, ROOT, matches, rerun

README = ROOT / "README.md"
PAGES = [README, *sorted((ROOT / "docs").glob("*.md"))]


def prose(page):
    text = BLOCK.sub("", page.read_text(encoding="utf-8"))
    return re.sub(r"`[^`\n]*`", lambda code: code[0].replace("](", ""), text)


def links(page):
    return [link for link in re.findall(r"\]\(([^)\s]+)\)", prose(page)) if "://" not in link]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


class Manual(unittest.TestCase):
    maxDiff = None

    def test_commands_print_what_the_pages_show(self):
        for page in PAGES:
            with self.subTest(page.name):
                text = page.read_text(encoding="utf-8")
                self.assertEqual(text, rerun(text), f"if that is right, run tests/manual/manual.py {page}")

    def test_links_lead_somewhere(self):
        for page in PAGES:
            for link in links(page):
                with self.subTest(page=page.name, link=link):
                    path, _, anchor = link.partition("#")
                    target = page.parent / path if path else page
                    self.assertTrue(target.exists())
                    if anchor:
                        self.assertIn(anchor, anchors(target))

    def test_the_readme_links_to_every_page(self):
        self.assertEqual([page.name for page in PAGES[1:] if f"docs/{page.name}" not in links(README)], [])

    def test_only_times_and_elided_lines_may_differ(self):
        self.assertTrue(matches("a\n...\nd (6 executions, 0.01 s)\n", "a\nb\nc\nd (6 executions, 1.50 s)\n"))
        self.assertFalse(matches("d (6 executions, 0.01 s)\n", "d (7 executions, 0.01 s)\n"))
        self.assertFalse(matches("a\n...\nc\n", "a\nb\nc\nd\n"))
