"""The kinds of record that a listing may hold, and what its file says beyond its cells."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from xlaic.reading.addresses import Area, address, column_letters

Kind = Literal["severity", "frequency"]


class Form(NamedTuple):
    """A kind of record. rules/records.toml lists the headers of each role under `<name>_<role>`."""

    name: str
    required: tuple[str, ...]
    optional: tuple[str, ...]
    barred: tuple[str, ...] = ()  # roles that it cannot honour, and so must not pass over

    @property
    def roles(self) -> tuple[str, ...]:
        return *self.required, *self.optional

    @property
    def main(self) -> str:
        return self.required[0]


FLAGS = ("censored", "uncensored")
TERMS = ("year", "by")  # the roles of the columns that a model may depend on
MONEY = ("amount", "deductible", "limit", "from", "to")
CLAIMS = Form("claims", ("amount",), ("deductible", "limit", "count", *FLAGS))
BANDS = Form("bands", ("from", "to", "count"), (), barred=("deductible", "limit"))
COUNTS = Form("counts", ("claims",), ("exposure", "count"))
FORMS: Mapping[Kind, tuple[Form, ...]] = {"severity": (BANDS, CLAIMS), "frequency": (COUNTS,)}


class Origin(NamedTuple):
    """Where a grid lies, and what only its file can show. Areas and lines are counted on the sheet."""

    top: int = 0
    left: int = 0
    sheet: str | None = None
    comma_likely: bool = False  # as the decimal mark, as in a file whose separator is a semicolon
    merged: tuple[Area, ...] = ()
    summing: tuple[Area, ...] = ()  # cells whose formulas sum up their own column
    cut_line: int | None = None  # the last line of a text file, if it stops short

    def address(self, row: int, place: int) -> str:
        return address(self.top + row, self.left + place)

    def letters(self, place: int) -> str:
        return column_letters(self.left + place)
