"""Parting one header row into the tables that stand side by side, and each table into blocks that share its labels."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, takewhile

from xlaic.reading.addresses import column_letters
from xlaic.reading.cells import is_blank, key, to_text
from xlaic.reading.column import SAMPLE
from xlaic.reading.models.headers import Header, Heading
from xlaic.reading.models.labels import counts_up, may_label
from xlaic.reading.models.view import RANKING_ROLES, View, is_figure, mostly
from xlaic.reading.vocabulary import FORCED, NUMBER_ROLES, OTHER, RESULT_ROLES
from xlaic.reading.words import words_of
from xlaic.statistics import CRITERIA


def tables_in(view: View, header: Header) -> Iterator[list[Header]]:
    """Each table of a header row, as the headers of its blocks."""
    for run in _runs(view, header):
        if sum(heading.role in RANKING_ROLES for heading in run) == 1:  # one score is one table of one block
            yield [_with_top(view, header._replace(headings=run))]
            continue
        for headings in _side_by_side(view, header, run):
            blocks = _blocks(view, header._replace(headings=headings))
            if blocks := [_with_top(view, block) for block in blocks if block.having(*RANKING_ROLES)]:
                yield blocks


def _holds_labels(view: View, header: Header, heading: Heading) -> bool:
    if not may_label(view, header, heading):
        return heading.role in ("model", "set")
    cells = view.under(header.bottom, heading.position)
    if view.transposed and (len(set(cells)) < len(cells) or any(view.hints("flags", to_text(c)) for c in cells)):
        return False  # a row such as `Fixed effects | No | Yes`
    return mostly(map(view.is_words, cells))


def _has_own_labels(view: View, header: Header, run: list[Heading]) -> bool:
    first = next((heading for heading in run if view.under(header.bottom, heading.position)), run[0])
    return _holds_labels(view, header, first) or any(heading.role == "model" for heading in run)


def _runs(view: View, header: Header) -> list[list[Heading]]:
    """Columns that belong together. An empty column parts two tables only if the second has labels of its own."""
    used = [h for h in header.headings if h.text or view.under(header.bottom, h.position)]
    tables: list[list[Heading]] = []
    between: list[Heading] = []  # unknown columns that do not line up; they belong only if a known one follows
    # Neighbours have the same difference between their column and their place in the list.
    for _, pairs in groupby(enumerate(used), key=lambda pair: pair[1].position - pair[0]):
        run = [heading for _, heading in pairs]
        if not tables or _has_own_labels(view, header, run):
            tables.append(run)
            between = []
        elif all(heading.role == "other" for heading in run) and not _lines_up(view, header, tables[-1], run[0]):
            between += run
        else:
            tables[-1] += between + run
            between = []
    return tables


def _lines_up(view: View, header: Header, table: list[Heading], heading: Heading) -> bool:
    """True if the column has an entry for each of the table's scores, and ends where they end."""
    rows = view.rows[header.bottom + 1 : header.bottom + 1 + SAMPLE]
    scores = [each.position for each in table if each.role in RANKING_ROLES]
    if not scores:
        return False
    models = len(list(takewhile(lambda row: is_figure(row[scores[0]]), rows)))
    entries = len(list(takewhile(lambda row: not is_blank(row[heading.position]), rows)))
    return 1 < models == entries < SAMPLE


def _side_by_side(view: View, header: Header, run: list[Heading]) -> Iterator[list[Heading]]:
    """The run, parted where the heading of the labels comes again between two scores."""
    last_score = max((place for place, heading in enumerate(run) if heading.role in RANKING_ROLES), default=0)
    start, scored, leading = 0, False, set[str]()
    for place, heading in enumerate(run):
        if scored and place < last_score and key(heading.text) in leading:
            numbered = counts_up(view.under(header.bottom, heading.position))
            if numbered or _holds_labels(view, header, heading):
                yield run[start:place]
                start, scored, leading = place, False, set()
        scored = scored or heading.role in RANKING_ROLES
        if not scored and heading.role not in NUMBER_ROLES:
            leading.add(key(heading.text))
    yield run[start:]


def _blocks(view: View, table: Header) -> list[Header]:
    """The table, parted where a score comes again. The columns before the first block belong to every block."""
    repeated = _repeated(table)
    if not any(heading.role in RANKING_ROLES for heading in repeated):
        return [table]
    headings = table.headings
    starts = [place for place, heading in enumerate(headings) if heading.meaning == repeated[0].meaning]
    names = [headings[start].qualifier or _section_before(view, table, start) for start in starts]
    if len(set(names)) < len(names):
        if len(repeated) == len(starts):
            return [table]  # two columns of one name, and nothing to tell them apart, are a fault
        names = [f"from {_position_name(view, headings[start].position)}" for start in starts]
    blocks: dict[str, list[Heading]] = {name: [] for name in names}
    for place, heading in enumerate(_with_name(view, each, names) for each in headings):
        if heading.qualifier and heading.qualifier in blocks:  # the name outweighs the place
            owners = [heading.qualifier]
        else:
            owners = names if place < starts[0] else [names[bisect_right(starts, place) - 1]]
        for owner in owners:
            blocks[owner].append(heading)
    named = zip(names, starts, strict=True)
    return [table._replace(headings=blocks[name], name=name or headings[start].text) for name, start in named]


def _with_name(view: View, heading: Heading, names: list[str]) -> Heading:
    """An unknown heading that bears a block's name, as `Gamma n` does, is that block's, and means what is left."""
    if heading.role != "other" or heading.meaning.rank == FORCED or heading.qualifier in names:
        return heading
    for name in sorted(names, key=len, reverse=True):
        if (rest := without_name(heading.text, name)) not in ("", heading.text):
            meaning = view.meaning(rest)
            return heading._replace(meaning=meaning if meaning.role in NUMBER_ROLES else OTHER, qualifier=name)
    return heading


def without_name(text: str, name: str) -> str:
    """What is left of a heading that starts or ends with a name, or else the whole of it."""
    words, own = words_of(text), key(" ".join(words_of(name))).split()
    for part, rest in ((words[: len(own)], words[len(own) :]), (words[-len(own) :], words[: -len(own)])):
        if own and list(map(key, part)) == own:
            return " ".join(rest)
    return text


def _position_name(view: View, column: int) -> str:
    return f"row {column + 1}" if view.transposed else f"column {column_letters(column)}"


def _repeated(table: Header) -> list[Heading]:
    """The figures that have more than one column. Beside scores, several deltas or weights are no sign of blocks."""
    roles = NUMBER_ROLES - RESULT_ROLES if table.having(*CRITERIA) else NUMBER_ROLES
    best = {heading.role: heading.meaning.rank for heading in reversed(table.having(*roles))}
    chosen = [heading for heading in table.headings if best.get(heading.role) == heading.meaning.rank]
    counts = Counter(heading.meaning for heading in chosen)
    return [heading for heading in chosen if counts[heading.meaning] > 1]


def _section_before(view: View, table: Header, place: int) -> str:
    """The heading before this one, if it has nothing under it: a section row of a transposed table."""
    before = table.headings[place - 1]
    return before.text if place and not view.under(table.bottom, before.position) else ""


def _with_top(view: View, block: Header) -> Header:
    """The block with the row above as its top, if its headings draw on that row."""
    above = block.name and any(view.text(block.bottom - 1, h.position) == block.name for h in block.headings)
    joined = any(heading.text != view.text(block.bottom, heading.position) for heading in block.headings)
    return block._replace(top=max(block.bottom - 1, 0)) if above or joined else block
