"""Which terms the records can bear, and which models follow from them."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

import numpy as np

from xlaic.engine.phrases import listed, quoted
from xlaic.engine.rules import RuleBook
from xlaic.losses.distributions.family import Family
from xlaic.losses.distributions.severity import SINGLE_PARAMETER_PARETO
from xlaic.losses.distributions.special import Array
from xlaic.losses.estimation.strata import Factor, Strata, Terms
from xlaic.losses.records import Bands, Claims, Records
from xlaic.losses.requests.candidates import Candidate
from xlaic.losses.requests.limits import MOST_CLASSES, MOST_FITTED, MOST_LEVELS, refuse_past
from xlaic.reading.listing.terms import MOST_YEARS, TermColumns


def stratified(records: Records, columns: TermColumns, is_fitted: Array, rules: RuleBook) -> Strata:
    """`is_fitted` marks the rows that the records stand for. Raises `Refused` if no model could hold the terms."""
    if isinstance(records, Bands) or not columns.roles:
        return Strata.whole(records)
    factors = {}
    for name, (levels, codes) in columns.classes.items():
        present, places = np.unique(codes[is_fitted], return_inverse=True)
        factors[name] = Factor([levels[code] for code in present], places)
    _check_levels(factors, records.n, rules)
    strata = Strata.of(records, columns.years[is_fitted], factors)
    refuse_past(MOST_YEARS, len(np.unique(strata.years)), "years", rules, "set the column aside")
    if isinstance(records, Claims):
        classes, _ = strata.alike(Terms(factors=tuple(factors)))
        refuse_past(MOST_CLASSES, len(classes), "combinations of classes", rules)
    return strata


def _check_levels(factors: Mapping[str, Factor], n: float, rules: RuleBook) -> None:
    for name, (levels, _) in factors.items():
        if len(levels) == 1:
            cause = f"every record that is fitted has {quoted(levels[0])}"
        elif len(levels) > min(n / 2, MOST_LEVELS):
            cause = f"it has {len(levels):,} classes for {n:,.0f} records"
        else:
            continue
        raise rules.refusal("factor-unusable", name=quoted(name), cause=cause, most=MOST_LEVELS)


def check_aliasing(strata: Strata, has_trend: bool, rules: RuleBook) -> None:
    """Refuse the fewest terms of which one follows, wholly or in part, from the others."""
    columns = {"the year": (strata.years - strata.years.mean())[:, None]} if has_trend else {}
    for name, (levels, codes) in strata.factors.items():
        columns[quoted(name)] = codes[:, None] == np.arange(1, len(levels))
    for names in (names for size in range(2, len(columns) + 1) for names in combinations(columns, size)):
        matrix = np.hstack([np.ones((len(strata), 1)), *map(columns.__getitem__, names)])
        if np.linalg.matrix_rank(matrix.T @ matrix, hermitian=True) < matrix.shape[1]:
            raise rules.refusal("terms-aliased", name=names[-1], others=listed(names[:-1]))


def with_terms(
    candidates: Sequence[Candidate], factors: Sequence[str], has_trend: bool, is_trend_given: bool, rules: RuleBook
) -> list[Candidate]:
    """After each candidate that is to be fitted, the same with every set of terms that adds to it."""
    subsets = [chosen for size in range(len(factors) + 1) for chosen in combinations(factors, size)]
    trends = (False, True) if has_trend else (False,)
    scaled = sorted((Terms(trend, chosen) for chosen in subsets for trend in trends), key=size_of)[1:]
    apart = [Terms(trend, by=name) for name in factors for trend in trends]

    def each(candidate: Candidate) -> Iterator[Candidate]:
        yield candidate
        if candidate.family and candidate.is_used and not candidate.parameters:
            useful = (terms for terms in (*scaled, *apart) if _adds(terms, candidate.family, is_trend_given))
            yield from (Candidate(candidate.label + terms.suffix, candidate.family, terms=terms) for terms in useful)

    models = [model for candidate in candidates for model in each(candidate)]
    advice = f"these families and terms make {len(models):,}, so give fewer of either"
    refuse_past(MOST_FITTED, len(models), "models", rules, advice)
    return models


def size_of(terms: Terms) -> tuple[bool, int, bool]:
    """An order in which each set of terms follows those that it contains."""
    return bool(terms.by), terms.trend + len(terms.factors), not terms.trend


def _adds(terms: Terms, family: Family, is_trend_given: bool) -> bool:
    if terms.by:
        return not family.is_one_scale
    if family == SINGLE_PARAMETER_PARETO:  # a given trend leaves its likelihood as it is, but moves its prices
        return is_trend_given and not terms.factors
    return True
