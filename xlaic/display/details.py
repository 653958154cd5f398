"""Severity and frequency: the tables of Details, which follow each other in one block so that no room is wasted."""

import re
from collections.abc import Iterable, Iterator, Sequence

from xlaic.display.display import Display
from xlaic.display.fit import outcome_of_test, with_weight
from xlaic.display.layout import Row
from xlaic.losses.fits import figures, term_figures
from xlaic.losses.fits.figures import Rows
from xlaic.losses.fits.model import Model
from xlaic.losses.fits.results import Results
from xlaic.reading.cells import Cell, to_text

ACROSS = 7  # columns of figures
_DESCRIBED, _DESCRIBED_WITH_TERMS = 8, 4
_DIGITS, _PARAMETER_DIGITS = 4, 6
_TINY = 1e-4
_WHOLE_FROM = 1000  # the sheet shows no decimals from here on


def described(results: Results, selected: Model | None) -> list[Model]:
    """The best models, and the one selected."""
    best = with_weight(results)[: _DESCRIBED_WITH_TERMS if results.terms.names else _DESCRIBED]
    return list(dict.fromkeys([*best, selected or results.leader]))


def titled(title: str, table: Rows, labels: int = 1, digits: int = _DIGITS) -> Rows:
    """The table under a title, with its first columns joined into one label."""
    header, *rows = table

    def shown(cell: Cell) -> Cell:
        if not isinstance(cell, float) or abs(cell) >= _WHOLE_FROM:
            return cell
        return f"{cell:.{digits - 2}e}" if 0 < abs(cell) < _TINY else float(f"{cell:.{digits}g}")

    body = [(", ".join(map(to_text, row[:labels])), *map(shown, row[labels:])) for row in rows]
    return [(title, *map(_short, header[labels:])), *body]


def _short(header: Cell) -> str:
    """With 5m for 5,000,000, to fit a narrow column."""
    return re.sub(r",000\b(?![,.])", "k", re.sub(r",000,000\b(?![,.])", "m", to_text(header)))


def show_details(display: Display, results: Results, models: Sequence[Model], own: Iterable[Rows]) -> None:
    tables = [*_of_terms(results), *own, _tests(models), _parameters(results, models)]
    lines = [line for table in tables if table[1:] for line in _lines(table)][:-1]
    room = display.room("details")
    if len(lines) > room:
        lines[room - 1 :] = [{"label": "The rest needs xlaic new --models 50"}]
    display.blocks["details"] = lines


def _lines(table: Rows) -> Iterator[Row]:
    """A wide table goes on underneath. The sheet takes a row after a blank one for a header."""
    for start in range(1, len(table[0]), ACROSS):
        for label, *cells in table:
            shown = cells[start - 1 : start - 1 + ACROSS]
            yield {"label": label, **{str(place): cell for place, cell in enumerate(shown, 1)}}
        yield {}


def _of_terms(results: Results) -> Iterator[Rows]:
    if not results.terms.names:
        return
    of_layer = int(results.sample.kind == "severity")  # such a table starts with the layer
    yield titled("Support for each term", term_figures.terms(results))
    yield titled("Trend and relativities", term_figures.effects(results), 2)
    yield titled("With and without trend", term_figures.trend(results), 1 + of_layer)
    yield titled("Each class, under the mixture", term_figures.classes(results), 2 + of_layer)
    tested = f"Experience in {results.terms.tested_layer.text}" if of_layer else "Experience by year and class"
    yield titled(tested, term_figures.groups(results), 2)


def _tests(models: Sequence[Model]) -> Rows:
    rows: Rows = [("", "chi-square", "chi-square df", "p-value", "outcome", "KS", "AD")]
    for model in models:
        test = model.goodness
        chance = "<0.0001" if test.p_value is not None and test.p_value < 1e-4 else test.p_value
        rows.append((model.name, test.chi_square, test.degrees, chance, outcome_of_test(model), test.ks, test.ad))
    has_distances = any(model.goodness.ks is not None for model in models)
    return titled("Tests of fit", rows if has_distances else [row[:-2] for row in rows])


def _parameters(results: Results, models: Sequence[Model]) -> Rows:
    header, *rows = figures.parameters(results)
    names = {model.name for model in models}
    shown = [(*row[:-1], "at a boundary" if row[-1] else None) for row in rows if row[0] in names]
    return titled("Parameters", [(*header[:-1], "remark"), *shown], digits=_PARAMETER_DIGITS)
