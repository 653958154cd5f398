"""The layouts in tests/data/layouts, which are synthetic. The first lines of rows.txt explain the format."""

import math
import re
from pathlib import Path

import pytest

from tests.support.sheets import alarms, sheet, verdicts
from xlaic.audit.detection import find_tables
from xlaic.engine.rules import load_rules
from xlaic.reading.models.view import Instructions

SHORT = {
    "one": "A=244.2, B=238.6, C=239.8",
    "two": "A=90.4, B=92.4, C=95.4",
    "other": "D=90.4, E=92.4, F=95.4",
    "corrected": "A=244.52, B=239.27, C=240.94",
}


def cases():
    for path in sorted((Path(__file__).parents[2] / "data" / "layouts").glob("*.txt")):
        for block in re.split(r"(?m)^== ", path.read_text(encoding="utf-8"))[1:]:
            name, *lines = block.rstrip().split("\n")
            marked = {mark: [x[3:] for x in lines if x.startswith(f"{mark} ")] for mark in ("->", "!!", "<>")}
            rows = [line.replace("\\n", "\n").split("|") for line in lines if line[:3] not in ("-> ", "!! ", "<> ")]
            merged = " ".join(marked["<>"]).split()
            for as_text in (False, True)[: 1 if merged else 2]:
                case = sheet(rows, as_text, merged), marked["->"], {tuple(x.split()) for x in marked["!!"]}
                yield pytest.param(*case, id=f"{path.stem}: {name}{', as text' * as_text}")


def described(verdict):
    scores = ("?" if math.isnan(score) else f"{score:.10g}" for score in verdict.scores)
    return ", ".join(f"{label}={score}" for label, score in zip(verdict.labels, scores, strict=True))


@pytest.mark.parametrize(("of", "sets", "faults"), list(cases()))
def test_layout(of, sets, faults):
    found = verdicts(of)
    assert list(map(described, found)) == [SHORT.get(each, each) for each in sets]
    assert alarms(found) == faults


def test_the_account_names_every_row_left_out():
    rows = [["Fits"], ["Model", "AIC"], ["A", "244.2"], ["B", "238.6"], ["Min", "238.6"], ["Note: by hand."]]
    (found,) = find_tables(sheet(rows), load_rules().vocabulary, Instructions())
    assert str(found.area) == "A2:B4"
    assert found.table.account.set_aside == {"row 5": "Min", "row 6": "Note: by hand."}


def test_sets_are_named_by_column_and_section():
    text = "Peril|Model|AIC\nMotor\nfire|A|1\n|B|2\ntheft|A|3\n|B|4\nHome\nfire|A|5\n|B|6"
    found = verdicts(sheet([line.split("|") for line in text.split("\n")]))
    assert [verdict.name for verdict in found] == ["Motor / fire", "Motor / theft", "Home / fire"]
