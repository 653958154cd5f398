"""Whether a fit is at its maximum, whatever its optimiser says."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import stats
from statsmodels.discrete import truncated_model as truncated

from tests.importers.reading import read

pytestmark = pytest.mark.filterwarnings("ignore")
F = sm.families


@pytest.mark.parametrize("unit", [1, 1e6])
@pytest.mark.parametrize(
    "model",
    [
        sm.Logit,
        sm.Probit,
        sm.Poisson,
        sm.NegativeBinomial,
        sm.NegativeBinomialP,
        sm.GeneralizedPoisson,
        sm.ZeroInflatedPoisson,
        sm.ZeroInflatedNegativeBinomialP,
        sm.ZeroInflatedGeneralizedPoisson,
        truncated.TruncatedLFPoisson,
        truncated.TruncatedLFNegativeBinomialP,
        truncated.HurdleCountModel,
    ],
)
def test_a_count_model_is_judged_by_its_distance_from_the_maximum(book, model, unit):
    y = book.claims.clip(upper=1) if model in (sm.Logit, sm.Probit) else book.claims
    x = book.age.to_numpy() / 50
    best = model(y, sm.add_constant(x)).fit(disp=0, method="nm", maxiter=5000, xtol=1e-7, ftol=1e-10)
    slopes = [name.endswith("x1") for name in best.params.index]
    for error in (0, 0.003, 0.1):
        start = np.where(slopes, (best.params + error) / unit, best.params)
        fit = model(y, sm.add_constant(x * unit)).fit(start, disp=0, method="bfgs", gtol=1e99)
        assert np.all(fit.mle_retvals["converged"])
        assert (read(fit)["converged"] == "yes") == (best.llf - fit.llf < 0.05) == (error < 0.1)


def test_a_fit_stuck_where_alpha_or_the_inflation_vanishes_has_not_converged(book):
    x = sm.add_constant(book.age.to_numpy())
    poisson = sm.Poisson(book.claims, x).fit(disp=0).params
    for fit in (
        sm.NegativeBinomial(book.claims, x).fit([*poisson, 1e-9], disp=0),
        sm.ZeroInflatedPoisson(book.claims, x).fit([-25, *poisson], disp=0),
    ):
        assert (fit.mle_retvals["converged"], read(fit)["converged"]) == (True, "no")


@pytest.mark.parametrize("model", [sm.NegativeBinomial, sm.ZeroInflatedPoisson])
@pytest.mark.parametrize("gtol", [1e-5, 1e-4, 1e-14])
def test_a_fit_on_its_way_to_the_poisson_is_sound_and_ties_with_it(model, gtol):
    random = np.random.default_rng(2)
    x = sm.add_constant(random.normal(size=5000))
    y = random.binomial(4, 0.1 * np.exp(0.2 * x[:, 1]))  # less dispersed than a Poisson
    row = read(model(y, x).fit(disp=0, maxiter=200, gtol=gtol))
    assert (row["converged"], row["k"]) == ("yes", 3)
    assert row["loglik"] == pytest.approx(sm.Poisson(y, x).fit(disp=0).llf, abs=0.05)


def test_separation_is_sound(book):
    rows = book.assign(lapsed=1 * (book.age > 45), claims=book.claims * (book.area != "C"))
    rows["any"] = rows.claims.clip(upper=1)
    fits = [
        smf.glm("lapsed ~ age", rows, family=F.Binomial()).fit(),
        smf.glm("claims ~ area + age", rows, family=F.Poisson()).fit(),
        smf.poisson("claims ~ area + age", rows).fit(disp=0),
        smf.logit("any ~ area + age", rows).fit(disp=0),
        smf.probit("any ~ area + age", rows).fit(disp=0),
    ]
    assert [read(fit)["converged"] for fit in fits] == ["yes"] * 5


@pytest.mark.parametrize(
    ("response", "family"),
    [
        ("claims", F.Poisson()),
        ("claims", F.Poisson(F.links.Identity())),
        ("claims", F.NegativeBinomial(alpha=0.7)),
        ("lapses + I(trials - lapses)", F.Binomial(F.links.CLogLog())),
        ("amount", F.Gamma()),
        ("amount", F.InverseGaussian(F.links.Log())),
        ("amount", F.Gaussian(F.links.Log())),
        ("total", F.Tweedie(var_power=1.5)),
    ],
)
def test_a_glm_stopped_by_a_loose_tolerance_has_not_converged(book, response, family):
    model = smf.glm(f"{response} ~ age", book, family=family)
    best = model.fit()
    stopped = model.fit(best.params * [1, 1.5], method="bfgs", gtol=1e99, max_start_irls=0)
    assert stopped.mle_retvals["converged"]
    assert [read(fit)["converged"] for fit in (best, stopped)] == ["yes", "no"]


def test_a_mixed_model_is_searched_over_its_variances(book):
    model = smf.mixedlm("np.log(amount) ~ age", book, groups="broker")
    best, stopped = model.fit(reml=False), model.fit(reml=False, gtol=1e99)
    assert stopped.converged and stopped.llf < best.llf - 1
    assert [read(fit)["converged"] for fit in (best, stopped)] == ["yes", "no"]


def test_a_variance_of_zero_is_sound():
    rows = pd.DataFrame({"y": np.tile([1.0, 2, 4, 8, 9], 10), "group": np.arange(50) // 5})
    row = read(smf.mixedlm("y ~ 1", rows, groups="group").fit(reml=False))
    assert (row["converged"], row["loglik"]) == ("yes", pytest.approx(smf.ols("y ~ 1", rows).fit().llf, abs=0.01))


def test_whole_parameters_are_searched_too(book):
    mean = book.claims.mean()
    fits = [stats.poisson(3), stats.nbinom(9, 9 / (9 + mean)), stats.nbinom(1, 1 / (1 + mean))]
    assert [read((fit, book.claims, ["loc"]))["converged"] for fit in fits] == ["no", "no", "yes"]
