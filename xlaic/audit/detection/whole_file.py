"""What shows only when all sheets are seen: models with a block or a sheet each, and the summaries that repeat them."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from xlaic.audit.detection.comparisons import Found
from xlaic.audit.detection.printouts import printout_on
from xlaic.audit.detection.sites import Site, sites_on
from xlaic.engine.findings import Finding
from xlaic.engine.rules import RuleBook
from xlaic.files.sheet import Sheet
from xlaic.reading.addresses import Area
from xlaic.reading.models.view import Instructions, View
from xlaic.reading.origin import Origin

if TYPE_CHECKING:
    from xlaic.audit.detection.summaries import ListedRows

_MOST_BLOCKS = 200  # in one comparison


class Survey(NamedTuple):
    tables: dict[str, list[Found]]  # by sheet; a gathered table is on the sheet of its first model
    areas: dict[str, list[Area]]  # of all that was read, by sheet
    findings: list[Finding]


def origin_of(sheet: Sheet, top: int = 0, left: int = 0) -> Origin:
    return Origin(top, left, sheet.name, comma_likely=sheet.separator == ";", merged=sheet.merged)


def survey(
    sheets: Sequence[Sheet], found: Mapping[str, Sequence[Found]], rules: RuleBook, told: Instructions
) -> Survey:
    """The tables that were found on each sheet, with those that can be gathered from what lies outside them."""
    tables = {name: list(own) for name, own in found.items()}
    result = Survey(tables, {name: [each.area for each in own] for name, own in found.items()}, [])
    comparisons, sites = [], []
    for sheet in sheets:
        view = View(sheet.rows, rules.vocabulary, told, origin_of(sheet))
        if printout := printout_on(view):
            view = printout.view
            cells = [view.address(row, 0) for row in printout.unread]
            result.findings.extend(rules.report("printout-not-read", sheet.name, cell) for cell in cells)
        own = list(filter(_is_comparison, found[sheet.name]))
        comparisons += [(sheet, each.table) for each in own]
        sites.append(sites_on(view, [each.area for each in own]))
    one_to_a_sheet = [own[0] for own in sites if len(own) == 1]
    if rivals := [each for each in (*sites, one_to_a_sheet) if len(each) > 1]:
        from xlaic.audit.detection.summaries import ListedRows  # most files have no blocks, and need not wait for it

        listed = ListedRows(comparisons, rules.vocabulary)
        for each in rivals:
            _add_blocks(result, each, listed, rules)
    return result


def _is_comparison(found: Found) -> bool:
    """A table of one model may be that model's block."""
    return len(found.table) > 1 or found.table.excluded is not None


def _add_blocks(result: Survey, sites: Sequence[Site], listed: "ListedRows", rules: RuleBook) -> None:
    from xlaic.audit.detection.blocks import read_blocks
    from xlaic.audit.detection.gathering import gather, models_of, places_of_scores, why_not_gathered
    from xlaic.audit.detection.summaries import hides_a_fault, listings_of, stale_figures

    models = models_of(read_blocks(sites[:_MOST_BLOCKS]))
    if len(models) < 2:
        return
    why = f"there are more than {_MOST_BLOCKS}" if len(sites) > _MOST_BLOCKS else why_not_gathered(models)
    gathered = None if why else gather(models)
    listings = listings_of(models, listed)
    result.findings.extend(stale_figures(listings, rules))
    if listings and not (gathered and hides_a_fault(listings, gathered.table, rules)):
        return
    view, score = models[0].block.view, models[0].block.score
    if why:
        cell, places = view.address(*score.value_place), places_of_scores(models)
        result.findings.append(rules.report("blocks-not-compared", view.sheet, cell, places=places, why=why))
    elif gathered:
        for model in models:
            name, area = model.block.view.sheet, model.block.area
            result.areas[name].append(area)
            result.tables[name] = [f for f in result.tables[name] if _is_comparison(f) or not f.area.overlaps(area)]
        result.tables[view.sheet].append(gathered)
