"""What a fit says of its terms, as tables of cells under a header and in words."""

from collections.abc import Iterator, Sequence

from xlaic.losses.estimation.strata import YEAR
from xlaic.losses.fits.effects import Effect, Support
from xlaic.losses.fits.pricing import OF_A_PRICE
from xlaic.losses.fits.results import Results
from xlaic.reading.cells import Cell
from xlaic.reading.numerals import figure

Rows = list[Sequence[Cell]]

_ENDS = ("95% from", "95% to")
_CLEAR, _SOME = 0.95, 0.75  # of the support


def _cells(effect: Effect | None) -> Sequence[Cell]:
    return (effect.value, *(effect.interval or (None, None))) if effect else (None, None, None)


def _aic(results: Results) -> str:
    return "AICc" if results.verdict.criterion == "AICc" else "AIC"


def terms(results: Results) -> Rows:
    header = ("term", f"support by {_aic(results)}", "support by BIC", "models with it", "models without")
    rows = ((term, aic, bic, float(some), float(others)) for term, aic, bic, some, others in results.terms.support)
    return [header, *rows]


def effects(results: Results) -> Rows:
    rows: Rows = [("term", "class", "estimate", *_ENDS)]
    if results.terms.trend:
        rows.append((YEAR, "trend a year", *_cells(results.terms.trend)))
    for name, relativities in results.terms.relativities.items():
        rows += [(name, level, *_cells(effect)) for level, effect in relativities.items()]
    return rows


def trend(results: Results) -> Rows:
    """The prices, or for counts the rate, under the models with the trend and under those without it."""
    found = results.terms
    if results.sample.kind == "frequency":
        rates = ((side, *_cells(found.rate(blend))) for side, blend in found.sides.items())
        return [("priced", "rate", *_ENDS), *rates]
    prices = (
        (layer.text, side, *price.quoted, price.burning_cost)
        for layer in results.layers
        for side, price in found.prices_by_side(layer).items()
    )
    return [("layer", "priced", *OF_A_PRICE, "burning cost"), *prices]


def classes(results: Results) -> Rows:
    """The mixture's prices, or for counts its rate, in each class."""
    found, each = results.terms, results.terms.classes
    if results.sample.kind == "frequency":
        rates = ((group.term, group.level, *_cells(found.rate(results.blend, group))) for group in each)
        return [("factor", "class", "rate", *_ENDS), *rates]
    prices = (
        (layer.text, group.term, group.level, *found.price(group, layer).quoted)
        for layer in results.layers
        for group in each
    )
    return [("layer", "factor", "class", *OF_A_PRICE), *prices]


def groups(results: Results) -> Rows:
    """Actual against expected in each year and class."""
    found, is_severity = results.terms, results.sample.kind == "severity"
    of_claims = ["claims", "grossed up", "actual cost", "expected cost"]
    sizes = of_claims if is_severity else ["exposure", "actual claims", "expected claims"]
    rows: Rows = [("term", "year or class", *sizes, "outcome")]
    for group in (group for name in found.names for group in found.groups(name)):
        listed, grossed_up, tally = found.experience(group)
        outcome = "far apart" if tally.is_off else "in line"
        rows.append((group.term, group.level, listed, *[grossed_up] * is_severity, *tally[:2], outcome))
    return rows


def percent(rate: float) -> str:
    return f"{100 * rate:.1f}%" if rate < 1 else f"{figure(100 * rate, 3)}%"


def terms_in_words(results: Results) -> Iterator[str]:
    """A sentence for each term, and one on the families."""
    for support in results.terms.support:
        shares = f"{support.by_aic:.2f} by {_aic(results)}, {support.by_bic:.2f} by BIC"
        is_doubted = support.term in results.moving
        verdict = f"The {support.term}'s effect cannot be told from a threshold" if is_doubted else _verdict(support)
        caution = " Its best models are too vague to price with." * results.terms.is_vague(support.term)
        yield f"{verdict} ({shares}). {_size(results, support.term)}{caution}"
    if results.terms.names:
        weights: dict[str, float] = {}
        for model in results.ranking:
            weights[model.fit.family.name] = weights.get(model.fit.family.name, 0.0) + results.weight(model)
        first, *others = (f"{name} ({weights[name]:.2f})" for name in sorted(weights, key=lambda name: -weights[name]))
        yield f"Over all the terms, the leading family is {', then '.join([first, *others[:1]])}."


def _verdict(support: Support) -> str:
    name, low, high = f"The {support.term}", *sorted((support.by_aic, support.by_bic))
    if low >= _CLEAR:
        return f"{name} clearly matters"
    if support.by_aic >= _SOME:
        return f"{name} probably matters" if low >= 1 - _SOME else f"{name} may matter, though BIC would drop it"
    return f"{name} has little support" if high < 0.5 else f"{name} is in doubt"


def _size(results: Results, name: str) -> str:
    found = results.terms
    if name in results.sample.strata.factors:
        relativities = {level: each.value for level, each in found.relativities.get(name, {}).items()}
        extremes = [pick(relativities, key=relativities.__getitem__) for pick in (min, max) if relativities]
        span = " to ".join(f"{figure(relativities[level], 3)} ({level})" for level in extremes)
        return f"Its relativities run from {span}." if span else "The records do not determine its relativities."
    if found.trend is None:
        return "The records do not determine a trend, so the prices have none unless you give one."
    value, ends = found.trend
    if ends is None:
        return f"The trend is given as {percent(value)} a year, and the prices use it."
    return f"The trend is {percent(value)} a year ({' to '.join(map(percent, ends))})."
