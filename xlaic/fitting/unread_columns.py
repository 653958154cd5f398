"""Columns that are not read, but look as if they should be: a deductible, a limit, a flag of censoring and the like."""

import shlex

import numpy as np

from xlaic.engine.findings import Refused
from xlaic.fitting.entries import Entries
from xlaic.fitting.layout import CLAIMS, describe_column, words
from xlaic.losses.special import Array
from xlaic.reading.cells import Cell, key

_SAMPLE = 20_000  # records, spread over the table
_NEARLY_ALL = 0.95
_NEAR = 0.2  # a deductible far under this share of every amount hardly changes the fit
_TELLING = 5  # so many claims would lie below an unrelated column's values by chance
_IN_STEP, _LEAST_FOR_CORRELATION = 0.85, 10
_MOST_STATUSES = 8
_YEARS = range(1900, 2100)


def refuse_unread_terms(entries: Entries, net: bool, is_main_chosen: bool) -> None:
    """Raises `Refused` for each column that looks like a role which the records lack, or like their whole amount."""
    layout, rules, origin = entries.layout, entries.rules, entries.origin
    open_roles = [role for role in layout.form.optional if not entries.has(role)]
    if layout.form is CLAIMS and not is_main_chosen:
        open_roles.append("amount")
    records = np.arange(0, len(entries), 1 + len(entries) // _SAMPLE)
    findings = []
    for place in layout.unread:
        header, letters = layout.titles[place], origin.letters(place)
        if place in layout.ignored:
            continue
        name = header if list(layout.titles.values()).count(header) == 1 and header.isprintable() else letters
        fields = {"column": describe_column(letters, header), "ignore": _option("other", name or letters)}
        cell = origin.address(max(layout.first - 1, 0), place)
        values = entries.sampled(place, records)
        signs = ((role, _sign(entries, role, header, values, records, net)) for role in open_roles)
        role, sign = next(((role, sign) for role, sign in signs if sign), ("", ""))
        if sign:
            fields |= {"role": role, "sign": sign, "use": _option(role, name or letters)}
            findings.append(rules.report("record-column-unread", origin.sheet, cell, **fields))
        elif layout.form is CLAIMS and _flags_other_censoring(entries, header, place, records):
            findings.append(rules.report("record-censoring-unread", origin.sheet, cell, **fields))
    if findings:
        raise Refused(findings)


def _option(role: str, name: str) -> str:
    return shlex.quote(f"{role}={name}").replace("'", '"')


def _flags_other_censoring(entries: Entries, header: str, place: int, records: Array) -> bool:
    """True if a column marks some claims as censored, and they are not just those that reach a limit."""
    marked = _marked(entries, header, entries.cells(place, records))
    if marked.all() or not marked.any():
        return False
    at_limit = entries.numbers["amount"][records] >= entries.optional("limit", np.inf)[records]
    return not (np.array_equal(marked, at_limit) or np.array_equal(marked, ~at_limit))


def _marked(entries: Entries, header: str, cells: list[Cell]) -> Array:
    """The claims with a status such as "capped", or with one of two values under a header such as "censored"."""
    hints = entries.rules.vocabulary.hints
    keys = {cell: key(cell) for cell in set(cells)}
    levels = set(keys.values())
    names_censoring = any(hints("censoring_words", word) for word in words(header))
    names_limit = not entries.has("limit") and any(hints("limit_words", word) for word in words(header))
    if len(levels) == 2 and (names_censoring or names_limit):
        marks = {min(levels)}
    elif len(levels) <= _MOST_STATUSES:
        marks = {level for level in levels if hints("censoring_words", level)}
    else:
        marks = set()
    return np.array([keys[cell] in marks for cell in cells])


def _sign(entries: Entries, role: str, header: str, values: Array, records: Array, net: bool) -> str:
    """Why the values look like a role's, if they do."""
    form, hints = entries.layout.form, entries.rules.vocabulary.hints
    given = values > 0
    main_role = form.required[0]
    if not given.any() or (values < 0).any() or hints(f"{form.name}_{main_role}", header):
        return ""
    terms, main = values[given], entries.numbers[main_role][records]
    is_flag = (terms == 1).all() and not given.all()
    is_total = form is CLAIMS and hints("total_words", header)
    if is_total and role == "amount" and _exceed(values, main):
        return "it is a total that is larger than the amounts read"
    if is_total or role == "amount":
        return ""
    has_role_word = any(hints(f"{role}_words", word) for word in words(header))
    if has_role_word and not is_flag and (role == "exposure" or _are_repeated(terms) or _are_round(terms)):
        return "its header says so"
    if any(hints("other_words", word) for word in words(header)):
        return ""
    if role == "deductible" and net and _are_terms(terms):
        return "it holds a few round amounts, and the claims are said to be net of one"
    if role == "deductible" and _acts_as_deductible(terms, main[given], main):
        return "the amounts start from it"
    if role == "limit" and _acts_as_limit(terms, main[given], len(main)):
        return "the amounts stop at it"
    is_money = any(hints("claims_amount", word) for word in words(header))
    if role == "exposure" and given.all() and terms.max() == 1 and terms.min() < 1:
        return "it holds fractions up to 1"
    if role == "exposure" and given.all() and not is_money and _rise_together(terms, main):
        return "the claims rise in step with it"
    if role == "count" and main_role == "claims" and _acts_as_count(values, main):
        return "the rows list 0, 1, 2 and more claims in turn"
    return ""


def _exceed(totals: Array, amounts: Array) -> bool:
    """As paid and reserves together do. A running total is no claim's own."""
    is_running = bool((np.diff(totals) >= 0).all()) and totals[-1] >= amounts.sum() * _NEARLY_ALL
    return bool((totals >= amounts).all() and (totals > amounts).any() and not is_running)


def _acts_as_deductible(terms: Array, amounts: Array, all_amounts: Array) -> bool:
    below = (amounts < terms).sum()
    below_by_chance = np.searchsorted(np.sort(all_amounts), terms).sum() / len(all_amounts)
    if below > (1 - _NEARLY_ALL) * below_by_chance or (amounts == terms).mean() > _NEARLY_ALL:
        return False
    if below_by_chance >= _TELLING and _are_repeated(terms):
        return True
    is_constant = len(terms) == len(all_amounts) and terms.min() == terms.max() and int(terms[0]) not in _YEARS
    is_flag = len(terms) < len(all_amounts) and (terms == 1).all()
    return (is_constant or _are_terms(terms)) and not is_flag and bool((terms >= _NEAR * amounts).any())


def _acts_as_limit(terms: Array, amounts: Array, size: int) -> bool:
    """A limit that no claim reaches does not change the fit."""
    reached = terms[amounts == terms]
    is_ceiling = (amounts <= terms).mean() >= _NEARLY_ALL and 0 < len(reached) < _NEARLY_ALL * size
    return bool(is_ceiling and (_are_round(terms) or (_are_repeated(terms) and _are_repeated(reached))))


def _rise_together(values: Array, claims: Array) -> bool:
    if len(values) < _LEAST_FOR_CORRELATION or np.ptp(claims) == 0:
        return False
    if np.ptp(np.diff(values)) == 0 or np.array_equal(values, claims):  # a serial number, or a copy
        return False
    return bool(np.corrcoef(values, claims)[0, 1] > _IN_STEP)


def _acts_as_count(values: Array, claims: Array) -> bool:
    is_tally = claims[:3].tolist() == [0, 1, 2] and (np.diff(claims) > 0).all()
    return bool(is_tally and (values == np.floor(values)).all() and (np.diff(values) < 0).any())


def _are_terms(values: Array) -> bool:
    """Whether the values are a few round amounts, and not codes such as months, which lie close together."""
    levels = np.unique(values)
    are_codes = len(levels) > 1 and (levels == np.floor(levels)).all() and np.median(np.diff(levels)) == 1
    return _are_repeated(values) and _are_round(values) and not are_codes


def _are_repeated(values: Array) -> bool:
    return len(np.unique(values)) <= max(len(values) / 2, min(len(values) - 1, 3))


def _are_round(values: Array) -> bool:
    """Whether nearly all have two significant digits, or three that end in 5."""
    digits = values / 10 ** np.floor(np.log10(values) - 2) / 5
    return bool(np.isclose(digits, np.round(digits), rtol=1e-9).mean() >= _NEARLY_ALL)
