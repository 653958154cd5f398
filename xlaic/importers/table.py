"""The table that `from_fits` returns."""

import csv
import html
import io
import math
import os
from collections.abc import Iterator, Sequence
from typing import Any

from xlaic.engine.wording import printable
from xlaic.errors import XlaicError
from xlaic.importers.rescaling import Row, rescale_rows
from xlaic.table.addresses import column_letters
from xlaic.table.cells import Cell, Logical, csv_safe, to_text
from xlaic.workbook.output import atomic_output

Path = str | os.PathLike[str]
_ALWAYS_SHOWN = ("model", "loglik", "k", "n")
_NOT_SHOWN = ("n_exact", "sum_ln", "terms", "remarks")


class FitTable:
    """A candidate table. Iterating gives its header and then one row for each model."""

    def __init__(self, rows: Sequence[Row], as_fitted: Sequence[Row] | None = None) -> None:
        self._rows, self._as_fitted = rows, as_fitted or rows
        names = dict.fromkeys(name for row in rows for name in row)
        self.columns = tuple(sorted(names, key=lambda name: name == "remarks"))

    def __iter__(self) -> Iterator[tuple[Cell, ...]]:
        yield self.columns
        for row in self._rows:
            yield tuple(map(row.get, self.columns))

    def rescale(self, *, to: object) -> "FitTable":
        """A new table, with each model that was fitted in another unit or on logs put on the scale of model `to`."""
        return FitTable(rescale_rows(self._as_fitted, to), self._as_fitted)

    def to_dataframe(self) -> Any:
        import pandas as pd  # type: ignore[import-untyped]

        header, *rows = self._plain_rows()
        return pd.DataFrame(rows, columns=header)

    def to_csv(self, path: Path, *, overwrite: bool = False) -> None:
        text = io.StringIO()
        csv.writer(text).writerows([csv_safe(x) if isinstance(x, str) else x for x in r] for r in self._plain_rows())
        _save(path, text.getvalue().encode("utf-8-sig"), overwrite)  # without the mark, Excel assumes a code page

    def to_xlsx(self, path: Path, *, overwrite: bool = False) -> None:
        from openpyxl import Workbook
        from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
        from openpyxl.styles import Font

        book = Workbook()
        sheet = book.worksheets[0]
        sheet.title, sheet.freeze_panes = "Candidates", "B2"
        for column, values in enumerate(zip(*self._plain_rows(), strict=True), 1):
            for row, value in enumerate(values, 1):
                cell = sheet.cell(row, column)
                if isinstance(value, str) or value in (math.inf, -math.inf):
                    cell.value = ILLEGAL_CHARACTERS_RE.sub(" ", str(value))
                    cell.data_type = "s"  # a label such as =1+1 or #N/A stays text
                else:
                    cell.value = value
            sheet.cell(1, column).font = Font(bold=True)
            width = min(max(len(_shown(value)) for value in values) + 3, 80)
            sheet.column_dimensions[column_letters(column - 1)].width = width
        file = io.BytesIO()
        book.save(file)
        _save(path, file.getvalue(), overwrite)

    def to_template(self, path: Path, *, overwrite: bool = False) -> None:
        """Write the `compare` workbook with these models as its input."""
        from xlaic.templates.fill import fill_compare

        _save(path, fill_compare(list(self)), overwrite)

    def __repr__(self) -> str:
        grid, notes = self._display()
        widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
        aligners = [str.rjust if name in _ALWAYS_SHOWN[1:] else str.ljust for name in grid[0]]
        lines = ["  ".join(f(x, w) for f, x, w in zip(aligners, row, widths, strict=True)).rstrip() for row in grid]
        return "\n".join([*lines, "", *notes])

    def _repr_html_(self) -> str:
        grid, notes = self._display()
        styles = [f"padding:2px 8px;text-align:{'right' if n in _ALWAYS_SHOWN[1:] else 'left'}" for n in grid[0]]

        def line(tag: str, row: list[str]) -> str:
            cells = (f'<{tag} style="{s}">{html.escape(x)}</{tag}>' for s, x in zip(styles, row, strict=True))
            return f"<tr>{''.join(cells)}</tr>"

        body = "".join(line("td", row) for row in grid[1:])
        table = f"<table><thead>{line('th', grid[0])}</thead><tbody>{body}</tbody></table>"
        below = html.escape("\n".join(notes))
        # The classes keep a notebook from setting the text between two dollar signs as mathematics.
        return f'<div class="tex2jax_ignore mathjax_ignore">{table}<p style="white-space:pre-wrap">{below}</p></div>'

    def _display(self) -> tuple[list[list[str]], list[str]]:
        """Columns in which the models differ go in the grid; what they share is said once, below it."""
        grid, shared = [], []
        for name in self.columns:
            texts = [_shown(row.get(name)) for row in self._rows]
            if name in _ALWAYS_SHOWN or (len(set(texts)) > 1 and name not in _NOT_SHOWN):
                grid.append([name, *texts])
            elif texts[0] and name not in _NOT_SHOWN:
                shared.append(f"  {name}: {texts[0]}")
        notes = [f"  {_shown(row['model'])}: {_shown(row['remarks'])}" for row in self._rows if row["remarks"]]
        return [list(row) for row in zip(*grid, strict=True)], [
            "All models",
            *shared,
            *["", "Remarks"] * bool(notes),
            *notes,
        ]

    def _plain_rows(self) -> list[list[Any]]:
        return [[cell.value if isinstance(cell, Logical) else cell for cell in row] for row in self]


def _shown(value: Any) -> str:
    if isinstance(value, float):
        return to_text(value) if value.is_integer() else f"{value:.3f}" if abs(value) > 0.1 else f"{value:.3g}"
    return "" if value is None else printable(str(getattr(value, "name", value)))


def _save(path: Path, content: bytes, overwrite: bool) -> None:
    if not overwrite and os.path.lexists(path):
        raise XlaicError(f"{path} already exists. Choose another name, or pass overwrite=True.")
    with atomic_output(path, overwrite=overwrite) as file:
        file.write(content)
