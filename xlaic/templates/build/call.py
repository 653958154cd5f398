"""What a workbook gives to its one xlaic call, and where each block of the answer lies."""

from dataclasses import dataclass, field
from typing import NamedTuple

from openpyxl.utils import get_column_letter as letter

from xlaic.display.layout import VALUE
from xlaic.templates.build.entries import Value

ANSWER = "Answer"  # the sheet
ANSWER_TOP, ANSWER_LEFT = 6, 2


class Setting(NamedTuple):
    """A row of the call's settings. Any of its cells may be a formula."""

    name: str
    value: Value
    label: str = ""
    sheet: str = ""
    row: str = ""
    column: str = ""


@dataclass
class Block:
    top: int
    rows: int
    letters: int | None
    keys: list[str] = field(default_factory=list)


class Call:
    def __init__(self) -> None:
        self.settings: list[Setting] = []
        self.inputs: dict[str, str] = {}  # the sheet of each defined name that is passed as a setting
        self.blocks: dict[str, Block] = {}
        self.bottom = ANSWER_TOP - 1

    def pass_cell(self, name: str, label: str, sheet: str, listed_as: str = "") -> None:
        value = f'=IF(ISBLANK({name}),"",{name})'
        self.inputs[name] = sheet
        self.settings.append(Setting(listed_as or name, value, label, sheet, f"=ROW({name})", f"=COLUMN({name})"))

    def pass_column(self, name: str, label: str, sheet: str, size: int) -> None:
        """INDEX, unlike a reference, survives deleted rows."""
        self.inputs[name] = sheet
        for number in range(1, size + 1):
            cell = f"INDEX({name},{number})"
            value = f'=IF({number}>ROWS({name}),"",IF(ISBLANK({cell}),"",{cell}))'
            row, column = f"=ROW(INDEX({name},1))+{number - 1}", f"=COLUMN(INDEX({name},1))"
            self.settings.append(Setting(name, value, label, sheet, row, column))

    def pass_room(self, name: str, prefix: str, sheet: str, outside: str, remedy: str) -> None:
        """Where a table starts, and a formula that counts the entries outside it, which xlaic cannot see."""
        corner = f"{prefix}_header"
        self.settings.append(Setting(name, f"={outside}", remedy, sheet, f"=ROW({corner})", f"=COLUMN({corner})"))

    def reserve(self, block: str, rows: int, letters: int | None = None) -> None:
        if block not in self.blocks:
            self.blocks[block] = Block(self.bottom + 1, rows, letters)
            self.bottom += rows
        assert rows <= self.blocks[block].rows, block

    def place(self, block: str, key: str, row: int = 0) -> str:
        keys = self.blocks[block].keys
        if key not in keys:
            keys.append(key)
        return f"${letter(ANSWER_LEFT + keys.index(key))}${self.blocks[block].top + row}"

    def copy(self, block: str, key: str, row: int = 0, *, as_text: bool = False) -> str:
        """The formula that shows one cell of the answer.

        LibreOffice recalculates an array on loading, even with no add-in, but keeps the stored value of a copy unless
        that is empty. No edit gets past the array until it has done so, which is why each copy also refers to
        `answered`. And a text in an add-in's array equals no other text there until it has been joined to one.
        """
        joined = '&""' if as_text else ""
        return f'=IF(answered=1,IFERROR({ANSWER}!{self.place(block, key, row)}{joined},""),"")'

    def value(self, block: str, *, as_text: bool = True) -> str:
        """The formula that shows a block of one cell."""
        self.reserve(block, 1)
        return self.copy(block, VALUE, as_text=as_text)

    def beside(self, block: str, key: str, header: str) -> str:
        """The formula for a result beside a row of inputs. It finds its row anew, since rows may be moved."""
        cells = ":".join(self.place(block, key, row) for row in (0, self.blocks[block].rows - 1))
        return f'=IF(answered=1,IFERROR(INDEX({ANSWER}!{cells},ROW()-ROW({header})),""),"")'
