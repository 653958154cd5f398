"""Constants that a fit was handed are asked about when, and only when, the weights depend on them."""

import ast
import re

import numpy as np
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import stats

import xlaic
from tests.importers.reading import DECLARED, read, refusals
from xlaic.errors import XlaicError

pytestmark = pytest.mark.filterwarnings("ignore")
F = sm.families


def negbin(book, alpha, terms="age"):
    return smf.glm(f"claims ~ {terms}", book, family=F.NegativeBinomial(alpha=alpha)).fit()


def poisson(book):
    return smf.glm("claims ~ age", book, family=F.Poisson()).fit()


@pytest.mark.parametrize("alpha", [0.06, 0.06258, 1.0])
def test_typing_either_answer_gives_its_weights(book, alpha):
    fits = {"NB": negbin(book, alpha), "Poisson": poisson(book)}
    with pytest.raises(XlaicError, match=f'"NB" was handed alpha = {alpha:g}') as question:
        xlaic.from_fits(fits)
    answers = map(ast.literal_eval, re.findall(r"k=(\{.*?\})", str(question.value)))
    ratios = [xlaic.compare(xlaic.from_fits(fits, k=k)).ratio("NB", "Poisson") for k in answers]
    assert ratios == pytest.approx(np.exp(fits["NB"].llf - fits["Poisson"].llf - np.array([1, 0])))


def test_a_grid_of_powers_and_a_given_scale_are_asked_about(book):
    powers = {p: smf.glm("total ~ age", book, family=F.Tweedie(var_power=p)).fit() for p in (1.3, 1.5)}
    with pytest.raises(XlaicError, match=re.escape("k={1.3: 4, 1.5: 4}")):
        xlaic.from_fits(powers)
    gamma = smf.glm("amount ~ age", book, family=F.Gamma(F.links.Log()))
    with pytest.raises(XlaicError, match=re.escape('"A" was handed scale = 0.512345678')):
        xlaic.from_fits({"A": gamma.fit(scale=0.512345678), "B": gamma.fit()})


def test_one_constant_for_all_matters_only_to_aicc(book):
    fits = {"A": negbin(book, 0.734), "B": negbin(book, 0.734, "age + area")}
    table = xlaic.from_fits(fits, **DECLARED)
    for criterion in ("AIC", "BIC"):
        assert xlaic.compare(table, criterion).status == "consistent"
    assert refusals(table, "AICc") == ["k-unknown-for-aicc"]
    assert xlaic.compare(xlaic.from_fits(fits, k={"A": 3, "B": 5}), "AICc").status == "unverified"
    with pytest.raises(XlaicError, match='"B" was handed'):
        xlaic.from_fits(fits, k={"A": 3})


def test_an_excluded_model_is_not_asked_about(book):
    table = xlaic.from_fits({"NB": negbin(book, 0.5), "Poisson": poisson(book)}, use={"NB": False}, reason="not filed")
    assert dict(xlaic.compare(table).weights) == {"Poisson": 1}


def test_scipy_asks_about_a_value_just_off_the_peak_and_about_a_deductible(book):
    shape = stats.gamma.fit(book.amount, floc=0)[0] * 1.015
    with pytest.raises(XlaicError, match="fixed or estimated"):
        read((stats.gamma(*stats.gamma.fit(book.amount, fa=shape, floc=0)), book.amount))
    claims = np.append(book.amount + 1250, 1250)
    with pytest.raises(XlaicError, match="whether loc = 1250 was fixed"):
        read((stats.expon(*stats.expon.fit(claims, floc=1250)), claims))
