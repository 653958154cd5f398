"""Synthetic listings with a trend and classes."""

import csv

import numpy as np

from tests.support.tables import block

YEARS = np.arange(2018, 2026)
ZONES = {"north": 1.0, "east": 0.6, "south": 1.6}
COVERS = {"fire": 1.0, "water": 1.25}


def _terms(random, size, trend, zones):
    year, zone = random.choice(YEARS, size), random.choice(list(zones), size, p=[0.5, 0.25, 0.25])
    cover = random.choice(list(COVERS), size, p=[0.65, 0.35])
    scale = (1.0 + trend) ** (year - YEARS[-1]) * np.array(
        [zones[z] * COVERS[c] for z, c in zip(zone, cover, strict=True)]
    )
    return {"year": year, "zone": zone, "cover": cover}, scale


def claims(losses=900, trend=0.08, zones=ZONES, deductibles=(500, 2_000), limit=60_000, seed=0):
    """Lognormal losses, of which those above their deductibles are listed."""
    random = np.random.default_rng(seed)
    terms, scale = _terms(random, losses, trend, zones)
    amount = np.minimum(scale * random.lognormal(8.6, 1.2, losses), limit or np.inf).round(2)
    deductible = random.choice(deductibles, losses)
    columns = {"amount": amount, "deductible": deductible, **terms}
    columns |= {"limit": np.full(losses, limit)} if limit else {}
    return {header: column[amount > deductible].tolist() for header, column in columns.items()}


def counts(size=1_500, trend=-0.05, seed=0):
    """Negative binomial."""
    random = np.random.default_rng(seed)
    terms, scale = _terms(random, size, trend, ZONES)
    exposure = random.uniform(0.2, 3, size).round(2)
    columns = {"claims": random.poisson(0.5 * exposure * scale * random.gamma(2, 0.5, size)), "exposure": exposure}
    return {header: column.tolist() for header, column in (columns | terms).items()}


def rows(columns):
    return [list(columns), *map(list, zip(*columns.values(), strict=True))]


def as_range(columns):
    return block(*rows(columns))


def saved(columns, path):
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows(columns))
    return path
