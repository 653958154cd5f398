"""What the severity and frequency templates show alike: the headline, the ranking with its tests, and Sign-off."""

from collections.abc import Callable, Sequence
from typing import Any

from xlaic.templates.build import charts, signoff, styles
from xlaic.templates.build.loss_workings import warnings_of
from xlaic.templates.build.page import LEFT, Page, TemplateBook, area
from xlaic.templates.build.ranking import WEIGHT_NOTE, Ranking
from xlaic.templates.build.styles import CHANCE, SCORE, SHARE, STATISTIC, WHOLE, Style
from xlaic.templates.build.tables import SheetColumn, SheetTable, shortened

WIDTHS = (6, 24, *[11.5] * 9)
LABEL_SPAN = 2  # the first two columns together hold a label
_REMARK_HEIGHT = 13


def sentences(*names: str) -> str:
    """A formula that joins the texts of named cells, each with a space after it."""
    return "&".join(f'IF({name}="","",{name}&" ")' for name in names)


def listed(name: str, number: str = "[#]") -> str:
    """A formula for a line of Fits at a place in the list of models."""
    return f'=IF(INDEX(listed_row,{number})=0,"",INDEX({name},1,INDEX(listed_row,{number})))'


def chosen(name: str) -> str:
    """A formula for a line of Fits at the model that Sign-off describes."""
    return f'=IF(chosen_row=0,"",INDEX({name},1,chosen_row))'


def write_headline(page: Page, ranking: Ranking, source: str) -> None:
    cell = area(page.row, LEFT)
    leads = f'INDEX(order_model,1)&" leads, with "&{_share(1)}&"% of the support. "'
    follows = f'INDEX(order_model,2)&" is next, with "&{_share(2)}&"%."'
    *alarms, typed, bic = warned = list(warnings_of(page.book))
    ranking.headline(page, f"{sentences(*alarms)}&{leads}&{sentences(typed, bic)}", follows, height=64)
    page.colour(cell, f"LEN({'&'.join(warned)})>0", styles.OPEN)
    if source:
        page.text(source, "note")
    page.text('=IF(ranked=0,"","In this workbook. "&data_reconciliation)', "note", lines=2)


def _share(rank: int) -> str:
    weight = f"INDEX(order_weight,{rank})"
    return f'IF({weight}>0.995,"over 99",IF({weight}<0.005,"under 1",ROUND(100*{weight},0)))'


def ranking_columns(ranking: Ranking, *, distances: bool) -> list[SheetColumn]:
    """With `distances`, Kolmogorov-Smirnov and Anderson-Darling stand in place of the chi-square statistic."""
    tests = [
        SheetColumn("chi_square", "Chi-square", listed("fit_chi_square"), SCORE),
        SheetColumn("df", "Degrees of freedom", listed("fit_df"), WHOLE),
    ]
    if distances:
        tests = [
            SheetColumn("ks", "Kolmogorov-Smirnov", listed("fit_ks"), STATISTIC),
            SheetColumn("ad", "Anderson-Darling", listed("fit_ad"), SCORE),
        ]
    return [
        SheetColumn("rank", "Rank", "=INDEX(order_rank,[#])", WHOLE, align="center"),
        SheetColumn("model", "Model", listed("fit_label")),
        SheetColumn("k", "k", listed("fit_k"), WHOLE),
        SheetColumn("loglik", "Log-lik.", listed("fit_loglik"), SCORE),
        SheetColumn("score", ranking.header(), "=INDEX(order_score,[#])", SCORE),
        SheetColumn("delta", ranking.header("Δ "), "=INDEX(order_delta,[#])", SCORE),
        SheetColumn("weight", ranking.header(after=" weight"), "=INDEX(order_weight,[#])", SHARE),
        SheetColumn("bic_weight", "BIC weight", "=INDEX(order_bic_weight,[#])", SHARE),
        *tests,
        SheetColumn("p_value", "Chi-square\np-value", listed("fit_p_value"), CHANCE),
    ]


def write_ranking(page: Page, ranking: Ranking, *, distances: bool) -> None:
    """Write each model with a line of remarks under it. Spare rows are blank, so nothing should follow."""
    page.heading("Ranking and tests of fit")
    page.text(f"{WEIGHT_NOTE} The data reject a model whose p-value is below 0.01.", "note")
    columns = ranking_columns(ranking, distances=distances)
    SheetTable(page, columns, 0, header_lines=2)
    for number in map(str, range(1, ranking.size + 1)):
        for place, column in enumerate(columns, LEFT):
            formula = (column.formula or "").replace("[#]", number)
            page.put(page.row, place, formula, Style("result", column.format, column.align))
        page.advance()
        page.put(page.row, LEFT + 1, listed("fit_remark", number), Style("hint"), len(columns) - 1)
        page.rule_under(area(page.row, LEFT, None, page.right), f'{area(page.row - 1, LEFT + 1)}<>""')
        page.advance(height=_REMARK_HEIGHT)


def write_loss_signoff(
    book: TemplateBook,
    ranking: Ranking,
    *,
    data: str,
    chart: Any,
    tests: Sequence[tuple[str, str, str]],
    figures: Callable[[Page], None],
    limitations: str,
    points: Sequence[str] = (),
    parameters: int = 3,
) -> None:
    """Write the sheet. `tests` has the label, line and format of each statistic, and `figures` writes the results.

    `points` name the cells of any open points beside the warnings of the fit.
    """
    purpose = "One page to print: the data, the model chosen, how well it fits, what follows from it, and who signs."
    page = Page(book, "Sign-off", purpose, "result", WIDTHS, one_page=True)
    wide = (LABEL_SPAN, len(WIDTHS) - LABEL_SPAN)
    page.heading("Purpose and data")
    signoff.written(page, "Purpose", "purpose", 2, wide)
    page.field("Data", f'=IF(ranked=0,"",{data})', "data_summary", spans=wide, lines=3)
    signoff.write_selection(page, "order_model", signoff.rank_of_selected(ranking), wide, 2)
    _chosen_model(page, chart, tests, parameters)
    figures(page)
    page.heading("Limitations")
    open_points = sentences(*warnings_of(book), *points)
    shown = f'=IF(ranked=0,"",IF({open_points}="","None.",{open_points}))'
    page.field("Open points", shown, spans=wide, lines=5)
    page.field("Of the method", limitations, spans=wide)
    signoff.written(page, "Of this work", "limitations", 2, wide)
    signoff.write_signatures(page, (LABEL_SPAN, 3, 2, 4))
    page.heading("Models considered")
    kept = ("rank", "model", "weight", "p_value")
    columns = [column for column in ranking_columns(ranking, distances=False) if column.key in kept]
    remark = f'=IF([model]="","",{shortened(listed("fit_remark")[1:], 150)})'
    columns.append(SheetColumn("remark", "Remarks", remark, span=len(WIDTHS) - len(kept), look="hint"))
    SheetTable(page, columns, ranking.size, look="result", header_lines=2).rule_filled_rows("model")


def _chosen_model(page: Page, chart: Any, tests: Sequence[tuple[str, str, str]], parameters: int) -> None:
    """Write its parameters and tests at the left, and the chart beside them."""
    which = 'IF(selected_rank>0,"The model selected: ","The leading model: ")'
    page.heading(f'=IF(chosen_row=0,"The model",{which}&INDEX(fit_label,1,chosen_row))')
    top = page.row
    facts = [
        ("Family", "fit_family", styles.TEXT),
        ("Log-likelihood", "fit_loglik", SCORE),
        *tests,
        ("Chi-square", "fit_chi_square", SCORE),
        ("Its degrees of freedom", "fit_df", WHOLE),
        ("Its p-value", "fit_p_value", CHANCE),
    ]
    rows = [(label, chosen(line), format) for label, line, format in facts]
    rows.insert(2, ("Share of support", '=IF(chosen_row=0,"",INDEX(plain_xlaic,chosen_row))', SHARE))
    rows += [
        (chosen(f"fit_name_{number}"), chosen(f"fit_rounded_{number}"), styles.TEXT)
        for number in range(1, parameters + 1)
    ]
    for label, formula, format in rows:
        if label.startswith("="):
            label = f'=IF({label[1:]}="","","Parameter: "&{label[1:]})'
        page.put(page.row, LEFT, label, Style("key"), LABEL_SPAN)
        page.put(page.row, LEFT + LABEL_SPAN, formula, Style("result", format, "right"), 2)
        page.rule_under(area(page.row, LEFT, None, LEFT + 3), f'{area(page.row, LEFT)}<>""')
        page.advance()
    remark = chosen("fit_remark")[1:]
    untested = f'IF({chosen("fit_p_value")[1:]}="","The records are too few to test its fit. ",'
    accepted = '"The data do not reject it (chi-square test at 1%). "'
    verdict = f'{untested}IF(LEFT({remark},15)="The data reject","",{accepted}))&{remark}'
    page.put(page.row, LEFT, f'=IF(chosen_row=0,"",{verdict})', Style("lead", wrap=True), 4)
    page.advance(height=76)
    charts.anchor(page, chart, top, page.row - top, LEFT + 4, len(WIDTHS) - 4)
