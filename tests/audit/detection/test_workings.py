"""Synthetic sheets on which blocks of estimates lie under and between the tables."""

import math

from hypothesis import given
from hypothesis import strategies as st

from tests.audit.detection.test_blocks import read

ESTIMATES = {"Exponential": ["theta"], "Gamma": ["shape", "scale"], "Burr": ["alpha", "gamma", "theta"]}
HEADERS = [["Model", "AIC"], ["Model", "k", "AIC"], ["Model", "logL", "k", "AIC"], ["Model", "AIC", "k", "logL"]]


@st.composite
def sheets(draw):
    """The rows, and the scores of each table. The last model of the first table may have lost its figures."""
    header, names = draw(st.sampled_from(HEADERS)), draw(st.permutations(list(ESTIMATES)))
    title = draw(st.sampled_from(["{}", "{} fit", "{} parameters"]))
    lost = draw(st.sampled_from([None, names[-1]]))
    rows, sets = [], []
    for level in draw(st.sampled_from([[-600.0], [-600.0, -150.0]])):
        fits = {name: (level - 1.5 * place, float(len(ESTIMATES[name]))) for place, name in enumerate(names)}
        sets.append({name: 2 * k - 2 * loglik for name, (loglik, k) in fits.items() if sets or name != lost})
        rows.append(header)
        for name, (loglik, k) in fits.items():
            figures = {"logL": loglik, "k": k, "AIC": sets[-1][name]} if name in sets[-1] else {}
            rows.append([name, *map(figures.get, header[1:])])
        for name, (loglik, _) in fits.items():
            rows += [*[[]] * draw(st.integers(1, 3)), [title.format(name)]]
            rows += [[caption, draw(st.sampled_from([0.7, 2.0, 9.9, 1210.0, 45000.0]))] for caption in ESTIMATES[name]]
            rows += draw(st.sampled_from([[], [["Log-likelihood", loglik]]]))
        rows.append([])
    return rows, sets, lost


@given(sheets())
def test_estimates_change_no_verdict(made):
    rows, expected, lost = made
    _, sets, findings = read({"Fits": rows})
    assert [{name: score for name, score in each.items() if not math.isnan(score)} for each in sets] == expected
    faults = {rule for rule, _ in findings} - {"blocks-not-compared"}  # which is only a note
    assert "score-blank" in faults if lost else not faults
