"""Time `xlaic fit` with a year and factors, beside R's survreg and glm, on synthetic records (Unix).

usage: python terms_speed.py [RECORDS ...]     by default 2000, 100000 and 1000000
"""

import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
from fit import HERE, run

FAMILIES = {"severity": "Exponential,Weibull,Lognormal,Loglogistic", "frequency": "Poisson,Negative binomial"}
MOST_FOR_R = 100_000
PRICED = ["--layer", "100k xs 100k", "--years", "10"]


def write_records(path, kind, size):
    random = np.random.default_rng(size)
    year, region, channel = random.integers(2016, 2026, size), random.integers(0, 8, size), random.integers(0, 3, size)
    scale = np.exp(0.04 * (year - 2025) + 0.07 * region)
    columns = {"year": year, "region": region, "channel": channel}
    if kind == "severity":
        amount = (scale * random.lognormal(8.5, 1.5, size)).round(2).clip(0.01, 250_000)
        columns |= {"amount": amount, "limit": np.full(size, 250_000)}
    else:
        exposure = random.uniform(0.05, 1, size).round(3)
        claims = random.poisson(0.2 * exposure * scale * random.gamma(2, 0.5, size))
        columns |= {"exposure": exposure, "claims": claims}
    np.savetxt(path, np.column_stack(list(columns.values())), "%.10g", ",", header=",".join(columns), comments="")


def commands(path, kind, size):
    fit = [sys.executable, "-m", "xlaic", "fit", kind, path, "--by", "region"]
    yield "as R, and by class", [*fit, "--by", "channel", "--families", FAMILIES[kind], "--format", "csv"]
    yield "default set, one factor", [*fit, *PRICED * (kind == "severity")]
    if size <= MOST_FOR_R and shutil.which("Rscript"):
        yield "R script", ["Rscript", HERE / "terms_baseline.R", kind, path, FAMILIES[kind]]


def main():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "records.csv")
        for size in map(int, sys.argv[1:] or (2_000, 100_000, 1_000_000)):
            for kind in FAMILIES:
                write_records(path, kind, size)
                for name, command in commands(path, kind, size):
                    wall, _, peak, _ = run(command)
                    print(f"{size:>9,} {kind:<9}  {name:<23} {wall:6.2f} s  {peak:4.0f} MB", flush=True)


if __name__ == "__main__":
    main()
