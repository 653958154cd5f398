"""Time `from_fits` beside the fit that it reads, on synthetic claims.

usage: python benchmarks/from_fits.py [RECORDS]
"""

import sys
import time

import numpy as np
import statsmodels.api as sm
from scipy import stats

from xlaic import from_fits

n = int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000
random = np.random.default_rng(1)
x = sm.add_constant(random.normal(size=(n, 5)))
mean = np.exp(x @ np.full(6, 0.1))
amounts, counts, weights = random.gamma(2, 500 * mean), random.poisson(mean / 5), random.uniform(0.1, 1, n)
totals = random.gamma(2 * counts, 500)
capped = stats.CensoredData.right_censored(np.minimum(amounts, 3000), amounts > 3000)
families, log = sm.families, sm.families.links.Log()

FITS = {
    "OLS": lambda: sm.OLS(amounts, x).fit(),
    "gamma GLM, weighted": lambda: sm.GLM(amounts, x, families.Gamma(log), var_weights=weights).fit(),
    "Poisson GLM": lambda: sm.GLM(counts, x, families.Poisson()).fit(),
    "negative binomial": lambda: sm.NegativeBinomial(counts, x).fit(disp=0),
    "zero-inflated Poisson": lambda: sm.ZeroInflatedPoisson(counts, x).fit(disp=0),
    "Tweedie GLM": lambda: sm.GLM(totals, x, families.Tweedie(var_power=1.5)).fit(),
    "SciPy gamma": lambda: (stats.gamma(*stats.gamma.fit(amounts, floc=0)), amounts),
    "SciPy Weibull, censored": lambda: (stats.weibull_min(*stats.weibull_min.fit(capped, floc=0)), capped),
}

print(f"{n:,} records{'fit':>16}  from_fits")
for name, fit in FITS.items():
    start = time.perf_counter()
    result = fit()
    fitted = time.perf_counter()
    from_fits({name: result})
    print(f"{name:<25}{fitted - start:6.2f} s {time.perf_counter() - fitted:8.2f} s")
