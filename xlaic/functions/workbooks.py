"""The one call behind each workbook that `xlaic new` writes."""

from typing import TYPE_CHECKING

from xlaic.engine.rules import RuleBook
from xlaic.functions.definition import Block, Parameter, Result, function

if TYPE_CHECKING:
    from xlaic.display.display import Display

_WORKBOOKS = {"AICRANKBOOK": ("compare", "segments"), "AICFITBOOK": ("severity", "frequency")}
WORKBOOK_CALLS = frozenset(_WORKBOOKS)
_SETTINGS = Parameter(
    "settings", "Rows of a name, a value, a label, a sheet, a row and a column.", "range", kind="inputs"
)
_LAYOUT = Parameter("layout", "Rows of a block's name, its height, and its keys with | between them.", "range")


def _table(name: str, help: str) -> Parameter:
    return Parameter(name, help, "range", kind="inputs")


@function(
    _SETTINGS,
    _LAYOUT,
    _table("fits", "The table on Fits or Log, with its header row."),
    _table("lists", "The table on Records or Sets, with its header row."),
    example="=AICRANKBOOK(A1:F20, H1:K12, M1:W21, Y1:AF251)",
    returns_array=True,
)
def aicrankbook(rules: RuleBook, *ranges: Block) -> Result:
    """Everything that the compare or segments workbook shows, as blocks of cells stacked in one array."""
    return _array(workbook_display(rules, "AICRANKBOOK", *ranges))


@function(
    _SETTINGS,
    _LAYOUT,
    _table("records", "The table on Claims or Counts, with its header row."),
    _table("models", "The list of models on Setup, with its header row."),
    example="=AICFITBOOK(A1:F20, H1:K12, M1:V501, X1:AG21)",
    returns_array=True,
)
def aicfitbook(rules: RuleBook, *ranges: Block) -> Result:
    """Everything that the severity or frequency workbook shows, as blocks of cells stacked in one array."""
    return _array(workbook_display(rules, "AICFITBOOK", *ranges))


def workbook_display(rules: RuleBook, call: str, *ranges: Block) -> "Display":
    from xlaic.display.workbooks import displayed

    return displayed(rules, _WORKBOOKS[call], *ranges)


def _array(display: "Display") -> Result:
    from xlaic.display.layout import stacked

    return stacked(display.blocks, display.rooms)
