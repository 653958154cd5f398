"""Columns that are known by their figures. The scores come from the textbook formulas, not from xlaic."""

import math

import pytest

from tests.support.sheets import alarms, sheet, verdicts
from xlaic.engine.rules import load_rules
from xlaic.reading.models.fit_columns import FORMS

LOGLIKS, KS = [-412.37, -409.18, -408.66, -405.02], [2, 3, 4, 6]
POSITIVE = [18.63, 17.42, 19.81, 20.27]  # a density may exceed 1
SAME, FEWER = [480] * 4, [480, 480, 431, 480]


def aic(logliks=LOGLIKS, ks=KS):
    return [2 * k - 2 * loglik for loglik, k in zip(logliks, ks, strict=True)]


def bic(sizes=SAME, logliks=LOGLIKS, ks=KS):
    return [k * math.log(n) - 2 * loglik for loglik, k, n in zip(logliks, ks, sizes, strict=True)]


def aicc(sizes):
    return [score + 2 * k * (k + 1) / (n - k - 1) for score, k, n in zip(aic(), KS, sizes, strict=True)]


def times(factor, numbers):
    return [factor * number for number in numbers]


def slipped(numbers):
    return [numbers[0], numbers[1] - 12, *numbers[2:]]


SHRUNK = [828.7, 824.4, 741.3, 822.0]  # the third model's score is in proportion to FEWER
LARGE_SAMPLE = [round(score, 1) for score in aicc([9000] * 4)]
HANNAN_QUINN = [2 * k * math.log(math.log(480)) - 2 * loglik for loglik, k in zip(LOGLIKS, KS, strict=True)]
SIZE, MISMATCH, REVERSED = "sample-size-differs", "score-mismatch", "larger-is-better"
# Each table's columns, and a rule that must refuse it, or None if it is sound.
TABLES = [
    ({"AIC": SHRUNK, "Claims": FEWER}, SIZE),
    ({"nRecords": FEWER, "AIC": SHRUNK}, SIZE),
    ({"AIC": SHRUNK, "# policies": FEWER}, SIZE),
    ({"AIC": aic(), "Cases used in fit": FEWER}, SIZE),
    ({"AIC": SHRUNK, "Rows in calibration window": FEWER}, "column-may-count-records"),
    ({"AIC": SHRUNK, "n_train": FEWER}, SIZE),
    ({"AIC": SHRUNK, "n": SAME, "Obs. used": FEWER}, SIZE),
    ({"AIC": SHRUNK, "Sample count": ["12,480", "12,480", "11,431", "12,480"]}, SIZE),
    ({"Umfang": FEWER, "AIC": aic(), "BIC": bic(FEWER)}, SIZE),
    ({"T": FEWER, "k": KS, "logLik": LOGLIKS, "BIC": bic(FEWER)}, SIZE),
    ({"m": [30, 30, 22, 30], "k": KS, "AIC": aic(), "AICc": aicc([30, 30, 22, 30])}, SIZE),
    ({"AIC": SHRUNK, "Claims": FEWER, "data": "xxxx", "response": "yyyy", "unit": "zzzz"}, SIZE),
    ({"objective": times(-1, LOGLIKS), "dim": KS, "AIC": slipped(aic())}, MISMATCH),
    ({"Anpassung": times(-2, LOGLIKS), "k": KS, "AIC": slipped(aic())}, MISMATCH),
    ({"logLik": LOGLIKS, "complexity": KS, "AIC": slipped(aic())}, MISMATCH),
    ({"fit": LOGLIKS, "size": KS, "n": SAME, "BIC": slipped(bic())}, MISMATCH),
    ({"logLik": LOGLIKS, "trace": [2.4, 3.7, 4.1, 6.9], "AIC": slipped(aic(ks=[2.4, 3.7, 4.1, 6.9]))}, MISMATCH),
    ({"logLik": LOGLIKS[:2], "Total_Parameters": KS[:2], "AIC": slipped(aic())[:2]}, MISMATCH),
    ({"logLik": POSITIVE, "df": KS, "AIC": times(-1, aic(POSITIVE))}, REVERSED),
    ({"logLik": POSITIVE, "df": KS, "BIC": times(-0.5, bic(SAME, POSITIVE))}, REVERSED),
    ({"Likelihood": POSITIVE, "p": KS, "AIC": times(-1, aic(POSITIVE))}, REVERSED),
    ({"objective": POSITIVE, "dim": KS, "n": SAME, "BIC": times(-1, bic(SAME, POSITIVE))}, REVERSED),
    ({"logLik": POSITIVE, "params": KS, "AIC": times(0.5, aic(POSITIVE))}, "score-halved"),
    ({"logLik": POSITIVE, "df": KS, "n": SAME, "AIC": times(1 / 480, aic(POSITIVE))}, "score-per-observation"),
    ({"logLik": POSITIVE, "d.f.": KS, "BIC": times(1 / 480, bic(SAME, POSITIVE))}, "score-per-observation"),
    # Near misses
    ({"AIC": aic(), "Claims": SAME}, None),
    ({"AIC": aic(), "Predicted claims": [481, 478, 479, 477]}, None),
    ({"AIC": aic(), "Large claims flagged": [31, 12, 19, 44]}, None),
    ({"AIC": aic(), "Bootstrap samples": [1000, 500, 1000, 2000]}, None),
    ({"AIC": aic(), "Claim cost": [5120, 5233, 4980, 5011]}, None),
    ({"AIC": aic(), "BIC": bic(), "k": KS, "Cases": [35, 61, 48, 90]}, None),
    ({"AIC": aic(), "BIC": [round(x, 1) for x in bic()], "Resid. Df": [480 - k for k in KS]}, None),
    ({"AIC": aic(), "AICc": LARGE_SAMPLE, "k": KS, "Evals": [5200, 8100, 6400, 9900]}, None),
    ({"Order": [1, 2, 3, 4], "logLik": LOGLIKS, "AIC": aic(ks=[1, 2, 3, 3])}, None),
    ({"components": [1, 1, 1, 2], "logLik": LOGLIKS, "BIC": bic(ks=[2, 2, 2, 5])}, None),
    ({"k": KS, "BIC": bic(), "HQIC": HANNAN_QUINN}, None),
    ({"logLik": LOGLIKS, "df": [480 - k for k in KS], "AIC": aic()}, None),
    ({"objective": times(-1, LOGLIKS), "dim": KS, "T": SAME, "AIC": aic(), "BIC": bic()}, None),
    ({"AIC": [10, 12, 14, 40], "AIC (%)": [66.5, 24.5, 9.0, 0.0]}, None),
    ({"% AIC": [-75, -70, -65, 0], "AIC": [10, 12, 14, 40]}, None),
    ({"AIC (80% sample)": aic()}, None),
]


def written(columns):
    cells = [[f"{cell:.7g}" if isinstance(cell, float) else str(cell) for cell in each] for each in columns.values()]
    return [["Model", *columns], *map(list, zip("ABCD", *cells, strict=False))]


@pytest.mark.parametrize("as_text", [False, True])
@pytest.mark.parametrize(("columns", "rule"), TABLES, ids=[", ".join(columns) for columns, _ in TABLES])
def test_columns(columns, rule, as_text):
    (verdict,) = found = verdicts(sheet(written(columns), as_text))
    if rule is None:
        assert (verdict.status, alarms(found)) == ("unverified", set())
    else:
        assert verdict.status == "refused"
        assert rule in {name for name, _ in alarms(found)}
    if rule == MISMATCH:
        assert {cell[1:] for _, cell in alarms(found)} == {"3"}


def test_every_convention_of_the_rules_is_tried():
    assert {factor for rule in load_rules().rules.values() for factor in rule.entry.get("factors", ())} <= {
        form.factor for form in FORMS
    }


def test_a_count_of_records_is_no_label():
    rows = [row[1:] for row in written({"train_rows": FEWER, "AIC": aic(), "BIC": bic(FEWER)})]
    assert (SIZE, "A4") in alarms(verdicts(sheet(rows)))


def test_shares_alone_are_no_scores():
    assert verdicts(sheet(written({"AIC %": [66.5, 24.5, 9.0, 0.0]}))) == []


@pytest.mark.parametrize(
    "below", [["Model|AIC|Notes|BIC", "X|5|slow|6"], ["||Checked by hand"], ["Source: own fits||March"]]
)
def test_what_stands_below_an_empty_column_does_not_part_the_table(below):
    lines = ["Model|AIC||delta", "A|244.2||5.6", "B|238.6||0", "", "", *below]
    found = verdicts(sheet([line.split("|") for line in lines]))
    assert [verdict.labels for verdict in found if verdict.labels != ["X"]] == [["A", "B"]]
