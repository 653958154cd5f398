"""Severity: the six families, and their log-likelihoods for truncated and censored claims.

The exponential is a Weibull of shape 1 and the Pareto a Burr whose second shape is 1, which leaves four laws. Each
has a `shape`, a `power` and a `scale`; for the lognormal the first two are meanlog and sdlog.
"""

from xlaic.templates.build import parameters
from xlaic.templates.build.page import TemplateBook
from xlaic.templates.build.parameters import Family
from xlaic.templates.build.styles import LOGLIK

FAMILIES = (
    Family("Exponential", ("mean",), "S(x) = exp(−x / mean)", "R: mean = 1 / rate.  SciPy: expon(scale=mean)"),
    Family(
        "Gamma",
        ("shape", "scale"),
        "f(x) is in proportion to x^(shape − 1) exp(−x / scale)",
        "R: scale = 1 / rate.  SciPy: gamma(shape, scale=scale)",
    ),
    Family(
        "Lognormal",
        ("meanlog", "sdlog"),
        "ln x is normal, with this mean and standard deviation",
        "R: dlnorm.  SciPy: lognorm(sdlog, scale=exp(meanlog))",
    ),
    Family(
        "Weibull",
        ("shape", "scale"),
        "S(x) = exp(−(x / scale)^shape)",
        "R: dweibull.  SciPy: weibull_min(shape, scale=scale)",
    ),
    Family(
        "Pareto",
        ("shape", "scale"),
        "S(x) = (1 + x / scale)^−shape: type II, or Lomax",
        "R: actuar's dpareto.  SciPy: lomax(shape, scale=scale)",
    ),
    Family(
        "Burr",
        ("shape1", "shape2", "scale"),
        "S(x) = (1 + (x / scale)^shape2)^−shape1: type XII",
        "R: actuar's dburr.  SciPy: burr12(c=shape2, d=shape1, scale=scale)",
    ),
)
LAWS = ("Gamma", "Lognormal", "Weibull", "Burr")
# In these, {x} is an amount above 0.
LOG_DENSITY = (
    "([shape]-1)*LN({x}/[scale])-{x}/[scale]-LN([scale])-GAMMALN([shape])",
    "-LN({x}*[power]*SQRT(2*PI()))-((LN({x})-[shape])/[power])^2/2",
    "LN([power]/{x})+[power]*LN({x}/[scale])-({x}/[scale])^[power]",
    "LN([shape]*[power]/{x})+[power]*LN({x}/[scale])-([shape]+1)*LN(1+({x}/[scale])^[power])",
)
SURVIVAL = (
    "1-GAMMA.DIST({x},[shape],[scale],TRUE)",
    "NORM.S.DIST(([shape]-LN({x}))/[power],TRUE)",
    "EXP(-(({x}/[scale])^[power]))",
    "(1+({x}/[scale])^[power])^(-[shape])",
)
LOG_SURVIVAL = (
    f"LN({SURVIVAL[0]})",
    f"LN({SURVIVAL[1]})",
    "-(({x}/[scale])^[power])",
    "-[shape]*LN(1+({x}/[scale])^[power])",
)


def _gamma_far_tail(x: str, depth: int = 5) -> str:
    """ln S(x) by Legendre's continued fraction: spreadsheets have only 1 - F(x), which rounds to 0 far out."""
    z = f"{x}/[scale]"
    fraction = f"{z}+{2 * depth + 1}-[shape]"
    for step in range(depth, 0, -1):
        fraction = f"{z}+{2 * step - 1}-[shape]-{step}*({step}-[shape])/({fraction})"
    return f"[shape]*LN({z})-{z}-GAMMALN([shape])-LN({fraction})"


def write_likelihood(book: TemplateBook, size: int) -> None:
    valid = "AND(OR([family]=3,N([p1])>0),OR([needed]<2,N([p2])>0),OR([needed]<3,N([p3])>0))"
    work = parameters.open_likelihood(book, FAMILIES, size, valid)
    work.page.heading("As one of four laws (an exponential is a Weibull, and a Pareto a Burr, with power 1)")
    for key, label, choices in (
        ("law", "Law: 1 gamma, 2 lognormal, 3 Weibull, 4 Burr", "3,1,2,3,4,4"),
        ("shape", "Shape (lognormal: meanlog)", "1,[p1],[p1],1,[p1],[p1]"),
        ("power", "Power (lognormal: sdlog)", "1,1,[p2],[p1],1,[p2]"),
        ("scale", "Scale", "[p1],[p2],1,[p2],[p2],[p3]"),
    ):
        work.line(key, label, f"=IF([live]=0,0,CHOOSE([live],{choices}))", name=f"fit_{key}")
    far = "=IF([law]=1,[scale]*([shape]+4*SQRT([shape])+8),0)"
    work.line("far", "Gamma: far tail, by continued fraction, from", far, "#,##0")

    def sums(title: str, key: str, chosen: str, x: str, terms: tuple[str, ...]) -> str:
        work.page.heading(title)
        parts = [(law, name, chosen, terms[law - 1].format(x=x)) for law, name in enumerate(LAWS, 1)]
        if terms is LOG_SURVIVAL:
            parts[:1] = [
                (1, "Gamma", f"({chosen})*({x}<=[far])", parts[0][3]),
                (1, "Gamma, far tail", f"({chosen})*({x}>[far])", _gamma_far_tail(x)),
            ]
        for number, (law, name, among, term) in enumerate(parts):
            work.line(f"{key}{number}", name, f'{{=IF([law]={law},SUM(IF({among},{term},0)),"")}}', LOGLIK)
        return f"SUM([{key}0]:[{key}{len(parts) - 1}])"

    exact = sums("Exact losses: sum of ln f(loss)", "exact", 'claim_state="exact"', "claim_loss", LOG_DENSITY)
    capped = sums("Censored losses: sum of ln S(limit)", "capped", 'claim_state="censored"', "claim_loss", LOG_SURVIVAL)
    floor = sums(
        "Truncation: sum of ln S(deductible), taken off", "floor", "claim_floor>0", "claim_floor", LOG_SURVIVAL
    )
    parameters.close_likelihood(work, f"{exact}+{capped}-{floor}", "claims")
