"""The colours, fonts and number formats of every template."""

from typing import NamedTuple

from openpyxl.styles import Alignment, Border, Font, PatternFill, Side

NAVY, TEAL, AMBER, PLUM = "1F3A5F", "2A8C8C", "D98E04", "8E4A8B"
INK, GREY, RULE, PALE = "1E2530", "5A6472", "D5DAE1", "EEF2F7"
INPUT_FILL, INPUT_INK = "FFF9E3", "1740C0"
# Text and background of a check's three outcomes.
GOOD, OPEN, BAD = ("1D6B3A", "E2F3E7"), ("7A5200", "FFEBC2"), ("FFFFFF", "B3261E")

TEXT = "General"
WHOLE = "#,##0"
SCORE = "#,##0.00"
LOGLIK = "#,##0.000"
SHARE = '[<0.0005]"<0.1%";[>0.9995]">99.9%";0.0%'
AMOUNT = "[<1]0.00##;[<100]0.00;#,##0"
ANY = "[>=1000]#,##0;General"  # for figures of unknown size
FIGURE = "[<0.001]0.000E+00;[<1000]0.0000;#,##0"
CHANCE = '[<0.0001]"<0.0001";0.0000'
PRECISE = "0.000000"
DATE = "yyyy-mm-dd"


def solid(colour: str) -> PatternFill:
    return PatternFill("solid", start_color=colour, end_color=colour)


def _font(size: float = 10, colour: str = INK, *, bold: bool = False, underline: bool = False) -> Font:
    return Font(name="Calibri", size=size, color=colour, bold=bold, underline="single" if underline else None)


class Look(NamedTuple):
    font: Font
    fill: PatternFill = PatternFill()
    border: Border = Border()


_UNINDENTED = ("title", "heading", "note", "body", "alarm", "lead")
_HAIR, _EDGE = Side("thin", color=RULE), Side("thin", color="E3D9B0")
LOOKS = {
    "title": Look(_font(16, NAVY, bold=True)),
    "heading": Look(_font(12, NAVY, bold=True), border=Border(bottom=Side("medium", color=TEAL))),
    "band": Look(_font(10, NAVY, bold=True), solid(PALE), Border(left=Side("medium", color=TEAL))),
    "note": Look(_font(10, GREY)),
    "hint": Look(_font(10, GREY)),
    "alarm": Look(_font(10, BAD[1], bold=True)),
    "body": Look(_font()),
    "lead": Look(_font(10, NAVY, bold=True)),
    "flag": Look(_font(10, GOOD[0], bold=True), solid(GOOD[1])),
    "label": Look(_font(bold=True), border=Border(bottom=_HAIR)),
    "link": Look(_font(10, TEAL, bold=True, underline=True), border=Border(bottom=_HAIR)),
    "header": Look(_font(10, "FFFFFF", bold=True), solid(NAVY)),
    "input": Look(_font(10, INPUT_INK), solid(INPUT_FILL), Border(_EDGE, _EDGE, _EDGE, _EDGE)),
    "pasted": Look(_font(10, INPUT_INK)),
    "key": Look(_font(bold=True)),
    "formula": Look(_font(), border=Border(bottom=_HAIR)),
    "result": Look(_font()),
}


class Style(NamedTuple):
    look: str = "formula"
    format: str = TEXT
    align: str | None = None  # by default, text to the left and formatted numbers to the right
    wrap: bool = False

    @property
    def side(self) -> str:
        return self.align or ("left" if self.format == TEXT else "right")

    @property
    def alignment(self) -> Alignment:
        indent = 1 if self.side == "left" and self.look not in _UNINDENTED else 0
        top = self.wrap and self.look in ("alarm", "input")
        # Shrinking keeps a long label whole and a long number from showing as ####.
        return Alignment(
            self.side, "top" if top else "center", wrap_text=self.wrap, shrink_to_fit=not self.wrap, indent=indent
        )
