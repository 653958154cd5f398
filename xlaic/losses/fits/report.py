"""Everything that the severity and frequency workbooks of release 0.2.0 show, as named lines of cells."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import pairwise, zip_longest
from typing import cast

from xlaic.engine.findings import Finding, Refused
from xlaic.engine.phrases import described
from xlaic.engine.rules import RuleBook
from xlaic.losses.distributions.curves import Loss
from xlaic.losses.estimation import experience
from xlaic.losses.fits.count_bands import count_bands
from xlaic.losses.fits.model import Model
from xlaic.losses.fits.plots import Line, plot_lines
from xlaic.losses.fits.results import Results, memory_of
from xlaic.losses.fits.table import TEST_HEADERS
from xlaic.losses.records import Bands, Counts
from xlaic.losses.requests.answers import Answers
from xlaic.losses.requests.candidates import Candidate, parameter_headers, read_candidates
from xlaic.losses.requests.families import FAMILIES
from xlaic.losses.requests.layers import Layer
from xlaic.losses.requests.options import Options
from xlaic.losses.requests.sample import Sample, read_sample
from xlaic.reading.cells import Cell, Grid, fold, is_blank, key, to_text
from xlaic.reading.listing.forms import Kind
from xlaic.reading.listing.layout import Finder, Layout
from xlaic.reading.numerals import to_number
from xlaic.reading.origin import Origin

CHARTED = 3
_SETTINGS = (
    *("kind", "sheet", "corner", "rank by", "selected", "band tops"),
    *("net", "fit from", "price above", "claims a year", "attachments", "limits", "levels"),
)


class Settings:
    """Rows of a name and its values. Every one may be left out."""

    def __init__(self, rows: Grid, rules: RuleBook) -> None:
        self.rules = rules
        self._rows = {key(row[0]): row[1:] for row in rows if not is_blank(row[0])}
        if unknown := [name for name in self._rows if name not in _SETTINGS]:
            raise self.wrong("A setting's name", unknown[0], f"one of {', '.join(_SETTINGS)}")

    def wrong(self, name: str, cell: Cell, wanted: str) -> Refused:
        return self.rules.refusal("argument-wrong", name=name, value=described(cell), wanted=wanted)

    def text(self, name: str) -> str:
        return "".join(map(to_text, self._rows.get(name, ())[:1]))

    def numbers(self, name: str) -> list[float | None]:
        """With None for a blank. None of the settings can be negative."""
        cells = self._rows.get(name, ())
        numbers = list(map(to_number, cells))
        for cell, number in zip(cells, numbers, strict=True):
            if not is_blank(cell) and (number is None or number < 0):
                raise self.wrong(name, cell, "0 or more")
        return numbers

    def number(self, name: str) -> float | None:
        return next(iter(self.numbers(name)), None)


def report(records: Grid, models: Grid, settings: Grid, points: int, rules: RuleBook) -> dict[str, Sequence[Cell]]:
    """If the inputs are refused, there are only the lines status, problem and findings."""
    try:
        return dict(_lines(records, models, Settings(settings, rules), points))
    except Refused as refusal:
        first, *others = refusal.findings
        problem = f"{first.place}: {first.message}" if first.sheet else first.message
        places = [finding.cell for finding in others if finding.sheet and finding.cell]
        if places:
            problem += f" See also {', '.join(places[:5])}{' and more' if places[5:] else ''}."
        return {"status": ["refused"], "problem": [problem], "findings": [first.rule]}


def _lines(records: Grid, models: Grid, settings: Settings, points: int) -> Iterator[Line]:
    rules = settings.rules
    if fold(settings.text("kind")) not in ("", *FAMILIES):
        raise settings.wrong("kind", settings.text("kind"), '"severity" or "frequency"')
    kind = cast("Kind", fold(settings.text("kind")) or "severity")
    net = rules.vocabulary.value("use", settings.text("net") or "no")
    if net is None:
        raise settings.wrong("net", settings.text("net"), "yes or no")
    row, column = [*settings.numbers("corner"), None, None][:2]
    origin = Origin(int(row or 1) - 1, int(column or 1) - 1, settings.text("sheet") or None)
    # These workbooks tell their user to leave a deductible blank for none.
    answers = Answers(none=(("deductible", "blank"),), net=net == "yes")
    sample = _sample(records, kind, rules, settings.number("fit from"), answers, origin)
    candidates = read_candidates(models, FAMILIES[kind], kind, rules)
    if not any(candidate.is_used for candidate in candidates.values()):
        raise rules.refusal("argument-wrong", name="The list of models", value="empty", wanted="one family or more")
    layers = _layers(settings)
    options = Options(
        layers=list(layers.values()),
        price_above=settings.number("price above"),
        claims_per_year=settings.number("claims a year"),
        criterion=settings.text("rank by") or None,
        first_method=True,
    )
    results = Results(sample, options, candidates=list(candidates.values()), memory=memory_of(sample))
    listed = _Listed(results, candidates)
    yield "status", [str(results.verdict.status)]
    yield from _finding_lines(results.findings)
    yield from _record_lines(sample)
    yield from listed.lines()
    if isinstance(sample.records, Counts):
        yield from _band_lines(sample.records, listed, settings)
        return
    yield from _price_lines(results, list(layers), listed)
    yield from _tail_lines(results, listed, settings)
    selected = [model for model in results.models if fold(model.name) == fold(settings.text("selected"))]
    others = [model for model in results.ranking if model not in selected]
    charted = [*selected, *others][:CHARTED]
    yield "charted", [model.name for model in charted]
    yield from plot_lines(results, charted, points)


@lru_cache(maxsize=4)
def _sample(
    records: Grid, kind: Kind, rules: RuleBook, threshold: float | None, answers: Answers, origin: Origin
) -> Sample:
    """Remembered by content, as its fits are. Every column in use but the first must be one that is read."""
    header, body = records[0], records[1:]
    in_use = [place for place in range(len(header)) if any(not is_blank(row[place]) for row in body)]
    if not in_use:
        raise rules.refusal("records-missing", cause="nothing is entered under the header")
    # The header of an empty column is a leftover, which must not clash with one that was pasted beside it.
    grid = [[cell if place in in_use else "unused" for place, cell in enumerate(header)], *body]
    layout = Finder(kind, rules.vocabulary, (), origin).layout(grid)
    if isinstance(layout, Layout) and not layout.rivals and (unread := set(in_use) - {0, *layout.places.values()}):
        place = min(unread)
        cell = origin.address(0, place)
        raise Refused([rules.report("column-not-read", origin.sheet, cell, header=described(header[place]))])
    return read_sample(grid, kind, rules, answers, threshold, origin)


def _layers(settings: Settings) -> dict[int, Layer]:
    """By their numbers, which count the blank ones too."""
    layers = {}
    terms = zip_longest(settings.numbers("attachments"), settings.numbers("limits"))
    for number, (attachment, limit) in enumerate(terms, 1):
        if limit == 0 or (attachment is None and limit is not None):
            raise settings.wrong(f"The limit of layer {number}", limit, "above 0, and beside an attachment")
        if attachment is not None:
            layers[number] = Layer(f"layer {number}", limit or math.inf, attachment)
    return layers


class _Listed:
    """Lines with a cell for each row of the list of models."""

    def __init__(self, results: Results, candidates: Mapping[int, Candidate]) -> None:
        self.results = results
        self.candidates = [candidates.get(place) for place in range(max(candidates) + 1)]
        outcomes = iter(results.outcomes)
        self.models = [next(outcomes) if each else None for each in self.candidates]

    def each(self, figure: Callable[[Model], Cell]) -> list[Cell]:
        return [None if model is None else figure(model) for model in self.models]

    def lines(self) -> Iterator[Line]:
        lines: dict[str, list[Cell]] = defaultdict(list)
        for candidate, model in zip(self.candidates, self.models, strict=True):
            cells = self._cells(candidate, model) if candidate else {}
            for name in _MODEL_LINES:
                lines[name].append(cells.get(name))
        yield from lines.items()

    def _cells(self, candidate: Candidate, model: Model | None) -> dict[str, Cell]:
        cells: dict[str, Cell] = {"listed as": candidate.label, "reason": candidate.reason}
        if candidate.family:
            cells["family"] = candidate.family.name
        if not candidate.is_used:
            return cells | {"use": "no", "state": "excluded", "remark": f"Excluded: {candidate.reason}"}
        if model is None:
            reason = self.results.unfitted[candidate.label].reason
            return cells | {"use": "no", "reason": reason, "state": "not fitted", "remark": f"Not fitted: {reason}."}
        cells |= {"use": "yes", "loglik": model.fit.loglik, "estimated": float(model.k), "mean": model.mean}
        for header, (name, value) in zip(_PARAMETERS, model.named_parameters.items(), strict=False):
            cells |= {header: value, f"name of {header}": name.replace("log scale", "ln scale")}
        cells.update(zip(TEST_HEADERS, model.goodness, strict=True))
        return cells | {"state": _state(model), "remark": " ".join(_remarks(model))}


_PARAMETERS = parameter_headers()
# The lines are not called label and k, or `xlaic check` would take them for a second candidate table.
_MODEL_LINES = (
    *("listed as", "family", "use", "reason", "state", "remark", "loglik", "estimated", "mean", *TEST_HEADERS),
    *(*_PARAMETERS, *(f"name of {header}" for header in _PARAMETERS)),
)


def _state(model: Model) -> str:
    if model.scored is None:
        return "fitted"
    return "not at its maximum" if model.scored.is_below_peak else "agrees"


def _remarks(model: Model) -> Iterator[str]:
    if model.rejected:
        yield "The data reject it."
    if model.scored:
        yield "Typed, and not at its maximum." if model.scored.is_below_peak else "Typed."
    if model.fit.boundary:
        yield f"At a boundary, where {model.fit.boundary}."


def _finding_lines(findings: Sequence[Finding]) -> Iterator[Line]:
    """The names of the rules that fired, and a line under each name with its first message."""
    messages = {finding.rule: finding.message for finding in reversed(findings)}
    yield "findings", [", ".join(reversed(messages))]
    yield from ((rule, [message]) for rule, message in messages.items())


def _record_lines(sample: Sample) -> Iterator[Line]:
    records = sample.records
    yield "records", [records.n]
    yield "fingerprint", [sample.basis["fingerprint"]]
    if isinstance(records, Counts):
        yield "claims", [float(records.claims @ records.count)]
        yield "exposure", [float(records.exposure @ records.count)]
    elif isinstance(records, Bands):
        yield "bands", [float(len(records.count))]
    else:
        yield "truncated", [float(records.count[records.deductible > 0].sum())]
        yield "censored", [float(records.count[records.censored].sum())]


def _price_lines(results: Results, numbers: Sequence[int], listed: _Listed) -> Iterator[Line]:
    pricing = results.pricing
    seen = pricing.experience(0.0, math.inf)
    yield "threshold", [results.threshold]
    yield "layers", list(map(float, numbers))
    yield "price mean", [results.mean, None, _experience(seen), pricing.priced_losses.n, pricing.annual_mean]
    for number, price in zip(numbers, results.prices, strict=True):
        annual = "refused" if price.layer in pricing.below else price.annual_cost
        mixed = (price.cost, price.standard_error, _experience(price.experience), price.claims_reaching)
        yield f"price {number}", [*mixed, annual, price.loss_on_line]
        costs = [pricing.cost(model, price.layer) if model else None for model in listed.models]
        yield f"cost {number}", [cost.value if cost else None for cost in costs]
        yield f"se {number}", [cost.standard_error if cost else None for cost in costs]


def _experience(cost: float | None) -> Cell:
    return "not seen" if cost is None else cost


def _tail_lines(results: Results, listed: _Listed, settings: Settings) -> Iterator[Line]:
    levels = {number: level for number, level in enumerate(settings.numbers("levels"), 1) if level is not None}
    for level in levels.values():
        if not 0 < level < 1:
            raise settings.wrong("A VaR level", level, "above 0 and below 1")
    tails = [_tail(model.curve, levels) if model and model.curve else {} for model in listed.models]
    for name, value in _tail(results.blend.above(results.threshold), levels).items():
        yield name, [tail.get(name) for tail in tails]
        yield f"mixture {name}", [value]


def _tail(loss: Loss, levels: Mapping[int, float]) -> dict[str, float]:
    figures: dict[str, float] = {}
    for number, tail in zip(levels, loss.tails(list(levels.values())), strict=True):
        figures |= {f"VaR {number}": tail.var, f"TVaR {number}": tail.tvar}
    return figures


def _band_lines(counts: Counts, listed: _Listed, settings: Settings) -> Iterator[Line]:
    tops = [top for top in settings.numbers("band tops") if top is not None]
    for lower, top in pairwise([-1.0, *tops]):
        if top <= lower or top % 1:
            raise settings.wrong("The top of a band", top, "a whole number, in rising order")
    edges, labels = count_bands(counts, tops)
    yield "band labels", labels
    yield "actual", experience.actual_counts(counts, edges).tolist()
    expected = [
        experience.expected_counts(counts, model.fit, edges).tolist() if model else () for model in listed.models
    ]
    for number, band in enumerate(zip_longest(*expected), 1):
        yield f"expected {number}", band
    exposure = float(counts.exposure @ counts.count)
    yield "expected claims", listed.each(lambda model: model.mean * exposure)
