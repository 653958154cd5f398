"""Fit the sample data by maximum likelihood and write samples.toml. Needs SciPy and statsmodels; nothing imports it
but `python -m xlaic.templates.build --refit` and the tests."""

import json
import math
from collections.abc import Callable, Sequence
from random import Random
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
    """Each record's log-density, with the dispersion too at its maximum: statsmodels takes a moment estimate."""
    y, mean = fit.model.endog, np.asarray(fit.fittedvalues)
    if family == "Gaussian":
        return stats.norm.logpdf(y, mean, np.std(y - mean))
    (shape,), _ = maximise(lambda shape: stats.gamma.logpdf(y, shape, scale=mean / shape).sum(), [1])
    return stats.gamma.logpdf(y, shape, scale=mean / shape)


def compare() -> list[Row]:
    claims = samples.motor_claims()
    rescale = {"rescale": "yes", "n_exact": len(claims)}
    logs = {"transform": "ln", **rescale, "sum_of_logs": round(sum(claim["ln"] for claim in claims), 4)}
    rows = []
    for label, formula, family, basis in (
        ("Gamma, no factors", "size ~ 1", "Gamma", {}),
        ("Gamma, power", "size ~ power", "Gamma", {}),
        ("Gamma, power + age", "thousands ~ power + age", "Gamma", {"unit": "USD thousands", **rescale}),
        ("Lognormal, power", "ln ~ power", "Gaussian", logs),
        ("Lognormal, power + age", "ln ~ power + age", "Gaussian", logs),
    ):
        fit = _glm(claims, formula, family)
        loglik = round(float(_densities(fit, family).sum()), 4)
        rows.append({"model": label, "loglik": loglik, "k": len(fit.params) + 1, "n": len(claims), **basis})
    return rows


def records() -> list[Row]:
    """A is a lognormal on 60 claims, in thousands. B is a gamma regression on the 48 that have a credit score.

    The claims' levels and spread are solved for, so that the totals are round: -180 and -130 for A, -137 for B.
    """
    random = Random(4)
    draws, scores = (np.array([samples.normal(random) for _ in range(60)]) for _ in range(2))
    common = np.arange(60) % 5 != 2

    def densities(knobs: Sequence[float]) -> tuple[Any, Any]:
        logs = np.where(common, knobs[0], knobs[1]) + knobs[2] * draws
        scored = [{"size": math.exp(y), "score": score} for y, score in zip(logs[common], scores[common], strict=True)]
        a = stats.norm.logpdf(logs, logs.mean(), logs.std()) - logs
        return a, _densities(_glm(scored, "size ~ score", "Gamma"), "Gamma")

    def misses(knobs: Sequence[float]) -> list[float]:
        a, b = densities(knobs)
        return [a.sum() + 180, a[common].sum() + 130, b.sum() + 137]

    a, b = densities(optimize.fsolve(misses, [1, 2, 1.3]))
    ids = np.array([f"M{number:03}" for number in range(1, 61)])
    return [
        {"model": model, "id": str(claim), "loglik": round(float(value), 10)}
        for model, claims, values in (("A", ids, a), ("B", ids[common], b))
        for claim, value in zip(claims, values, strict=True)
    ]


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
        "records": records(),
        "segments": segments(),
    }


def as_toml(fits: dict[str, list[Row]]) -> str:
    lines = ["# Maximum-likelihood fits to synthetic data, written by `python -m xlaic.templates.build --refit`."]
    for name, rows in fits.items():
        entries = (", ".join(f"{key} = {json.dumps(value)}" for key, value in row.items()) for row in rows)
        lines += ["", f"{name} = [", *(f"    {{ {entry} }}," for entry in entries), "]"]
    return "\n".join(lines) + "\n"
