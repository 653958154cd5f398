"""Fit the sample data by maximum likelihood and write samples.toml. Needs SciPy and statsmodels; nothing imports it
but `python -m xlaic.templates.build --refit` and the tests."""

import json
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy import optimize, stats  # type: ignore[import-untyped]

from xlaic.templates.build import samples
from xlaic.templates.build.samples import Row


def maximise(loglik: Callable[..., float], start: Sequence[float]) -> tuple[list[float], float]:
    """The positive parameters at the maximum, rounded as software prints them, and the maximum."""
    options = {"xatol": 1e-8, "fatol": 1e-10, "maxfev": 5000}
    found = optimize.minimize(lambda p: -loglik(*np.exp(p)), np.log(start), method="Nelder-Mead", options=options)
    return [float(f"{value:.6g}") for value in np.exp(found.x)], -float(found.fun)


def _glm(rows: Sequence[Row], formula: str, family: str) -> Any:
    import pandas  # type: ignore[import-untyped]
    import statsmodels.api as sm  # type: ignore[import-untyped]

    law = sm.families.Gamma(sm.families.links.Log()) if family == "Gamma" else getattr(sm.families, family)()
    return sm.GLM.from_formula(formula, pandas.DataFrame(rows), family=law).fit(tol=1e-12)


def _densities(fit: Any, family: str) -> Any:
    """Each amount's log-density, with the dispersion too at its maximum: statsmodels takes a moment estimate."""
    y, mean = fit.model.endog, np.asarray(fit.fittedvalues)
    if family == "Gaussian":
        return stats.norm.logpdf(y, mean, np.std(y - mean)) - y  # y is the logarithm of the amount
    (shape,), _ = maximise(lambda shape: stats.gamma.logpdf(y, shape, scale=mean / shape).sum(), [1])
    return stats.gamma.logpdf(y, shape, scale=mean / shape)


def compare() -> list[Row]:
    claims = samples.motor_claims()
    rows = []
    for label, formula, family in (
        ("Gamma, no factors", "size ~ 1", "Gamma"),
        ("Gamma, power", "size ~ power", "Gamma"),
        ("Gamma, power + age", "size ~ power + age", "Gamma"),
        ("Lognormal, power", "ln ~ power", "Gaussian"),
        ("Lognormal, power + age", "ln ~ power + age", "Gaussian"),
    ):
        fit = _glm(claims, formula, family)
        loglik = round(float(_densities(fit, family).sum()), 4)
        rows.append({"model": label, "loglik": loglik, "k": len(fit.params) + 1, "n": len(claims)})
    return rows


def segments() -> list[Row]:
    everyone = samples.portfolio()
    runs = ("1", "age", "age + power", "age + urban", "age + power + urban", "age*power + urban")
    rows = []
    for name in ("All regions", *samples.REGIONS):
        policies = [policy for policy in everyone if name in ("All regions", policy["region"])]
        for terms in runs:
            fit = _glm(policies, f"count ~ {terms}", "Poisson")
            label = "intercept only" if terms == "1" else terms
            scores = {"loglik": round(float(fit.llf), 4), "k": len(fit.params), "n": len(policies)}
            rows.append({"set": name, "model": label, **scores})
    return rows


def fit_all() -> dict[str, list[Row]]:
    return {
        "compare": compare(),
        "segments": segments(),
    }


def as_toml(fits: dict[str, list[Row]]) -> str:
    lines = ["# Maximum-likelihood fits to synthetic data, written by `python -m xlaic.templates.build --refit`."]
    for name, rows in fits.items():
        entries = (", ".join(f"{key} = {json.dumps(value)}" for key, value in row.items()) for row in rows)
        lines += ["", f"{name} = [", *(f"    {{ {entry} }}," for entry in entries), "]"]
    return "\n".join(lines) + "\n"
