"""The candidate table of a fit."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, cast

import numpy as np

from xlaic.losses.distributions.severity import Severity
from xlaic.losses.estimation.strata import YEAR, Terms
from xlaic.losses.fits import classes
from xlaic.losses.fits.model import Model
from xlaic.losses.records import Claims
from xlaic.losses.requests.candidates import Candidate, parameter_headers
from xlaic.losses.requests.layers import Layer
from xlaic.reading.cells import Cell

if TYPE_CHECKING:
    from xlaic.losses.fits.results import Results

TEST_HEADERS = ("KS", "AD", "chi-square", "chi-square df", "p-value")  # in the order of `Goodness`


def candidate_table(results: "Results", in_full: bool) -> tuple[tuple[Cell, ...], ...]:
    """A header, and a row for each candidate. Unless `in_full`, it holds only what the verdict rests on."""
    sample = results.sample
    unit = results.options.unit or ("claims" if sample.kind == "frequency" else "as in the records")
    shared = {"n": sample.records.n, "unit": unit, **sample.basis}
    if sample.kind == "severity":
        shared["priced above"] = results.threshold
    rows = [shared | _scores(results, *each) for each in zip(results.candidates, results.outcomes, strict=True)]
    headers = ["model", "family", "loglik", "k", "n", "boundary", "use", "reason"]
    if in_full:
        headers = _full_headers(results)
        for row, candidate, model in zip(rows, results.candidates, results.outcomes, strict=True):
            row["terms"] = " + ".join([YEAR] * candidate.terms.trend + list(candidate.terms.classed))
            row.update(_figures(results, model) if model else ())
    headers = list(dict.fromkeys([*headers, *shared]))
    return tuple(headers), *(tuple(table_cell(row.get(header)) for header in headers) for row in rows)


def _full_headers(results: "Results") -> list[str]:
    strata = results.sample.strata

    def room(candidate: Candidate) -> int:
        if candidate.family and candidate.terms.by:
            return candidate.family.room * len(strata.factors[candidate.terms.by].levels)
        return len(candidate.family.parameters) if candidate.family else 0

    # The number of classes comes early, so that a table that has lost its last columns still shows it.
    of_terms = ["terms", *[classes.COUNT] * bool(strata.factors)] if results.terms.names else []
    parameters = parameter_headers(max(map(room, results.candidates)))
    costs = [header for layer in results.layers for header in (layer.text, _error_header(layer))]
    figures = [*parameters, "boundary", "use", "reason", *TEST_HEADERS, "mean", *costs]
    return ["model", "family", "loglik", "k", "n", *of_terms, *figures, *_effect_headers(results)]


def _effect_headers(results: "Results") -> Iterator[str]:
    factors, is_severity = results.sample.strata.factors, results.sample.kind == "severity"
    yield from ("trend", "priced in") if results.request.has_trend else ()
    yield from (classes.APART,) if factors else ()
    yield from (classes.level_header(name, level) for name, (levels, _) in factors.items() for level in levels)
    yield from (classes.START,) if is_severity and results.terms.names else ()
    yield from _share_headers(results) if is_severity and factors else ()


def _share_headers(results: "Results") -> list[str]:
    strata = results.sample.strata
    firsts, _ = strata.alike(Terms(factors=tuple(strata.factors)))
    levels = ({name: each.levels[each.codes[first]] for name, each in strata.factors.items()} for first in firsts)
    return list(map(classes.share_header, levels))


def _scores(results: "Results", candidate: Candidate, model: Model | None) -> dict[str, Cell]:
    row: dict[str, Cell] = {"model": candidate.label, "use": "no", "reason": candidate.reason}
    if candidate.family is None or not candidate.is_used:
        return row
    row |= {"family": candidate.family.name, "k": float(model.k if model else results.k_of(candidate))}
    if model is None:
        return row | {"reason": results.unfitted[candidate.label].reason}
    row |= {"reason": model.uncounted} if model.uncounted else {"use": "yes"}
    return row | {"loglik": model.fit.loglik, "boundary": model.fit.boundary}


def _figures(results: "Results", model: Model) -> Iterator[tuple[str, Cell]]:
    yield from zip(parameter_headers(len(model.parameters)), model.parameters, strict=False)
    yield from zip(TEST_HEADERS, model.goodness, strict=True)
    yield "mean", model.mean
    for layer in results.layers:
        yield from zip((layer.text, _error_header(layer)), results.pricing.cost(model, layer), strict=True)
    if not model.is_plain:
        yield from _effects(results, model)


def _effects(results: "Results", model: Model) -> Iterator[tuple[str, Cell]]:
    strata, fit, terms = model.strata, model.fit, model.fit.effects.terms
    yield from (("trend", model.trend), ("priced in", results.request.price_year)) if terms.trend else ()
    yield classes.APART, terms.by
    for name, relativities in model.relativities.items():
        yield from ((classes.level_header(name, level), value) for level, value in relativities.items())
    if isinstance(fit.family, Severity) and fit.family.starts_at_deductible:
        yield classes.START, float(fit.parameters[-1])
    if not terms.classed:
        return
    _, groups = strata.alike(Terms(factors=tuple(strata.factors)))
    yield classes.COUNT, float(groups.max() + 1)
    if model.curve:
        losses = np.bincount(groups, model.portfolio(cast("Claims", strata.records).start).by_stratum[0])
        yield from zip(_share_headers(results), (losses / losses.sum()).tolist(), strict=True)


def _error_header(layer: Layer) -> str:
    return f"se {layer.text}"


def table_cell(value: Cell) -> Cell:
    """Infinity and a blank as the texts that stand for them in a spreadsheet."""
    if value == math.inf:
        return "infinite"
    return "" if value is None or (isinstance(value, float) and math.isnan(value)) else value
