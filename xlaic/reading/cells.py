"""What a cell can hold, in every host."""

import math
import re
import unicodedata
from collections.abc import Sequence
from enum import Enum
from typing import Any, NamedTuple


class Logical(Enum):
    """TRUE and FALSE. Python's own equal 1 and 0, so a cache or a set would mistake them for numbers."""

    FALSE = False
    TRUE = True


class CellError(NamedTuple):
    """An error value such as #DIV/0!."""

    code: str


VALUE_ERROR = CellError("#VALUE!")
NUM_ERROR = CellError("#NUM!")
NA_ERROR = CellError("#N/A")
# A formula whose result the file does not hold and that could not be computed.
NOT_COMPUTED = CellError("a formula with no stored value")

Cell = float | str | Logical | CellError | None
Grid = Sequence[Sequence[Cell]]
CELL_TYPES = frozenset({float, str, Logical, CellError, type(None)})


def to_cell(value: Any) -> Cell:
    """A Python, NumPy or pandas value as a cell. NaN and NA are blank; dates and other objects become text."""
    if value is None or isinstance(value, Logical | CellError):
        return value
    if isinstance(value, str):
        return str(value)
    kind = type(value).__name__
    if kind in ("bool", "bool_"):
        return Logical(bool(value))
    if kind in ("NAType", "NaTType"):
        return None
    try:
        number = float(value)
    except OverflowError:
        return math.inf if value > 0 else -math.inf
    except (TypeError, ValueError):
        return str(value)
    return None if math.isnan(number) else number


# As spreadsheets show them, in any language: #REF!, #NAME?, #¡VALOR!, #N/A, #NV, Err:502, and ### in a narrow column.
_ERROR_TEXT = re.compile(r"(?i)\s*(#[¡¿]?[^\W\d_][\w/ ]{1,20}[!?]|#N/?[ABDV]|Err:[0-9]{3}|#{3,})\s*")


def as_error(cell: Cell) -> CellError | None:
    """The error that a cell holds, or that its text spells, as in a CSV file."""
    if isinstance(cell, str) and _ERROR_TEXT.fullmatch(cell):
        return CellError(cell.strip())
    return cell if isinstance(cell, CellError) else None


def is_blank(cell: Cell) -> bool:
    return cell is None or (isinstance(cell, str) and not (cell.strip() if cell.isascii() else fold(cell)))


def to_text(cell: Cell) -> str:
    """The cell as a spreadsheet shows it, trimmed."""
    if isinstance(cell, str):
        return cell.strip()
    if isinstance(cell, float):
        return f"{cell + 0.0:.15g}"
    if isinstance(cell, Logical):
        return cell.name
    return "" if cell is None else cell.code


def quoted(text: str) -> str:
    text = " ".join(text.split())
    return f'"{text}"' if len(text) <= 120 else f'"{text[:117]}..."'


_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200e\u200f\u2060\ufeff\u00ad"))


def fold(text: str) -> str:
    """The form in which texts are matched: case, spacing and Unicode spelling make no difference."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text.translate(_INVISIBLE)).casefold())
    return " ".join(text.lower().split())


def key(cell: Cell) -> str:
    """What a label is matched by. Blank gives the empty text."""
    return fold(to_text(cell))


_EMPHASIS = re.compile(r"(\*{1,3}|__|`)([^*`].*?)\1|\\(?:textbf|mathbf|emph|textit)\{(.+)\}")


def without_emphasis(text: str) -> str:
    """The text inside the marks of Markdown or LaTeX, where they enclose all of it."""
    marked = _EMPHASIS.fullmatch(text)
    return (marked[2] or marked[3]) if marked else text


_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def csv_safe(text: str) -> str:
    """Text for a CSV field, with an apostrophe in front where a spreadsheet would see a formula or an error."""
    bare = text.lstrip("' ")
    return f"'{text}" if bare.startswith(_FORMULA_STARTS) or as_error(bare) else text


def from_csv_safe(text: str) -> str:
    return text[1:] if text.startswith("'") and csv_safe(text) != text else text
