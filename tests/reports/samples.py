"""Writes the reports of the results in sample_reports.cpp."""

import heddle_test

PROGRAM = heddle_test.BUILD / "tests/reports/sample_reports"
SOURCE = """\
    data.store(1);
    ready.store(true);

    if (ready.load())
      assert(data.load() == 1);  // <b>not bold</b>
"""
MARKUP = "</script><img src=x onerror=\"document.title='run'\"> ]]> &amp; {0} é "


class SampleTestCase(heddle_test.HeddleTestCase):
    def generate(self, sample):
        self.write("src é/a b.cpp", SOURCE.replace("\n", "\r\n"))
        heddle_test.run(PROGRAM, sample, cwd=self.folder, check=True)

    def report(self, sample, suffix):
        self.generate(sample)
        return (self.folder / f"report.{suffix}").read_text(encoding="utf-8")
