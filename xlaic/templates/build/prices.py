"""Severity: the tables of layer costs, VaR and TVaR, for the mixture and for each model."""

from itertools import product

from xlaic.templates.build.checks import FlagCheck
from xlaic.templates.build.loss_results import LABEL_SPAN, listed
from xlaic.templates.build.loss_workings import Report
from xlaic.templates.build.page import LEFT, Page, TemplateBook, area
from xlaic.templates.build.styles import AMOUNT, SHARE, TEXT, WHOLE, Style
from xlaic.templates.build.tables import SERIAL, SheetColumn, SheetTable, figure, widths

LEVELS = (1, 2, 3)
_TAILS = ("VaR", "TVaR")
_ABREAST = 5  # layers in one table of the mixture, and in the name `averaged`
# The rows of the mixture's table: a label, the block of lines and the place in it, and a format.
_FIGURES = (
    ("Mixture of the models", "prices", "1", AMOUNT),
    ("95% interval: from", "intervals", "1", AMOUNT),
    ("95% interval: to", "intervals", "2", AMOUNT),
    ("Its standard error", "prices", "2", AMOUNT),
    ("Experience", "prices", "3", AMOUNT),
    ("Claims behind it", "prices", "4", WHOLE),
    ('=IF(frequency_used="","Annual cost: needs years","Annual cost")', "prices", "5", AMOUNT),
    ("95% interval: from", "intervals", "3", AMOUNT),
    ("95% interval: to", "intervals", "4", AMOUNT),
    ("Burning cost", "burning_costs", "1", AMOUNT),
    ("Loss on line", "prices", "6", "0.00%"),
)
# Each block has a line for each layer, whose cells are named by these parts.
_BLOCKS = (
    ("prices", "price", ("mixture", "se", "experience", "claims", "annual", "rate")),
    ("intervals", "95% of price", ("from", "to", "annual_from", "annual_to")),
    ("burning_costs", "burning cost", ("burning",)),
)
_PER_LOSS = '"per loss above "&' + figure("priced_above") + '&IF(TRIM(data_unit)="","",", in "&TRIM(data_unit))'
_MEANS = 'SUMPRODUCT((cost_mean="infinite")*(weights_across>0))'
_THEIR_WEIGHT = 'SUMIF(cost_mean,"infinite",weights_across)'
CHECKS = (
    FlagCheck(
        "The mixture's layer costs are the models' own, averaged by weight",
        "MAX(terms_gap)<=weight_tolerance",
        '"The costs differ from those worked out by plain formulas. A formula may have been overwritten."',
        "ranked=1",
    ),
    FlagCheck(
        "No model in the mixture has an infinite mean",
        f"{_MEANS}=0",
        "infinite_means",
        "ranked=1",
        "OPEN",
        lines=4,
    ),
)


def ask_for(report: Report, layers: int) -> None:
    """Ask for the lines of prices. In each block the mean comes first, and then the layers in the order of Setup."""
    numbers = range(1, layers + 1)
    report.line("threshold", "priced_above", 1)
    report.line("layers", "layers_in_use", layers)
    report.block("costs", {"mean": "cost_mean"} | {f"cost {n}": f"cost_{n}" for n in numbers})
    report.block("errors", {"se mean": ""} | {f"se {n}": f"se_{n}" for n in numbers})
    for block, line, parts in _BLOCKS:
        report.block(block, {f"{line} {key}": "" for key in ("mean", *numbers)}, len(parts))
        for key, (place, part) in product(("mean", *numbers), enumerate(parts, 1)):
            report.name_cell(f"cost_{key}_{part}", f"{line} {key}", place)
    report.line("frequency", "frequency_used", 1)
    report.line("mixed", "models_mixed", 1)
    report.line("share", "fit_share")
    for tail in _TAILS:
        for number in LEVELS:
            report.line(f"{tail} {number}", f"{tail.lower()}_{number}")
            report.line(f"mixture {tail} {number}", f"{tail.lower()}_{number}_mixture", 1)


def write_workings(page: Page, size: int, layers: int) -> None:
    page.heading("The layers in use")
    attachment, limit = (f"N(INDEX(layer_{term},[row]))" for term in ("attachment", "limit"))
    title = f'IF({limit}=0,"Unlimited",{figure(limit)})&" xs "&{figure(attachment)}'
    mixture = "INDEX(prices,[row]+1,1)"
    plain = "SUMPRODUCT(weights_across,INDEX(costs,[row]+1,0))"
    columns = [
        SERIAL._replace(align="left"),
        SheetColumn("row", "On Setup", "=IF(ranked=0,0,N(INDEX(layers_in_use,1,[no])))", WHOLE),
        SheetColumn("title", "Title", f'=IF([row]=0,"",{title})'),
        SheetColumn("gap", "Difference", f"=IF([row]=0,0,IF(N({mixture})>1E-200,ABS({plain}/{mixture}-1),0))"),
    ]
    SheetTable(page, columns, layers, "terms")
    page.heading("Under the mixture: the mean, the first five layers on Setup, and the VaRs")
    names = ["cost_mean", *(f"cost_{n}" for n in range(1, _ABREAST + 1)), *(f"var_{n}" for n in LEVELS)]
    _across(page, "averaged", [f'=IF(ranked=0,"",{name}_mixture)' for name in names])
    page.heading("The shares of the mixture, in the order of Models")
    _across(page, "weights_across", [f"=N(INDEX(fit_share,1,{number}))" for number in range(1, size + 1)])
    share = f'IF({_THEIR_WEIGHT}<0.001,"under 0.1",ROUND(100*{_THEIR_WEIGHT},1))'
    mean = f"SUMPRODUCT(weights_across,cost_mean)/(1-{_THEIR_WEIGHT})"
    mean_of_rest = f"IF({mean}<1000,ROUND({mean},4),FIXED({mean},0))"
    rest = f'IF({_THEIR_WEIGHT}>0.999,""," The mean of the rest is "&{mean_of_rest}&".")'
    point = (
        f'=IF(ranked=0,"",IF({_MEANS}=0,"","The mean is infinite under models with "&{share}&"% of the support. '
        "So are the mixture's mean, TVaR and any unlimited layer, unless such models are excluded. Limited layers and "
        f'VaR stand."&{rest}))'
    )
    page.field("Infinite means", point, "infinite_means", spans=(1, 6), lines=3)


def _across(page: Page, name: str, formulas: list[str]) -> None:
    for column, formula in enumerate(formulas, LEFT):
        page.put(page.row, column, formula, Style(format=AMOUNT))
    page.define(name, area(page.row, LEFT, None, LEFT + len(formulas) - 1))
    page.advance()


def _of_layer(place: int, block: str, column: str) -> str:
    """A formula for a cell of a block of lines: of the layer at a place among those in use, or at 0 of the mean."""
    if not place:
        return f'=IF(ranked=0,"",INDEX({block},1,{column}))'
    return f'=IF(INDEX(terms_row,{place})=0,"",INDEX({block},INDEX(terms_row,{place})+1,{column}))'


def _level(number: int, text: str) -> str:
    return f'=IF(ranked=0,"",IF(var_level_{number}="","",{text}))'


def _percent(number: int) -> str:
    return f'ROUND(100*var_level_{number},2)&"%"'


def write_mixture(page: Page, layers: int, *, with_chosen: bool = False) -> None:
    """Write the layers side by side, with the tail to their right. `with_chosen` adds the model of Sign-off."""
    page.heading(f'=IF(ranked=0,"Prices","Prices "&{_PER_LOSS})')
    top, left = page.row, LEFT + LABEL_SPAN
    rows = list(_FIGURES)
    if with_chosen:
        rows.insert(0, ('=IF(chosen_row=0,"",INDEX(fit_label,1,chosen_row))', "costs", "chosen_row", AMOUNT))
    places = range(layers + 1)
    for first in places[:: _ABREAST + 1]:
        abreast = places[first : first + _ABREAST + 1]
        page.put(page.row, LEFT, None, Style("header"), LABEL_SPAN)
        for column, place in enumerate(abreast, left):
            title = f"=INDEX(terms_title,{place})" if place else "Mean loss"
            page.put(page.row, column, title, Style("header", TEXT, "right", wrap=True))
        page.advance(2)
        for label, block, figure_at, format in rows:
            look = "total" if block == "prices" and figure_at in ("1", "5") else "formula"
            page.put(page.row, LEFT, label, Style(look), LABEL_SPAN)
            for column, place in enumerate(abreast, left):
                page.put(page.row, column, _of_layer(place, block, figure_at), Style(look, format))
            page.advance()
    _tail(page, top, left + _ABREAST + 1)
    page.text('=IF(ranked=0,"",models_mixed&" "&frequency_used)', "note", lines=3)


def _tail(page: Page, top: int, left: int) -> None:
    for column, title in enumerate(("Level", *(f"{tail} of the mixture" for tail in _TAILS)), left):
        page.put(top, column, title, Style("header", TEXT, "right", wrap=True))
    for number in LEVELS:
        page.put(top + number, left, _level(number, _percent(number)), Style("label", align="right"))
        for column, tail in enumerate(_TAILS, left + 1):
            page.put(top + number, column, _level(number, f"{tail.lower()}_{number}_mixture"), Style(format=AMOUNT))
    page.divide(top, top + len(LEVELS), left)


def write_by_model(book: TemplateBook, size: int, layers: int) -> None:
    """Write the Prices sheet: the mixture, and under it each model in the order of the ranking."""
    in_use = '=IF([#]>ranked_count,"",{})'.format
    columns = [
        SheetColumn("model", "Model", "=INDEX(order_model,[#])", width=26),
        SheetColumn("weight", "Weight", "=INDEX(order_weight,[#])", SHARE, 8),
        SheetColumn("mean", "Mean loss", in_use(listed("cost_mean")[1:]), AMOUNT, 11),
    ]
    mixture = {"mean": _of_layer(0, "prices", "1")}
    for tail in _TAILS:
        for number in LEVELS:
            key, title = f"{tail.lower()}_{number}", _level(number, f'"{tail} "&{_percent(number)}')
            columns.append(SheetColumn(key, title, in_use(listed(key)[1:]), AMOUNT, 11))
            mixture[key] = _level(number, f"{key}_mixture")
    for place in range(1, layers + 1):
        titles = f"=INDEX(terms_title,{place})", f'=IF(INDEX(terms_row,{place})=0,"","Standard error")'
        for figure_at, (block, title) in enumerate(zip(("costs", "errors"), titles, strict=True), 1):
            formula = in_use(_of_layer(place, block, "INDEX(order_row,[#])")[1:])
            look = "hint" if block == "errors" else None
            columns.append(SheetColumn(f"{block}_{place}", title, formula, AMOUNT, 9 if look else 12, look=look))
            mixture[f"{block}_{place}"] = _of_layer(place, "prices", str(figure_at))
    purpose = "What each model makes of the tail and the layers. Models of like weight can differ widely here."
    page = Page(book, "Prices", purpose, "result", widths(columns), one_page=True)
    page.heading(f'=IF(ranked=0,"Prices","Prices "&{_PER_LOSS})')
    SheetTable(page, columns, 0, header_lines=2).footer("Mixture of the models", "total", mixture)
    SheetTable(page, columns, size, look="result", header_lines=0).rule_filled_rows("model")
