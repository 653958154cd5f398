"""Whether a sentence that another release stored says what today's says. The stored one may have been cut short."""

import math
import re
from typing import NamedTuple, get_args

from xlaic.engine.verdict import Status
from xlaic.statistics import is_tie

_HEAD = re.compile(rf"(?:(?P<status>{'|'.join(get_args(Status))})\b\W*)?(?:(?P<rule>[\w-]+): )?")
_COUNT = re.compile(r"\(\d+ of \d+\)")
_PARTICULAR = re.compile(r'"[^"]*"|\d+(?:[.,]\d+)*')
_LEAST_WORDS = 4  # of a sentence, unlike a formula's own "OK" or "not run"
_RATIO_PART = re.compile(
    r'"(?P<label>[^"]*)"(?P<favoured> has more)?|"[^"]*$|\b(?P<criterion>q?[ab]icc?)\b|(?P<equal>\bequal\b)'
    r"|10\^\((?P<power>-?\d+(?:\.\d+)?(?:e\+\d+)?)\)"
    r"|(?P<digits>\d[\d,]*(?:\.(?P<decimals>\d+))?)(?: x 10\^(?P<exponent>-?\d+))?"
)
_LAST_FIGURE = re.compile(r" \d[-+\d.,xe^( ]*$")
_COARSEST = 0.005  # no release has rounded a ratio by a larger share


def same_status(stored: str, fresh: str) -> bool:
    """True if two lines of AICCHECK give the same status and name the same rule, as far as they show either."""
    stored, fresh = stored.lower(), fresh.lower()
    old, new = _HEAD.match(stored), _HEAD.match(fresh)
    if not old or not new or old["status"] != new["status"]:
        return False
    if old["rule"] and new["rule"]:
        return old["rule"] == new["rule"]
    if new["status"]:
        return True
    # A formula has cut off both, so only the labels and figures of the message can be compared.
    old_facts, new_facts = (set(_PARTICULAR.findall(_COUNT.sub("", text))) for text in (stored, fresh))
    return len(stored.split()) >= _LEAST_WORDS and (old_facts <= new_facts or new_facts <= old_facts)


class _Ratio(NamedTuple):
    numerator: str
    log: float
    rounding: float


class _Claims(NamedTuple):
    labels: list[str]
    criteria: set[str]
    favoured: set[str | None]  # None for neither
    ratios: list[_Ratio]


def same_ratio(stored: str, fresh: str) -> bool:
    """True if each model, criterion and ratio that a stored EVTEXT names, and the model it favours, still holds."""
    stored, fresh = stored.lower(), fresh.lower()
    if (last := _LAST_FIGURE.search(stored)) and last[0] in fresh:  # it may be unfinished
        stored = stored[: last.start()]
    old, new = _claims(stored), _claims(fresh)
    if not (old.labels and set(old.labels) <= set(new.labels) and old.criteria <= new.criteria):
        return False
    if not new.ratios:
        return not old.ratios and old.favoured <= new.favoured
    top, log_ratio, rounding = new.ratios[0]
    truth = {label: log_ratio if label == top else -log_ratio for label in new.labels}
    favoured = {max(truth, key=truth.__getitem__) if log_ratio else None}
    if not log_ratio and old.ratios and is_tie(2 * old.ratios[0].log, 0):
        favoured.update(new.labels)  # the stored sentence broke the tie by the last digits
    return old.favoured <= favoured and all(
        abs(ratio.log - truth[ratio.numerator]) <= max(ratio.rounding, rounding) for ratio in old.ratios
    )


def _claims(sentence: str) -> _Claims:
    claims = _Claims([], set(), set(), [])
    for part in _RATIO_PART.finditer(sentence):
        if part["label"] is not None:
            claims.labels.append(part["label"])
        if part["favoured"] or part["equal"]:
            claims.favoured.add(part["label"])
        if part["criterion"]:
            claims.criteria.add(part["criterion"])
        if claims.labels and (part["power"] or part["digits"]):
            numerator = claims.labels[-2:][0]  # the first of the two models named last
            claims.ratios.append(_Ratio(numerator, *_log_and_rounding(part)))
    return claims


def _log_and_rounding(figure: re.Match[str]) -> tuple[float, float]:
    if figure["power"]:
        return float(figure["power"]) * math.log(10), 0.0
    number = float(figure["digits"].replace(",", "")) or math.ulp(0.0)
    half_unit = 0.5 * 10.0 ** -len(figure["decimals"] or "")
    return math.log(number) + float(figure["exponent"] or 0) * math.log(10), min(half_unit / number, _COARSEST)
