"""Whether a table already lists the models of some blocks, as a workbook's summary does."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from heapq import merge
from itertools import chain
from typing import NamedTuple

from xlaic.audit.detection.gathering import NamedBlock, place_of
from xlaic.audit.detection.named_figures import Figure
from xlaic.engine.findings import Finding
from xlaic.engine.rules import RuleBook
from xlaic.engine.verdict import judge
from xlaic.files.sheet import Sheet
from xlaic.reading.candidates import Table
from xlaic.reading.cells import to_text
from xlaic.reading.column import SAMPLE
from xlaic.reading.models.group_names import words_in
from xlaic.reading.models.view import RANKING_ROLES
from xlaic.reading.numerals import slack, to_number
from xlaic.reading.vocabulary import Vocabulary

_STEPS = (-1, 0, 1)  # two whole numbers that differ by 1 may be roundings of one figure


class Listing(NamedTuple):
    """A model's row in a table."""

    model: NamedBlock
    sheet: Sheet
    table: Table
    row: int
    agrees: list[Figure]  # those of the block that the row repeats
    differs: list[Figure]


class ListedRows:
    """The first rows of all of a file's tables, to be looked up by name and by figure."""

    def __init__(self, tables: Sequence[tuple[Sheet, Table]], vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        parts = [(sheet, table) for sheet, whole in tables for table in filter(None, (whole, whole.excluded))]
        self._rows = [(sheet, table, row) for sheet, table in parts for row in range(min(len(table), SAMPLE))]
        self._by_name: dict[str, list[int]] = defaultdict(list)
        self._by_figure: dict[tuple[str, float], list[int]] = defaultdict(list)
        for place, (_, table, row) in enumerate(self._rows):
            self._by_name[_name(vocabulary, table.label(row))].append(place)
            for role in RANKING_ROLES.intersection(table.columns):
                self._by_figure[role, round(table.columns[role].numbers[row], 0)].append(place)

    def listing(self, model: NamedBlock) -> Listing | None:
        """The first row with the model's name and one of its figures, else with such a figure, else with the name."""
        ranking = (each for each in model.figures.values() if each.meaning.role in RANKING_ROLES)
        figures = [each for each in ranking if to_number(each.value)]
        named = self._by_name.get(_name(self._vocabulary, model.label), [])
        near = merge(*(places for figure in figures for places in self._near(figure)))
        listings = (self._listing(model, figures, place) for place in chain(named, near))
        if agreeing := next((each for each in listings if each.agrees), None):
            return agreeing
        return self._listing(model, figures, named[0]) if named else None

    def _near(self, figure: Figure) -> list[list[int]]:
        """The rows whose figure lies within the widest rounding of this one."""
        whole = round(_number(figure), 0)
        return [self._by_figure.get((figure.meaning.role, whole + step), []) for step in _STEPS]

    def _listing(self, model: NamedBlock, figures: Sequence[Figure], place: int) -> Listing:
        sheet, table, row = self._rows[place]
        shared = [each for each in figures if each.meaning.role in table.columns and not table.relative]
        agrees = [each for each in shared if _is_repeated(each, table.columns[each.meaning.role].numbers[row])]
        return Listing(model, sheet, table, row, agrees, [each for each in shared if each not in agrees])


def listings_of(models: Sequence[NamedBlock], rows: ListedRows) -> list[Listing]:
    """Each model's row. There are none unless every model has one, and not all of them differ from their blocks."""
    listings = []
    for model in models:
        if (listing := rows.listing(model)) is None:
            return []
        listings.append(listing)
    return listings if any(each.agrees or not each.differs for each in listings) else []


def _number(figure: Figure) -> float:
    return (to_number(figure.value) or 0.0) * figure.meaning.factor


def _is_repeated(figure: Figure, listed: float) -> bool:
    own = _number(figure)
    return abs(own - listed) <= slack(own, listed)


def _name(vocabulary: Vocabulary, label: str) -> str:
    """`Log-normal fit` is `lognormal`."""
    return "".join(word for word in words_in(label).texts if not vocabulary.hints("model_nouns", word)).casefold()


def hides_a_fault(listings: Sequence[Listing], gathered: Table, rules: RuleBook) -> bool:
    """True if the blocks are refused and their summary is not, as when it leaves out their n."""
    summary = listings[0].table
    is_one_set = all(each.table is summary for each in listings) and len(summary.names) == 1
    if not is_one_set or any(each.differs for each in listings):
        return False
    return _is_refused(gathered, rules) and not _is_refused(summary, rules)


def _is_refused(table: Table, rules: RuleBook) -> bool:
    return any(verdict.status == "refused" for verdict in judge(table, rules))


def stale_figures(listings: Sequence[Listing], rules: RuleBook) -> Iterator[Finding]:
    """Typed figures that are not their blocks'. A formula may rightly adjust a score, so its sheet is left alone."""
    for model, sheet, table, row, _, differs in listings:
        if not differs or sheet.has_formulas:
            continue
        figure, column = differs[0], table.columns[differs[0].meaning.role]
        source = place_of(model.block, figure.value_place, with_sheet=model.block.view.sheet != sheet.name)
        listed = {"model": table.label(row), "header": column.header, "listed": column.texts[row] or "nothing"}
        own = {"caption": figure.caption, "own": to_text(figure.value), "source": source}
        yield rules.report("summary-differs", sheet.name, table.address(row, column), **listed, **own)
