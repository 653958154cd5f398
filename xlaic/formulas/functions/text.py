"""Functions of text."""

import re
from collections.abc import Callable
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import partial
from typing import Any

from xlaic.formulas.formualizer_adapter import apply
from xlaic.formulas.functions.matching import wildcards
from xlaic.formulas.functions.registry import define, delegate, require_length
from xlaic.formulas.sheets import Value, filled, whole
from xlaic.formulas.values import Failed, NotComputed, disputed, parse_number, shown, to_string
from xlaic.reading.cells import VALUE_ERROR, Cell, Logical

_LITERAL = r'(?:"[^"]*"|\\.|[-+$£€() :])*'
_NUMBER_FORMAT = re.compile(
    rf"(?P<before>{_LITERAL})(?P<whole>#,##0|#?0+)(?:\.(?P<fixed>0+)(?P<free>#*))?"
    rf"(?:(?P<percent>%)|E\+(?P<exponent>0+))?(?P<after>{_LITERAL})"
)
_DATE_FORMAT = re.compile(r"(?:(?:yyyy|yy|mm?|dd?)(?:[-/. ]|$))+")
_ROUNDING = Context(prec=400, rounding=ROUND_HALF_UP)


def _countable(text: str) -> str:
    if not text.isascii() and max(text) > "\uffff":
        raise disputed("counts the characters of a text with emoji or the like")
    return text


def _by_position(name: str, text: str, *numbers: int) -> Any:
    return apply(name, _countable(text), *numbers)


def _change_case(change: Callable[[str], str], text: str) -> str:
    """Not left to formualizer, which changes only A to Z."""
    if len(text.upper()) != len(text) or len(text.lower()) != len(text):
        raise disputed("changes the case of a letter such as ß")
    return change(text)


# In formualizer, TRIM also takes tabs and the no-break spaces of pasted text.
define("TRIM", "t")(lambda text: " ".join(filter(None, text.split(" "))))
delegate("EXACT", "tt")
define("UPPER", "t")(partial(_change_case, str.upper))
define("LOWER", "t")(partial(_change_case, str.lower))
define("LEN", "t")(partial(_by_position, "LEN"))
define("LEFT", "t", "w")(partial(_by_position, "LEFT"))
define("RIGHT", "t", "w")(partial(_by_position, "RIGHT"))
define("MID", "tww")(partial(_by_position, "MID"))
define("CONCATENATE", "t", repeated="t")(lambda *texts: "".join(texts))


@define("SUBSTITUTE", "ttt", "w")
def _substitute(text: str, old: str, new: str, *which: int) -> Any:
    if which and which[0] < 1:
        raise Failed(VALUE_ERROR)
    if not old or old not in text:
        return text
    require_length(0 if which else text.count(old) * len(new))
    return apply("SUBSTITUTE", text, old, new, *which)


@define("REPT", "tw")
def _repeat(text: str, times: int) -> str:
    if times < 0:
        raise Failed(VALUE_ERROR)
    require_length(len(text) * times)
    return text * times


@define("CHAR", "w")
def _character(code: int) -> str:
    if not 0 < code < 127:
        raise NotComputed("CHAR is computed for codes from 1 to 126; the others depend on the system")
    return chr(code)


def _find(exact: bool, wanted: str, text: str, start: int = 1) -> int:
    if not wanted or len(text.lower()) != len(text):
        raise disputed("searches for an empty text, or in letters whose case has no simple pair")
    if start < 1:
        raise Failed(VALUE_ERROR)
    pattern = re.compile(re.escape(wanted)) if exact else wildcards(wanted.lower(), whole=False)
    if match := pattern.search(_countable(text if exact else text.lower()), start - 1):
        return match.start() + 1
    raise Failed(VALUE_ERROR)


define("FIND", "tt", "w")(partial(_find, True))
define("SEARCH", "tt", "w")(partial(_find, False))


@define("TEXTJOIN", "tbr", repeated="r")
def _join(separator: str, skip_empty: bool, *values: Value) -> str:
    read = filled if skip_empty else whole
    texts = [to_string(cell) for value in values for cell in read(value).cells]
    texts = [text for text in texts if text or not skip_empty]
    require_length(sum(map(len, texts)) + len(separator) * (len(texts) - 1))
    return separator.join(texts)


define("CONCAT", "r", repeated="r")(partial(_join, "", True))


@define("TEXT", "vt")
def _text(cell: Cell, code: str) -> Any:
    if isinstance(cell, str) and parse_number(cell) is None and cell and _NUMBER_FORMAT.fullmatch(code):
        return cell
    if isinstance(cell, str | Logical):
        raise disputed("gives TEXT something other than a number")
    number = cell if isinstance(cell, float) else 0.0
    if _DATE_FORMAT.fullmatch(code.lower()) and 61 <= number < 2_958_465:
        return apply("TEXT", number // 1, code.lower())
    form = _NUMBER_FORMAT.fullmatch(code)
    if not form or len(code) > 60 or (form["exponent"] and form["whole"] != "0"):
        raise NotComputed(f'TEXT is not computed for the format "{code[:60]}"')
    return _format(number, form)


@define("FIXED", "n", "wb")
def _fixed(number: float, places: int = 2, is_ungrouped: bool = False) -> str:
    if abs(places) > 15:
        raise disputed("gives FIXED more than 15 places")
    amount = shown(number).quantize(Decimal(1).scaleb(-places), context=_ROUNDING)
    return format(amount or abs(amount), "f" if is_ungrouped else ",f")


def _format(number: float, form: re.Match[str]) -> str:
    fixed, free = len(form["fixed"] or ""), len(form["free"] or "")
    step = Decimal(1).scaleb(-fixed - free)
    amount = shown(abs(number)).scaleb(2 if form["percent"] else 0)
    ending = form["percent"] or ""
    if form["exponent"]:
        amount = Context(prec=fixed + free + 1, rounding=ROUND_HALF_UP).plus(amount)
        power = amount.adjusted() if amount else 0
        amount, ending = amount.scaleb(-power), f"E{power:+0{len(form['exponent']) + 1}d}"
    amount = amount.quantize(step, context=_ROUNDING)
    units, point, decimals = format(amount, ",f" if "," in form["whole"] else "f").partition(".")
    digits = units.zfill(form["whole"].count("0")) + point + decimals[:fixed] + decimals[fixed:].rstrip("0")
    if digits.endswith("."):
        raise disputed("formats a number with a point and no digit after it")
    before, after = (re.sub(r'"([^"]*)"|\\(.)', r"\1\2", form[side]) for side in ("before", "after"))
    return f"{'-' if number < 0 and amount else ''}{before}{digits}{ending}{after}"
