"""The tables that the text and HTML reports show."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from xlaic.engine import wording
from xlaic.engine.findings import Finding
from xlaic.engine.phrases import listed
from xlaic.fitting.results import Model, Price, Results
from xlaic.losses import experience
from xlaic.losses.curves import Loss, Mixture
from xlaic.losses.family import Family
from xlaic.losses.records import Counts
from xlaic.losses.special import Array
from xlaic.reading.numerals import show
from xlaic.reports.fits import LEVELS, figure, named_parameters

_LEADING = 4  # models in a plot, or beside the actual counts
_LAYERS_ACROSS = 3
_LEAST_P_SHOWN = 1e-4
_MIXTURE = "Mixture by weight"

Row = Sequence[str]


class Table(NamedTuple):
    title: str
    header: Row
    rows: Sequence[Row]
    summary: Sequence[Row] = ()
    note: str = ""
    is_prose: bool = False  # whether the last column holds words; the first always does


def findings(results: Results) -> list[Finding]:
    """All but those that the reconciliation and the table of families not fitted repeat."""
    return [finding for finding in results.findings if finding.rule not in ("model-excluded", "records-left-out")]


def reconciliation(results: Results) -> Table:
    sample = results.sample
    measure, decimals = ("amount as listed", 2) if "amount" in sample.entered else ("claims", 0)
    whole, *parts, fitted = sample.reconciliation
    names = ["Listed", *(f"Less {line.label}, from row {line.first_row}" for line in parts), "Fitted"]
    lines = zip(names, [whole, *parts, fitted], strict=True)
    *rows, last = ((name, f"{line.rows:,}", f"{line.total:,.{decimals}f}") for name, line in lines)
    return Table("Reconciliation", ("", "rows", measure), rows, [last])


def leading(results: Results) -> list[Model]:
    """The best models, less any whose boundary makes it the same curve as a better one."""
    by_curve: dict[Family, Model] = {}
    for model in results.ranking:
        by_curve.setdefault(model.fit.curve, model)
    return list(by_curve.values())[:_LEADING]


def ranking(results: Results) -> Table:
    verdict = results.verdict
    scores = {row[1]: row[2:5] for row in wording.ranking_rows(verdict)[1:]}
    has_distances = any(model.goodness.ks is not None for model in results.models)
    header = ["model", "k", "loglik", str(verdict.criterion), "delta", "weight"]
    header += ["KS", "AD"] if has_distances else []
    rows = []
    for model in results.ranking:
        row = [model.name, str(model.fit.family.k), f"{model.fit.loglik:,.2f}", *scores[model.name]]
        if has_distances:
            row += [f"{model.goodness.ks:.4f}", figure(model.goodness.ad, 3)]
        rows.append([*row, *_chi_square(model)])
    note = "The data reject a model when p, of the chi-square test, is below 0.01."
    if has_distances:
        note += " KS and AD are the Kolmogorov-Smirnov and Anderson-Darling statistics; smaller is closer."
    return Table("Ranking and tests of fit", [*header, "chi-square", "df", "p", "rejected"], rows, note=note)


def short_ranking(results: Results) -> Table:
    """The scores and the verdict of the test, in a width that suits any terminal."""
    full = ranking(results)
    kept = ("model", "k", results.verdict.criterion, "delta", "weight", "rejected")
    header, *rows = ([row[full.header.index(name)] for name in kept] for row in (full.header, *full.rows))
    return Table("Ranking", header, rows, note="A model is rejected if it fails the chi-square test at 1%.")


def details(results: Results) -> Iterator[Table]:
    """Every table but the ranking."""
    records = results.sample.records
    yield _parameters(results)
    if edges := [(model.name, model.fit.boundary) for model in results.ranking if model.fit.boundary]:
        note = "Such a model keeps its place and its full k, and stands for the curve that it tends to."
        yield Table("At a boundary", ("model", "what happens"), edges, note=note, is_prose=True)
    yield from not_fitted(results)
    if isinstance(records, Counts):
        means = [(model.name, figure(model.mean)) for model in results.ranking]
        yield Table("Mean claims per unit of exposure", ("model", "mean"), means, [(_MIXTURE, figure(results.mean))])
        yield _counts(results, records)
        return
    for start in range(0, len(results.layers), _LAYERS_ACROSS):
        yield _layers(results, slice(start, start + _LAYERS_ACROSS))
    yield _tails(results)


def not_fitted(results: Results) -> Iterator[Table]:
    """A table, if any family could not be fitted."""
    if reasons := [(each.family.name, each.reason) for each in results.unfitted.values()]:
        yield Table("Not fitted", ("family", "reason"), reasons, is_prose=True)


def count_edges(records: Counts) -> Array:
    """Those of the chi-square test, less any that would make a band narrower than the one before."""
    edges, width = [0.0], 0.0
    for edge in experience.count_edges(records)[1:].tolist():
        if edge - edges[-1] >= width:
            width = edge - edges[-1] if edges[-1] else 1.0
            edges.append(edge)
    return np.array(edges)


def count_bands(edges: Sequence[float]) -> list[str]:
    closed = [show(low) if high == low + 1 else f"{show(low)}-{show(high - 1)}" for low, high in pairwise(edges)]
    return [*closed, f"{show(edges[-1])}+"]


def _chi_square(model: Model) -> Row:
    test = model.goodness
    if test.p_value is None:
        return "", "", "", "untested"
    chance = f"{test.p_value:.4f}" if test.p_value >= _LEAST_P_SHOWN else f"<{_LEAST_P_SHOWN}"
    return f"{test.chi_square:,.1f}", f"{test.degrees:.0f}", chance, "yes" if model.rejected else "no"


def _parameters(results: Results) -> Table:
    rows = [
        (model.name, ", ".join(f"{name} {figure(value, 6)}" for name, value in named_parameters(model).items()))
        for model in results.ranking
    ]
    title = "Parameters of the ground-up loss" if results.sample.kind == "severity" else "Parameters"
    return Table(title, ("model", "parameters"), rows, is_prose=True)


def _per_loss(results: Results) -> str:
    above = f" above {show(results.threshold)}" if results.threshold else ""
    unit = f", in {results.options.unit}" if results.options.unit else ""
    return f"per loss{above}{unit}"


def _layers(results: Results, shown: slice) -> Table:
    prices = results.prices[shown]
    header = ["model", *(text for price in prices for text in (price.layer.text, "s.e."))]
    rows = [
        [model.name, *(figure(number) for cost in model.costs[shown] for number in cost)] for model in results.ranking
    ]
    summary = [[_MIXTURE, *(figure(number) for price in prices for number in (price.cost, price.standard_error))]]
    facts = [_layer_facts(price, results.options.claims_per_year) for price in prices]
    summary += [[name, *(text for fact in facts for text in (fact[name], ""))] for name in facts[0]]
    note = (
        "The mixture's standard error (s.e.) includes the spread between the models. "
        "The claims behind a layer are those that reach it."
    )
    if any(price.experience is None for price in prices):
        note += " Experience is unknown where the records do not show the whole layer."
    return Table(f"Layer costs {_per_loss(results)}", header, rows, summary, note)


def _layer_facts(price: Price, claims_per_year: float | None) -> dict[str, str]:
    facts = {"Experience": figure(price.experience) or "unknown", "Claims behind it": show(price.claims_reaching)}
    if claims_per_year is not None:
        facts[f"Annual cost, {show(claims_per_year)} losses"] = figure(price.annual_cost)
        facts["Rate on line"] = "" if price.rate_on_line is None else f"{figure(100 * price.rate_on_line, 3)}%"
    return facts


def _tails(results: Results) -> Table:
    def row(name: str, mean: float, loss: Loss) -> Row:
        amounts = [amount for tail in loss.tails(LEVELS) for amount in (tail.var, tail.tvar)]
        return [name, *map(figure, (mean, *amounts))]

    header = ["model", "mean", *(f"{name} {100 * level:g}%" for level in LEVELS for name in ("VaR", "TVaR"))]
    rows = [row(model.name, model.mean, model.curve) for model in results.ranking if model.curve]
    note = "These describe one ground-up loss with no limit, and not a year's total."
    summary = [row(_MIXTURE, results.mean, results.mixture)]
    endless = [model for model in results.ranking if math.isinf(model.mean)]
    if endless:
        note += " One infinite mean makes the mixture's infinite, however small its weight."
    if endless and (rest := _finite_mixture(results)):
        names, weight = listed([model.name for model in endless]), figure(sum(map(results.weight, endless)), 2)
        note += f" The last row leaves out {names}, with a weight of {weight}."
        summary.append(row("Without infinite means", rest.mean(), rest))
    return Table(f"Mean, VaR and TVaR {_per_loss(results)}", header, rows, summary, note)


def _finite_mixture(results: Results) -> Mixture | None:
    kept = [model for model in results.ranking if math.isfinite(model.mean) and results.weight(model)]
    total = sum(map(results.weight, kept))
    curves = [model.curve for model in kept if model.curve]
    return Mixture(curves, [results.weight(model) / total for model in kept], results.threshold) if kept else None


def _counts(results: Results, records: Counts) -> Table:
    edges, models = count_edges(records), leading(results)
    actual = map(show, experience.actual_counts(records, edges))
    expected = [[f"{number:,.1f}" for number in experience.expected_counts(records, m.fit, edges)] for m in models]
    rows = list(zip(count_bands(edges.tolist()), actual, *expected, strict=True))
    return Table("Actual and expected records", ["claims", "actual", *(model.name for model in models)], rows)
