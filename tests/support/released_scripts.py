"""The scripts that release 0.1.0 saved for programs of tests/acceptance."""

import csv

from heddle_test import ROOT

RELEASED = ROOT / "tests" / "released"
ROWS = list(csv.DictReader((RELEASED / "scripts.tsv").read_text().splitlines(), delimiter="\t"))
FOLDERS = {row["script"].split("/")[0] for row in ROWS}


def replay_released_scripts(case, folder, build):
    """Replays those of one folder. `build(file, flags)` gives the binary for one of its programs."""
    for row in ROWS:
        parent, name = row["script"].split("/")
        if parent == folder:
            with case.subTest(released=row["script"]):
                script = RELEASED / "scripts" / parent / f"{name}.script"
                binary = build(f"{name}.cpp", row["compile"])
                case.assert_violation(case.replay(binary, script), row["violation"])
