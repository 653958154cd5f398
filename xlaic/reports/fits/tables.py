"""The tables that the text and HTML reports show."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from xlaic.engine import wording
from xlaic.engine.findings import Finding
from xlaic.engine.phrases import listed
from xlaic.losses.distributions.special import Array
from xlaic.losses.estimation import experience
from xlaic.losses.fits.figures import MIXTURE, mixture_in_words, parameters_in_words
from xlaic.losses.fits.model import Blend, Model, alone
from xlaic.losses.fits.results import Results
from xlaic.losses.records import Counts
from xlaic.reading.numerals import figure, show

INTERVAL = "95% interval"

_LEADING = 4  # models in a plot, or beside the actual counts
_SHOWN, _DESCRIBED, _REASONS = 10, 3, 4  # of a fit with terms
_LEAST_P_SHOWN = 1e-4
_REPEAT = " A repeat has run to the same curve as another model, which alone takes that curve's weight."

Row = Sequence[str]


class Table(NamedTuple):
    title: str
    header: Row
    rows: Sequence[Row]
    summary: Sequence[Row] = ()
    note: str = ""
    is_prose: bool = False  # whether the last column holds words; the first always does


def between(ends: Sequence[float] | None) -> str:
    return " to ".join(figure(end, 3) for end in ends or ())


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
    return [model for model in results.ranking if not model.uncounted][:_LEADING]


def shown(results: Results) -> list[Model]:
    """The models that a report for people lists. Terms multiply them past what anyone would read."""
    return results.ranking[:_SHOWN] if results.terms.names else results.ranking


def described(results: Results) -> list[Model]:
    """Those whose parameters and own figures it gives."""
    return results.ranking[:_DESCRIBED] if results.terms.names else results.ranking


def ranking(results: Results, models: Sequence[Model]) -> Table:
    verdict = results.verdict
    scores = {row[1]: row[2:5] for row in wording.ranking_rows(verdict)[1:]}
    has_distances = any(model.goodness.ks is not None for model in results.models)
    header = ["model", "k", "loglik", str(verdict.criterion), "delta", "weight"]
    header += ["KS", "AD"] if has_distances else []
    rows = []
    for model in models:
        score, delta, _ = results.standing(model)
        standing = scores.get(model.name) or (f"{score:,.2f}", f"{delta:,.2f}", "repeat" if model.same_as else "none")
        row = [model.name, str(model.k), f"{model.fit.loglik:,.2f}", *standing]
        if has_distances:
            row += [f"{model.goodness.ks:.4f}", figure(model.goodness.ad, 3)]
        rows.append([*row, *_chi_square(model)])
    note = "The data reject a model when p, of the chi-square test, is below 0.01."
    if has_distances:
        note += " KS and AD are the Kolmogorov-Smirnov and Anderson-Darling statistics; smaller is closer."
    header += ["chi-square", "df", "p", "rejected"]
    return Table("Ranking and tests of fit", header, rows, note=note + _of_those_shown(results, models))


def _of_those_shown(results: Results, models: Sequence[Model]) -> str:
    note = _REPEAT * any(model.same_as for model in models)
    if reasons := list(dict.fromkeys(model.set_aside for model in models if model.set_aside)):
        note += f" A model has no weight if {listed(reasons, 'or if')}."
    if len(models) < len(results.models):
        note += f" These are the best {len(models)} of {len(results.models)}; the CSV and JSON reports have them all."
    return note


def short_ranking(results: Results) -> Table:
    """The scores and the verdict of the test, in a width that suits any terminal."""
    full = ranking(results, shown(results))
    kept = ("model", "k", results.verdict.criterion, "delta", "weight", "rejected")
    header, *rows = ([row[full.header.index(name)] for name in kept] for row in (full.header, *full.rows))
    note = "A model is rejected if it fails the chi-square test at 1%."
    return Table("Ranking", header, rows, note=note + _of_those_shown(results, shown(results)))


def details(results: Results) -> Iterator[Table]:
    """The tables of the models themselves."""
    records = results.sample.records
    yield _parameters(results)
    if edges := [(model.name, _edge(model)) for model in described(results) if model.fit.boundary]:
        note = "Such a model keeps its full k, and stands for the curve that it tends to. Each curve is counted once."
        yield Table("At a boundary", ("model", "what happens"), edges, note=note, is_prose=True)
    yield from not_fitted(results)
    if isinstance(records, Counts):
        yield _counts(results, records)


def _edge(model: Model) -> str:
    return f"{model.fit.boundary}; counted as {model.same_as}" if model.same_as else model.fit.boundary


def rates(results: Results) -> Table:
    """For counts."""

    def row(name: str, blend: Blend) -> Row:
        mean = figure(blend.average(lambda model: model.mean))
        total = results.total_claims(blend.average(lambda model: model.listed_rate))
        return (name, mean, figure(total.expected), show(total.actual)) if total else (name, mean)

    rows, mixed = [row(model.name, alone(model)) for model in described(results)], row(MIXTURE, results.blend)
    header = ("model", "mean", "fitted total", "actual total")[: len(mixed)]
    title = f"Mean claims per unit of exposure{in_year(results)}"
    return Table(title, header, rows, [mixed], mixture_in_words(results))


def in_year(results: Results) -> str:
    return f" in {results.request.price_year:g}" if results.request.has_trend else ""


def not_fitted(results: Results) -> Iterator[Table]:
    """A table, if any model could not be fitted. With terms, those that share a reason share a row."""
    rows = [(label, each.reason) for label, each in results.unfitted.items()]
    note = ""
    if results.terms.names:
        labels = {reason: [label for label, own in rows if own == reason] for _, reason in rows}
        rows = [(first + f" and {len(rest)} more" * bool(rest), reason) for reason, (first, *rest) in labels.items()]
        rows, note = rows[:_REASONS], "The CSV and JSON reports have the others." * (len(rows) > _REASONS)
    if rows:
        yield Table("Not fitted", ("model", "reason"), rows, note=note, is_prose=True)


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
    rows = [(model.name, parameters_in_words(model)) for model in described(results)]
    note = "95% intervals are in brackets."
    if any(model.terms.trend or model.terms.factors for model in described(results)):
        note += " With terms, the parameters are those of the base class in the year priced."
    title = "Parameters of the ground-up loss" if results.sample.kind == "severity" else "Parameters"
    return Table(title, ("model", "parameters"), rows, note=note, is_prose=True)


def _counts(results: Results, records: Counts) -> Table:
    edges, models = count_edges(records), leading(results)
    actual = map(show, experience.actual_counts(records, edges))
    expected = [[f"{number:,.1f}" for number in m.expected_counts(edges)] for m in models]
    rows = list(zip(count_bands(edges.tolist()), actual, *expected, strict=True))
    return Table("Actual and expected records", ["claims", "actual", *(model.name for model in models)], rows)
