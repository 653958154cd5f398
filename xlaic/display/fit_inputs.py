"""Severity and frequency: from a workbook's inputs to the fit that the command would make of them."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import NamedTuple

from xlaic.display.inputs import Entry, Inputs, InputTable
from xlaic.engine.findings import Finding, Refused
from xlaic.engine.phrases import listed, quoted
from xlaic.engine.rules import RuleBook
from xlaic.losses.fits.model import Model
from xlaic.losses.fits.results import Results, memory_of
from xlaic.losses.requests.answers import Answers, Question, Questions, items_of, pair_of
from xlaic.losses.requests.candidates import Candidate, read_candidates
from xlaic.losses.requests.families import FAMILIES
from xlaic.losses.requests.layers import Layer, typed_amount
from xlaic.losses.requests.options import Options, read_trend
from xlaic.losses.requests.sample import read_sample
from xlaic.reading.cells import Cell, is_blank, key, to_text
from xlaic.reading.listing.forms import Kind
from xlaic.reading.listing.layout import Finder
from xlaic.reading.numerals import show, to_number
from xlaic.reading.origin import Origin

CRITERIA = ("AIC", "AICc", "BIC")
GROUND_UP, NET = "ground-up", "net of deductible"
CLASS = "Class"  # a column with this header is a factor, unless Setup says what else it is
REFERENCE = "Reference"
_SPREAD = 10
# The setting behind each name that the fit has for an option.
_SETTINGS = {
    "threshold": "fit_from",
    "price_above": "threshold",
    "years": "years_listed",
    "claims_per_year": "claims_per_year",
    "splice_at": "splice_at",
    "limits": "cover_limits",
    "trend": "trend",
    "price_year": "price_year",
    "net": "amounts_are",
    "A year or class": "classes_by",
    "A column's role": "columns_are",
    "What to leave out": "leave_out",
    "What to keep": "keep",
    "A term that may be none": "none_is",
    "What means none": "none_is",
    "The decimal mark": "decimal_mark",
}


class Fitted(NamedTuple):
    results: Results
    listed: Sequence[Model | None]  # for each row of the list of models, with no terms
    layers: Sequence[Layer | None]  # for each row of the list of layers


def fitted(inputs: Inputs, kind: Kind) -> Fitted:
    """Raises `Refused`, in the words of the workbook."""
    records, rules = inputs.first, inputs.rules
    if records.is_empty:
        raise rules.refusal("workbook-empty", where=records.sheet, wanted="your records in the shaded cells")
    candidates, unit = _candidates(inputs, kind), inputs.text("data_unit")
    with _on_setup(inputs):
        origin = Origin(records.corner.row, records.corner.column, records.sheet)
        header, body = _header(records, kind, rules), records.rows[1:]
        answers, least = _answers(inputs, header or body[0]), _given(inputs, "fit_from")
        _require_references(inputs, header, answers)
        grid = (header or (None,) * len(body[0]), *body)
        sample = _sample(grid, kind, rules, answers, least, origin, unit if isinstance(least, str) else "")
        layers = list(_layers(inputs, [unit, sample.scale_text]))
        options = _options(inputs, [layer for layer in layers if layer], [unit, sample.scale_text])
        results = Results(sample, options, candidates=[each for each in candidates if each], memory=memory_of(sample))
    models = {model.name: model for model in results.models}
    return Fitted(results, [models.get(each.label) if each and each.is_used else None for each in candidates], layers)


_sample = lru_cache(maxsize=4)(read_sample)  # by content, as its fits are, so that another layer fits nothing again


def _given(inputs: Inputs, name: str) -> float | str | None:
    """Text is left for the fit to read, as it reads the command's."""
    value = inputs.entry(name).value
    return value if isinstance(value, float) else to_text(value) or None


def _choice(inputs: Inputs, name: str, choices: Sequence[str]) -> str:
    for choice in choices:
        if key(choice) == key(inputs.entry(name).value):
            return choice
    raise inputs.wrong(inputs.entry(name), listed(choices, "or"))


def _header(records: InputTable, kind: Kind, rules: RuleBook) -> tuple[Cell, ...]:
    """That of an empty column is a leftover. So is the whole row, if the records were pasted under it with theirs."""
    header, *body = records.rows
    finder = Finder(kind, rules.vocabulary, (), Origin())
    first = [to_text(cell) for cell in body[0] if not is_blank(cell)]
    if all(to_number(text) is None for text in first) and set(map(finder.role, first)) - {"other"}:
        return ()
    return tuple(None if all(is_blank(row[place]) for row in body) else title for place, title in enumerate(header))


def _require_references(inputs: Inputs, header: Sequence[Cell], answers: Answers) -> None:
    """A paste with no headers at the first shaded cell puts every column under its neighbour's."""
    records = inputs.first
    told = {key(name) for _, name in answers.choices}
    if not header or key(header[0]) != key(REFERENCE) or told & {key(REFERENCE), key(records.corner.cell[0])}:
        return
    if not _are_references([row[0] for row in records.rows[1:] if not is_blank(row[0])]):
        raise Refused([inputs.rules.report("references-doubtful", records.sheet, records.corner.cell)])


def _are_references(cells: Sequence[Cell]) -> bool:
    """Most differ, and any numbers are whole and either count the rows or are about equally long."""
    numbers = [cell for cell in cells if isinstance(cell, float)]
    if len(set(cells)) <= len(cells) / 2 or any(number % 1 for number in numbers):
        return False
    return not numbers or max(numbers) <= max(_SPREAD * min(numbers), _SPREAD * len(numbers))


def _answers(inputs: Inputs, header: Sequence[Cell]) -> Answers:
    def parts(name: str) -> list[str]:
        return [part.strip() for part in inputs.text(name).split(";") if part.strip()]

    columns, by = tuple(map(pair_of, parts("columns_are"))), parts("classes_by")
    if not all(name for _, name in columns):
        raise inputs.wrong(inputs.entry("columns_are"), "a role and a header, as in amount=Paid; other=Status")
    if not by and key(CLASS) in map(key, header) and key(CLASS) not in (key(name) for _, name in columns):
        by = [CLASS]
    return Answers(
        columns,
        leave_out=items_of(parts("leave_out")),
        none=tuple(map(pair_of, items_of(parts("none_is")))),
        net="amounts_are" in inputs.entries and _choice(inputs, "amounts_are", (GROUND_UP, NET)) == NET,
        decimal=key(inputs.entry("decimal_mark").value) or None,
        keep=items_of(parts("keep")),
        by=tuple(by),
        reads_year=read_trend(_given(inputs, "trend"), inputs.rules) != 0,
    )


def _options(inputs: Inputs, layers: Sequence[Layer], units: Sequence[str]) -> Options:
    def as_list(name: str) -> list[float | str]:
        value = _given(inputs, name)
        return [] if value is None else [value]

    above = inputs.entry("counted_above")
    if not is_blank(above.value) and _given(inputs, "claims_per_year") is None:
        raise inputs.wrong(above, "blank, unless the claims a year are given")
    return Options(
        layers=layers,
        price_above=_given(inputs, "threshold"),
        claims_per_year=_given(inputs, "claims_per_year"),
        counted_above=_amount(inputs, above, units),
        unit=inputs.text("data_unit") or None,
        criterion=_choice(inputs, "criterion", CRITERIA),
        years=_given(inputs, "years_listed"),
        splice_at=as_list("splice_at"),
        limits=as_list("cover_limits"),
        trend=_given(inputs, "trend"),
        price_year=_given(inputs, "price_year"),
    )


def _amount(inputs: Inputs, entry: Entry, units: Sequence[str]) -> float | None:
    if is_blank(entry.value):
        return None
    given = entry.value if isinstance(entry.value, float) else to_text(entry.value)
    with _placed(entry):
        return typed_amount(given, quoted(entry.label), inputs.rules, units)


def _layers(inputs: Inputs, units: Sequence[str]) -> Iterator[Layer | None]:
    for start, size in zip(inputs.entries["layer_attachment"], inputs.entries["layer_limit"], strict=False):
        attachment, limit = _amount(inputs, start, units), _amount(inputs, size, units)
        if limit == 0:
            raise inputs.wrong(size, "above 0, or blank for no limit")
        if attachment is None and limit:
            raise inputs.wrong(start, "0 or more, since the layer has a limit")
        name = f"{show(limit) if limit else 'Unlimited'} xs {show(attachment or 0)}"
        yield None if attachment is None else Layer(name, limit or math.inf, attachment)


def _candidates(inputs: Inputs, kind: Kind) -> list[Candidate | None]:
    table, candidates = inputs.second, []
    for row in range(1, len(table.rows)):
        with _placed(table.entry(row, 1)):
            candidates.append(read_candidates([table.rows[row]], FAMILIES[kind], kind, inputs.rules).get(0))
    if not any(each and each.is_used for each in candidates):
        raise inputs.rules.refusal("workbook-empty", where="The list of models on Setup", wanted="a family or more")
    return candidates


@contextmanager
def _placed(entry: Entry) -> Iterator[None]:
    try:
        yield
    except Refused as refusal:
        raise Refused([each._replace(sheet=entry.sheet, cell=entry.cell) for each in refusal.findings]) from None


@contextmanager
def _on_setup(inputs: Inputs) -> Iterator[None]:
    """Word a refusal by the cells of Setup, and not by the options of the command."""
    try:
        yield
    except Questions as asked:
        raise Refused([_with_answers(inputs, question) for question in asked.questions]) from None
    except Refused as refusal:
        raise Refused([_at_setting(inputs, finding) for finding in refusal.findings]) from None


def _at_setting(inputs: Inputs, finding: Finding) -> Finding:
    for option, name in _SETTINGS.items():
        if finding.rule == "argument-wrong" and finding.message.startswith(f"{option} has "):
            entry = inputs.entry(name)
            message = quoted(entry.label) + finding.message.removeprefix(option)
            return finding._replace(message=message, sheet=entry.sheet, cell=entry.cell)
    return _remedied(finding, inputs.rules)


def _remedied(finding: Finding, rules: RuleBook) -> Finding:
    remedy = rules.rules[finding.rule].entry.get("in_workbook") or finding.remedy
    return finding._replace(message=f"{finding.problem} {remedy}".strip(), remedy=remedy)


def _with_answers(inputs: Inputs, question: Question) -> Finding:
    finding, more = _remedied(question.finding, inputs.rules), ""
    for conditions, given in question.answers:
        entries = {
            "columns_are": "; ".join(map("=".join, given.columns)),
            "none_is": "; ".join(map("=".join, given.none)),
            "leave_out": "; ".join(given.leave_out),
            "keep": "; ".join(given.keep),
            "decimal_mark": given.decimal,
            "amounts_are": NET * given.net,
        }
        steps = [f"{text} under {quoted(inputs.entry(name).label)}" for name, text in entries.items() if text]
        more += f" If {listed(conditions)}, enter {listed(steps)} on Setup."
    return finding._replace(message=finding.message + more, remedy=finding.remedy + more)
