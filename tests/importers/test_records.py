"""Samples with equal fingerprints: the same records, other records, or no telling."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import xlaic
from tests.importers.reading import DECLARED, by_label, refusals

pytestmark = pytest.mark.filterwarnings("ignore")


def glm(formula, rows):
    return smf.glm(formula, rows, family=sm.families.Poisson()).fit()


def arrays(rows, *names, response="claims"):
    return sm.Poisson(rows[response].to_numpy(), sm.add_constant(rows[list(names)].to_numpy())).fit(disp=0)


def frames(rows, *names):
    return sm.Poisson(rows.claims, sm.add_constant(rows[list(names)])).fit(disp=0)


def counts(values):
    return stats.poisson(np.mean(values)), values


def reset(rows):
    return rows.reset_index(drop=True)


def shuffled(rows):
    return reset(rows.sample(frac=1, random_state=1))


def half(book, which):
    """Thirty policies with no claim and thirty with one. The two halves share none."""
    return pd.concat([book[book.claims == claims][which::2][:30] for claims in (0, 1)])


def gap(book, which):
    return book.drop(book.index[book.claims == 0][which::9][:10])


def neighbour_dropped(book, which):
    """Either of two adjacent policies without a claim is left out, so the responses are the same row by row."""
    return reset(book.drop(book.index[(book.claims == 0) & (book.claims.shift(-1) == 0)][0] + which))


def permuted(book):
    return book.assign(thefts=np.random.default_rng(1).permutation(book.claims))


def sorted_in_place(book):
    first = glm("claims ~ age", book)
    book.sort_values("power", inplace=True, ignore_index=True)
    return first, glm("claims ~ age + power", book)


def table_of(fits, **declared):
    return xlaic.from_fits(dict(zip("ABCD", fits, strict=False)), **DECLARED, **declared)


DIFFERENT = {
    "disjoint": lambda b: [glm("claims ~ age", half(b, i)) for i in (0, 1)],
    "disjoint, reset": lambda b: [glm(f"claims ~ {x}", reset(half(b, i))) for i, x in enumerate(["age", "power"])],
    "disjoint, no predictors": lambda b: [glm("claims ~ 1", half(b, i)) for i in (0, 1)],
    "disjoint, by label alone": lambda b: [frames(half(b, i), x) for i, x in enumerate(["age", "power"])],
    "disjoint Series": lambda b: [counts(half(b, i).claims) for i in (0, 1)],
    "gaps, reset": lambda b: [glm(f"claims ~ {x}", reset(gap(b, i))) for i, x in enumerate(["area", "power"])],
    "gaps, named columns": lambda b: [frames(reset(gap(b, i)), "age") for i in (0, 1)],
    "gaps, arrays": lambda b: [arrays(gap(b, i), "amount") for i in (0, 1)],
    "gaps, formula and array": lambda b: (glm("claims ~ amount", reset(gap(b, 0))), arrays(gap(b, 1), "amount")),
    "one neighbour or the other": lambda b: [glm("claims ~ age", neighbour_dropped(b, i)) for i in (0, 1)],
    "another response": lambda b: (glm("claims ~ age", b), glm("thefts ~ area", permuted(b))),
    "another response, no predictors": lambda b: [glm(f"{y} ~ 1", permuted(b)) for y in ("claims", "thefts")],
    "another response, arrays": lambda b: [arrays(permuted(b), "w", response=y) for y in ("claims", "thefts")],
    "equal sums and squares": lambda b: (counts([0, 0, 3, 3] * 5), counts([0, 1, 1, 4] * 5)),
    "a null model between them": lambda b: [counts(gap(b, 0).claims.to_numpy()), *DIFFERENT["gaps, reset"](b)],
}
UNKNOWN = {
    "another order": lambda b: (arrays(b, "age"), arrays(shuffled(b), "power")),
    "another name and order": lambda b: (counts(b.claims), counts(permuted(b).thefts)),
    "gaps": lambda b: [arrays(gap(b, i), x) for i, x in enumerate(["age", "power"])],
    "sorted halves": lambda b: [arrays(half(b, i), x) for i, x in enumerate(["age", "power"])],
    "one neighbour or the other": lambda b: [arrays(neighbour_dropped(b, i), "amount") for i in (0, 1)],
}
SAME = {
    "other predictors": lambda b: (glm("claims ~ age", b), arrays(b, "power"), frames(b, "w"), counts(b.claims)),
    "shuffled": lambda b: (glm("claims ~ area", b), glm("claims ~ power", shuffled(b))),
    "shuffled, with labels": lambda b: (frames(b, "age"), frames(b.sample(frac=1, random_state=2), "power")),
    "shuffled arrays": lambda b: (arrays(b, "age"), arrays(shuffled(b), "power", "age")),
    "shuffled, coarse": lambda b: (arrays(b, "w"), arrays(shuffled(b), "power", "w")),
    "shuffled, formula and array": lambda b: (glm("claims ~ age + area", b), arrays(shuffled(b), "age")),
    "shuffled, formula and any array": lambda b: (glm("claims ~ age + area", b), frames(shuffled(b), "power")),
    "joined by a third": lambda b: (arrays(b, "age"), arrays(shuffled(b), "power"), arrays(b[::-1], "age", "power")),
    "sorted by response": lambda b: [glm(f"claims ~ {x}", reset(b.sort_values("claims"))) for x in ("age", "area")],
    "sorted in place": sorted_in_place,
    "relabelled": lambda b: [frames(b.set_axis(b.index + start), x) for start, x in ((1000, "age"), (5000, "power"))],
    "labels repeated": lambda b: [glm(f"claims ~ {x}", b.set_index("broker")) for x in ("age", "area")],
    "standardised": lambda b: (frames(b, "age"), frames(shuffled(b.assign(age=stats.zscore(b.age))), "age")),
    "capped": lambda b: (frames(b, "age"), frames(b.assign(age=b.age.clip(25, 60)), "age")),
    "banded anew": lambda b: [glm("claims ~ band", b.assign(band=pd.cut(b.age, bands))) for bands in (3, 5)],
    "collapsed": lambda b: (
        glm("claims ~ area + age", b),
        smf.glm(
            "claims ~ area",
            c := b.value_counts(["claims", "area"]).reset_index(),
            freq_weights=c["count"],
            family=sm.families.Poisson(),
        ).fit(),
    ),
    "distributions, one sorted": lambda b: (counts(b.claims), counts(np.sort(b.claims))),
    "amounts, shuffled": lambda b: (sm.OLS(b.amount, b.age).fit(), sm.OLS(shuffled(b).amount, shuffled(b).power).fit()),
}


@pytest.mark.parametrize("case", DIFFERENT)
def test_other_records_are_refused(book, case):
    table = table_of(DIFFERENT[case](book), data="motor")
    assert refusals(table) == ["records-differ"]
    assert any("not the records of" in (row["remarks"] or "") for row in by_label(table).values())


@pytest.mark.parametrize("case", UNKNOWN)
def test_records_that_cannot_be_matched_are_unverified_whatever_they_are_called(book, case):
    comparison = xlaic.compare(table_of(UNKNOWN[case](book), data="motor"))
    assert comparison.status == "unverified"
    assert '"B" cannot be shown to have used the same records' in str(comparison)


@pytest.mark.parametrize("case", SAME)
def test_the_same_records_are_consistent(book, case):
    assert xlaic.compare(table_of(SAME[case](book))).status == "consistent"


@pytest.mark.parametrize(("writer", "suffix"), [("to_csv", "csv"), ("to_xlsx", "xlsx"), ("to_template", "xlsx")])
@pytest.mark.parametrize(("cases", "status"), [(DIFFERENT, "refused"), (UNKNOWN, "unverified")])
def test_the_verdict_survives_a_file(book, tmp_path, writer, suffix, cases, status):
    path = tmp_path / f"fits.{suffix}"
    getattr(table_of(next(iter(cases.values()))(book), data="motor"), writer)(path)
    done = subprocess.run([sys.executable, "-m", "xlaic", "check", path, "--format", "json"], capture_output=True)
    assert {found["status"] for found in json.loads(done.stdout)["files"][0]["sets"]} == {status}


def test_an_excluded_fit_of_another_sample_vouches_for_nothing(book):
    excluded = {"use": {"A": "no"}, "reason": "old data"}
    old = arrays(book[:200], "age", "power")
    assert xlaic.compare(table_of([old, *UNKNOWN["gaps"](book)], **excluded)).status == "unverified"
    assert xlaic.compare(table_of([old, *SAME["shuffled"](book)], **excluded)).status == "consistent"


def test_a_density_of_ones_own_is_unverified_until_truncation_is_declared(book):
    class Shifted(stats.rv_continuous):
        def _pdf(self, x):
            return np.exp(-x)

    fits = [(family(scale=book.amount.mean()), book.amount) for family in (stats.expon, Shifted(a=0))]
    assert xlaic.compare(table_of(fits, data="motor")).not_checked == ["truncation"]
    assert xlaic.compare(table_of(fits, truncation="none")).status == "consistent"


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.permutations(range(60)), st.integers(0, 59))
def test_order_never_matters_and_one_replaced_record_always_does(order, replaced):
    random = np.random.default_rng(5)
    rows = pd.DataFrame({"claims": random.poisson(1, 60), "x": random.normal(size=60), "z": random.normal(size=60)})
    other = reset(rows.iloc[order])
    assert xlaic.compare(table_of([frames(rows, "x", "z"), frames(other, "x", "z")])).status == "consistent"
    other.loc[replaced, ["x", "z"]] = 0.123, -0.456
    assert xlaic.compare(table_of([frames(rows, "x", "z"), frames(other, "x", "z")])).status == "refused"
