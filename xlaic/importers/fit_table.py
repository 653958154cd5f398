"""The table that `from_fits` returns: its rescaling, its files and its display."""

import csv
import html
import io
import math
import os
from collections.abc import Iterator, Sequence
from typing import Any

from xlaic.engine import rescaling
from xlaic.engine.rules import load_rules
from xlaic.engine.scoring import Group
from xlaic.engine.wording import printable
from xlaic.errors import XlaicError
from xlaic.files.output import atomic_output
from xlaic.reading.addresses import column_letters
from xlaic.reading.cells import Cell, Logical, csv_safe, key, to_cell, to_text
from xlaic.reading.models import read_table

Path = str | os.PathLike[str]
Row = dict[str, Cell]
_FIGURES = ("loglik", "k", "n")  # always displayed, and aligned right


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
        labels = [key(row["model"]) for row in self._as_fitted]
        if key(to_cell(to)) not in labels:
            raise XlaicError(f'No model is labelled "{to}".')
        target = labels.index(key(to_cell(to)))
        all_in_use = FitTable([row | {"use": None} for row in self._as_fitted])
        group = Group(read_table(list(all_in_use), load_rules().vocabulary), None)
        rows = [row | _rescaled_cells(group, place, target) for place, row in enumerate(self._as_fitted)]
        return FitTable(rows, self._as_fitted)

    def to_dataframe(self) -> Any:
        import pandas as pd  # type: ignore[import-untyped]

        header, *rows = self._plain_rows()
        return pd.DataFrame(rows, columns=header)

    def to_csv(self, path: Path, *, overwrite: bool = False) -> None:
        text = io.StringIO()
        writer = csv.writer(text)
        for row in self._plain_rows():
            writer.writerow(csv_safe(value) if isinstance(value, str) else value for value in row)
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
        columns, notes = self._display()
        for name, texts in columns.items():
            align, width = str.rjust if name in _FIGURES else str.ljust, max(map(len, texts))
            columns[name] = [align(text, width) for text in texts]
        lines = ["  ".join(row).rstrip() for row in zip(*columns.values(), strict=True)]
        return "\n".join([*lines, "", *notes])

    def _repr_html_(self) -> str:
        columns, notes = self._display()
        for name, (header, *texts) in columns.items():
            style = f'style="padding:2px 8px;text-align:{"right" if name in _FIGURES else "left"}"'
            columns[name] = [f"<th {style}>{header}</th>", *(f"<td {style}>{html.escape(x)}</td>" for x in texts)]
        head, *body = (f"<tr>{''.join(row)}</tr>" for row in zip(*columns.values(), strict=True))
        table = f"<table><thead>{head}</thead><tbody>{''.join(body)}</tbody></table>"
        below = html.escape("\n".join(notes))
        # The classes keep a notebook from setting the text between two dollar signs as mathematics.
        return f'<div class="tex2jax_ignore mathjax_ignore">{table}<p style="white-space:pre-wrap">{below}</p></div>'

    def _display(self) -> tuple[dict[str, list[str]], list[str]]:
        """The columns in which the models differ, each with its header, and lines of notes that say the rest once."""
        vocabulary = load_rules().vocabulary
        displayed = {"model", *_FIGURES, "rescaled"}
        for trait in ("basis", "declarable", "doubt"):
            displayed.update(vocabulary.having(trait))
        columns, notes = {}, ["All models"]
        for name in filter(displayed.__contains__, self.columns):
            texts = [_shown(row.get(name)) for row in self._rows]
            if name in ("model", *_FIGURES) or len(set(texts)) > 1:
                columns[name] = [name, *texts]
            elif texts[0]:
                notes.append(f"  {name}: {texts[0]}")
        if remarks := [f"  {_shown(row['model'])}: {_shown(row['remarks'])}" for row in self._rows if row["remarks"]]:
            notes += ["", "Remarks", *remarks]
        return columns, notes

    def _plain_rows(self) -> list[list[Any]]:
        return [[cell.value if isinstance(cell, Logical) else cell for cell in row] for row in self]


def _rescaled_cells(group: Group, row: int, target: int) -> Row:
    """Nothing if no conversion fits, which leaves the engine to refuse the model."""
    try:
        conversion = rescaling.needed_conversion(group, row, target)
    except rescaling.TargetOnLogs as error:
        raise XlaicError(f"{error}.") from None
    except rescaling.Unconvertible:
        return {}
    return rescaling.converted_cells(group, row, target, conversion) if conversion else {}


def _shown(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        return to_text(value)
    if isinstance(value, float):
        return f"{value:.3f}" if abs(value) > 0.1 else f"{value:.3g}"
    return "" if value is None else printable(str(getattr(value, "name", value)))


def _save(path: Path, content: bytes, overwrite: bool) -> None:
    if not overwrite and os.path.lexists(path):
        raise XlaicError(f"{path} already exists. Choose another name, or pass overwrite=True.")
    with atomic_output(path, overwrite=overwrite) as file:
        file.write(content)
