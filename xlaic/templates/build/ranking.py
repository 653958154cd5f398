"""The table and the chart of a ranking."""

from typing import Any

from xlaic.templates.build import charts
from xlaic.templates.build.styles import SCORE, SHARE, WHOLE
from xlaic.templates.build.tables import SheetColumn, SheetTable

WEIGHT_NOTE = (
    "A weight is a model's share of support within this set of candidates. It is not the probability that the model "
    "is true, and says nothing of models that were not tried."
)
_COLUMNS = {
    column.key: column
    for column in (
        SheetColumn("rank", "Rank", WHOLE, align="center"),
        SheetColumn("model", "Model"),
        SheetColumn("k", "k", align="right"),
        SheetColumn("n", "n", WHOLE),
        SheetColumn("loglik", "Log-lik.", SCORE),
        SheetColumn("score", None, SCORE),
        SheetColumn("delta", None, SCORE),
        SheetColumn("weight", None, SHARE, look="key"),
        SheetColumn("bic", "BIC", SCORE),
        SheetColumn("bic weight", "BIC weight", SHARE),
    )
}


def ranking_columns(*without: str, label_span: int = 1) -> list[SheetColumn]:
    columns = _COLUMNS | {"model": _COLUMNS["model"]._replace(span=label_span)}
    return [column for key, column in columns.items() if key not in without]


def weights_chart(table: SheetTable, most: int = 6) -> Any:
    lines = [table.series(key, most) for key in ("weight", "bic weight")]
    chart = charts.bars("Share of support", table.series("model", most).values, lines, "0%")
    chart.y_axis.scaling.max, chart.y_axis.majorUnit = 1, 0.5
    return chart
