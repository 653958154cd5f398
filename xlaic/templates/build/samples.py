"""The synthetic data of the templates, and the fits to it that `sample_fits` stored in samples.toml.

Only `random()` is drawn on, since Python promises the same stream from it in every version.
"""

import math
import tomllib
from collections.abc import Sequence
from importlib.resources import files
from random import Random
from statistics import NormalDist
from typing import Any, TypeVar

Row = dict[str, Any]
T = TypeVar("T")
REGIONS = ("North", "South", "West")


def stored(name: str) -> list[Row]:
    rows: list[Row] = tomllib.loads(files(__package__).joinpath("samples.toml").read_text("utf-8"))[name]
    return rows


def normal(random: Random) -> float:
    return NormalDist().inv_cdf(random.random())


def choose(random: Random, choices: Sequence[T]) -> T:
    return choices[int(random.random() * len(choices))]


def poisson(random: Random, mean: float) -> int:
    count, product = 0, random.random()
    while product > math.exp(-mean):
        count, product = count + 1, product * random.random()
    return count


def claims() -> list[Row]:
    """Lognormal losses, reported above a deductible and capped at a limit."""
    random = Random(3)
    rows: list[Row] = []
    while len(rows) < 300:
        loss = round(math.exp(9.7 + 1.0 * normal(random)))
        deductible, limit = choose(random, (0, 250, 500, 1000)), choose(random, (50_000, 100_000, 500_000, None))
        if loss > deductible:
            amount = min(loss, limit or loss)
            rows.append({"id": f"Sample {len(rows) + 1}", "amount": amount, "deductible": deductible, "limit": limit})
    return rows


def policies() -> list[Row]:
    """Poisson counts with a lognormal risk level, so that no candidate is the model that made them."""
    random = Random(1)
    rows = []
    for number in range(1, 401):
        exposure = choose(random, (0.25, 0.5, 0.75, 1, 1, 1, 2, 3))
        count = poisson(random, exposure * math.exp(-0.4 + 0.4 * normal(random)))
        rows.append({"id": f"Sample {number}", "exposure": exposure, "count": count})
    return rows


def portfolio(size: int = 6000) -> list[Row]:
    """Policies with rating factors, a claim count and the size of one claim. Age matters most in the west."""
    random = Random(1)
    rows = []
    for _ in range(size):
        region, age, power, urban = choose(random, REGIONS), normal(random), normal(random), choose(random, (0, 1))
        slope = {"North": -0.2, "South": -0.23, "West": -0.52}[region]
        count = poisson(random, math.exp(-1.6 + slope * age + 0.1 * power + 0.1 * urban))
        amount = round(math.exp(7.6 + 0.2 * power - 0.07 * age + 0.55 * normal(random)))
        rows.append({"region": region, "age": age, "power": power, "urban": urban, "count": count, "size": amount})
    return rows


def motor_claims() -> list[Row]:
    return [{**row, "ln": math.log(row["size"])} for row in portfolio(150)]
