"""Groups of rows that may be populations, which never compete, or model choices, which do. All data are synthetic."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.sheets import alarms, sheet, turned, verdicts


def tables():
    for block in (Path(__file__).parents[2] / "data" / "groups.txt").read_text(encoding="utf-8").split("\n\n")[1:]:
        *lines, answer = block.strip().splitlines()
        yield pytest.param([line.split("|") for line in lines], answer.removeprefix("-> "), id=" / ".join(lines[1:3]))


TABLES = list(tables())


def sets_of(rows, found):
    """The letter of each ranked row's set, found by its score."""
    column = next(place for place, header in enumerate(rows[0]) if header in ("AIC", "BIC"))
    letters = {score: "abcdef"[index] for index, verdict in enumerate(found) for score in verdict.scores}
    return "".join(letters.get(float(row[column]), "") for row in rows[1:] if any(row))


@pytest.mark.parametrize("as_text", [False, True])
@pytest.mark.parametrize(("rows", "expected"), TABLES)
def test_groups(rows, expected, as_text):
    found = verdicts(sheet(rows, as_text))
    if expected == "unclear":
        assert [(verdict.status, verdict.findings[0].rule) for verdict in found] == [("refused", "groups-unclear")]
    else:
        assert (sets_of(rows, found), alarms(found)) == (expected, set())


@pytest.mark.parametrize("rows", [each.values[0] for each in TABLES if each.values[1] == "unclear"])
def test_either_answer_settles_unclear_groups(rows):
    together, apart = (verdicts(sheet(rows), groups=answer) for answer in ("together", "apart"))
    assert [verdict.status for verdict in together] == ["unverified"]
    assert len(apart) > 1
    assert {verdict.status for verdict in apart} == {"unverified"}
    letters = sets_of(rows, apart)
    assert letters == "".join(sorted(letters))


def test_only_the_set_with_unclear_groups_is_refused():
    text = "Book|Model|AIC,x|Gamma|828,x|Burr|825,y|Gamma A|828,y|Burr A|825,y|Gamma B|1464,y|Burr B|1459"
    found = verdicts(sheet([line.split("|") for line in text.split(",")]))
    assert [(verdict.name, verdict.status) for verdict in found] == [("x", "unverified"), ("y", "refused")]


FORMS = ["{g}_{m}", "{m}_{g}", "{g} {m}", "{m} {g}", "{m} ({g})", "[{g}] {m}", "{g}: {m}", "{m} - {g}", "{m}.{g}"]
NAMES = st.lists(st.sampled_from(["Kent", "Essex", "Acme", "Isle of Skye", "2021", "women"]), min_size=2, unique=True)
MODELS = st.lists(st.sampled_from(["Gamma", "inverse Gaussian", "Burr", "log-normal"]), min_size=2, unique=True)


@given(st.sampled_from(FORMS), NAMES, MODELS, st.randoms(), st.booleans())
def test_populations_far_apart_are_sets_however_they_are_written(form, names, models, random, is_turned):
    scores = {form.format(g=g, m=m): 900 * (i + 1) + j for i, g in enumerate(names) for j, m in enumerate(models)}
    rows = [["Model", "AIC"], *([label, str(scores[label])] for label in random.sample(list(scores), len(scores)))]
    found = verdicts(sheet(turned(rows) if is_turned else rows))
    expected = [sorted(form.format(g=g, m=m) for m in models) for g in names]
    assert sorted(sorted(verdict.labels) for verdict in found) == sorted(expected)
