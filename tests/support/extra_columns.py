"""Sound synthetic tables with columns that have nothing to do with the basis."""

import math

FAMILIES = ["Gamma", "Lognormal", "Weibull", "Burr", "Pareto", "Loglogistic", "Exponential", "Inverse Gaussian"]
FORMULAS = ["null", "age", "area", "age + area", "age * area", "age + power", "age + log(value)", "full"]
HEADERS = [
    "Iterations",
    "Run by",
    "Mean",
    "Size",
    "Scale",
    "Ref",
    "X1",
    "Version",
    "Time",
    "KS",
    "Status",
    "Batch",
    "Wert",
]
WORDS = [["team 1", "team 2"], ["ok", "slow", "check"], ["yes", "no"], ["R", "SAS", "Emblem"], ["a", "b", "k", "m"]]


def extra_cells(random, size):
    level, words = 10 ** random.uniform(1, 6), random.choice(WORDS)
    draw = random.choice(
        [
            lambda: float(random.randint(1, 12)),
            lambda: float(random.randint(5, 200)),
            lambda: float(random.randint(100, 5000)),
            lambda: float(round(level * random.uniform(0.8, 1.2))),
            lambda: float(random.choice([100, 200, 500, 1000])),
            lambda: round(random.random(), random.randint(2, 4)),
            lambda: round(level * random.uniform(0.5, 2), 2),
            lambda: random.choice(words),
            lambda: f"2026-{random.randint(1, 12):02}-{random.randint(1, 28):02}",
        ]
    )
    return [draw() for _ in range(size)]


def sound_table(random):
    """Two to eight models of one sample, whose log-likelihoods lie up to a fifth apart, and one to three extras."""
    size, n = random.choice([2, 2, 3, 3, 4, 5, 6, 8]), int(10 ** random.uniform(1.4, 4))
    best, spread = -n * random.uniform(0.3, 10), random.choice([0.002, 0.01, 0.05, 0.2])
    logliks = [round(best * (1 + spread * random.random()), 2) for _ in range(size)]
    ks = [float(random.randint(1, 5)) for _ in range(size)]
    figures = {
        "LogL": logliks,
        "k": ks,
        "n": [float(n)] * size,
        "AIC": [round(2 * k - 2 * loglik, 2) for k, loglik in zip(ks, logliks, strict=True)],
        "BIC": [round(k * math.log(n) - 2 * loglik, 2) for k, loglik in zip(ks, logliks, strict=True)],
    }
    names = random.choice(["AIC", "AIC", "LogL k", "LogL k AIC", "AIC BIC", "k AIC BIC", "n AIC", "LogL k n AIC BIC"])
    labels = random.sample(random.choice([FAMILIES, FORMULAS, list("ABCDEFGH")]), size)
    columns = [["Model", *labels], *([name, *figures[name]] for name in names.split())]
    for header in random.sample(HEADERS, random.randint(1, 3)):
        columns.insert(random.randint(0, len(columns)), [header, *extra_cells(random, size)])
    return [list(row) for row in zip(*columns, strict=True)]
