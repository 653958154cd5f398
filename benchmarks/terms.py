"""Measure by simulation how honest the choice of terms and their intervals are. All the records are synthetic.

usage: python benchmarks/terms.py [SAMPLES] [SEED]
"""

import sys

import numpy as np
from scipy import stats

import xlaic

YEARS, SCALES, DEDUCTIBLES = np.arange(2016, 2026), np.array([1.0, 0.7, 1.4]), [1_000, 5_000]
ATTACHMENT, LIMIT = 100_000, 150_000
CURVES = {
    "lognormal": (stats.lognorm(1.4, scale=6_000), 1_500),
    "Pareto": (stats.lomax(1.8, scale=12_000), 1_500),
    "Pareto, 300 losses": (stats.lomax(1.8, scale=12_000), 300),
    "large losses": (stats.lomax(1.5, scale=600), 2_500),  # few pass the deductibles, and those are nearly a power
}


def factors(random, size, trend, scales):
    year, zone = random.choice(YEARS, size), random.choice(3, size, p=[0.5, 0.25, 0.25])
    return year, zone, (1 + trend) ** (year - YEARS[-1]) * scales[zone]


def severity(random, name, trend, scales):
    curve, losses = CURVES[name]
    size = random.poisson(losses)
    year, zone, scale = factors(random, size, trend, scales)
    amount, deductible = scale * curve.rvs(size, random_state=random), random.choice(DEDUCTIBLES, size)
    columns = {"amount": amount, "deductible": deductible, "year": year, "zone": zone}
    claims = {header: column[amount > deductible] for header, column in columns.items()}
    fits = xlaic.fit_severity(claims, layers=f"{LIMIT} xs {ATTACHMENT}", years=len(YEARS), by="zone")
    grid = np.linspace(ATTACHMENT, ATTACHMENT + LIMIT, 500)
    cost = np.trapezoid(curve.sf(grid / scales[:, None]), grid) @ [0.5, 0.25, 0.25]
    return fits, cost * losses / len(YEARS)


def frequency(random, name, trend, scales):
    year, zone, scale = factors(random, 3_000, trend, scales)
    exposure = random.uniform(0.1, 2, len(year))
    claims = random.poisson(0.3 * exposure * scale * random.gamma(2, 0.5, len(year)))
    return xlaic.fit_frequency({"claims": claims, "exposure": exposure, "year": year, "zone": zone}, by="zone"), None


def holds(effect, truth):
    return bool(effect and effect.interval and effect.interval[0] <= truth <= effect.interval[1])


def outcome(draw, random, name):
    idle, _ = draw(random, name, 0.0, np.ones(3))
    fits, cost = draw(random, name, 0.05, SCALES)
    price = next(iter(fits.prices.values())) if cost else None
    relativities = fits.relativities.get("zone", {})
    base = next((int(level) for level, effect in relativities.items() if not effect.interval), 0)
    level = 1 if base == 2 else 2
    return (
        idle.best.terms.trend,
        bool(idle.best.terms.classed),
        holds(fits.trend, 0.05),
        holds(relativities.get(str(level)), SCALES[level] / SCALES[base]),
        holds(price, cost) if cost else np.nan,
        not 1 / 3 < price.annual_cost / cost < 3 if cost else np.nan,
        bool(fits.results.alarms),
    )


def main(samples=100, seed=0):
    random = np.random.default_rng(seed)
    theory = stats.chi2.sf(2, 1), stats.chi2.sf(4, 2)
    print("In theory an idle trend leads in {:.0%} of samples, and an idle factor in {:.0%}.".format(*theory))
    print("records | idle trend leads | idle factor leads | trend held | relativity held | cost held | 3x off | alarm")
    for draw, name in (*((severity, name) for name in CURVES), (frequency, "negative binomial")):
        shares = np.mean([outcome(draw, random, name) for _ in range(samples)], axis=0)
        print(name, *(f"{share:.0%}" for share in shares), sep=" | ", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
