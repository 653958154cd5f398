"""Inputs that use the parts of the compare template which its sample leaves alone."""

from tests.templates.workbooks import Filling

BASIS = {"data": "motor 2025", "response": "claim amount", "observation": "claim", "likelihood": "full"}
_PLAIN = {**BASIS, "n": 150, "unit": "USD", "transform": "none"}
_RESCALED = {**_PLAIN, "rescale": "yes", "n_exact": 150}
_ON_LOGS = {**_RESCALED, "transform": "ln", "sum_of_logs": 1141.588}
# The sample's models, as fitted in dollars, in thousands and on logs.
FITS = [
    {**_PLAIN, "model": "Gamma, no factors", "loglik": -1281.932, "k": 2},
    {**_PLAIN, "model": "Gamma, power", "loglik": -1266.7791, "k": 3},
    {**_RESCALED, "model": "Gamma, power + age", "loglik": -229.8358, "k": 4, "unit": "USD thousands"},
    {**_ON_LOGS, "model": "Lognormal, power", "loglik": -122.8395, "k": 3},
    {**_ON_LOGS, "model": "Lognormal, power + age", "loglik": -122.1212, "k": 4},
]
CLAIMS = [f"M{number:03}" for number in range(1, 61)]
LEFT_OUT = CLAIMS[2::5]
COMMON = [claim for claim in CLAIMS if claim not in LEFT_OUT]


def _shares(claims, total):
    """Uneven terms that add up to the total."""
    sizes = [3 + place % 7 for place in range(len(claims))]
    return {claim: total * size / sum(sizes) for claim, size in zip(claims, sizes, strict=True)}


# A has -180 on all 60 claims, and -130 on the 48 where B has -137.
LIST_A = dict(sorted((_shares(COMMON, -130) | _shares(LEFT_OUT, -50)).items()))
LIST_B = _shares(COMMON, -137)


def rescaled_with_records(rows=60, models=None):
    filling = Filling("compare", rows, models, empty=True).table("fit", FITS).set(unit_wanted="USD")
    filling.set(**{f"records_{key}": value for key, value in BASIS.items()})
    for number, label, k, refitted, logliks in ((1, "A", 2, "no", LIST_A), (2, "B", 3, "yes", LIST_B)):
        facts = {"label": label, "k": k, "unit": "USD thousands", "refitted": refitted}
        lists = {"id": [*logliks][:rows], "loglik": [*logliks.values()][:rows]}
        filling.set(**{f"record_{key}_{number}": value for key, value in (facts | lists).items()})
    return filling
