"""Sheets typed as text, and what `xlaic check` makes of them."""

import re
from itertools import zip_longest

from xlaic.audit.detection import find_tables
from xlaic.engine.rules import load_rules
from xlaic.engine.verdict import judge
from xlaic.files.sheet import Sheet
from xlaic.reading.addresses import parse_area
from xlaic.reading.cells import CellError
from xlaic.reading.models.account import account
from xlaic.reading.models.view import Instructions

NUMBER = re.compile(r"-?\d+(\.\d+)?(e-?\d+)?")


def typed(text):
    """As a spreadsheet would store what is typed."""
    if NUMBER.fullmatch(text):
        return float(text)
    return CellError(text) if re.fullmatch(r"#[A-Z/0]+[!?]?", text) else text or None


def turned(rows):
    return [list(line) for line in zip_longest(*rows, fillvalue="")]


def sheet(rows, as_text=False, merged=()):
    rows = turned(turned(rows))
    if as_text:
        return Sheet("", rows, separator=",")
    return Sheet("Fits", [list(map(typed, row)) for row in rows], [parse_area(area) for area in merged])


def verdicts(of, **options):
    rules, told = load_rules(), Instructions(**options)
    return [verdict for found in find_tables(of, rules.vocabulary, told) for verdict in judge(found.table, rules)]


def alarms(found):
    return {(f.rule, f.cell) for verdict in found for f in verdict.findings if f.severity != "note"}


def rows_of(text):
    """` / ` parts the rows, and `|` their cells. A row of one dot is empty."""
    return [[""] if row == "." else row.split("|") for row in text.split(" / ")]


def outcome(text):
    """Each set's labels, and then the rules of any errors and warnings, as in `A B; C D; !score-blank`."""
    found = verdicts(sheet(rows_of(text)))
    rules = sorted({rule for rule, _ in alarms(found)})
    return "; ".join([*(" ".join(verdict.labels) for verdict in found), *(f"!{rule}" for rule in rules)])


def reading(text):
    """What the report says of how the tables were read."""
    found = find_tables(sheet(rows_of(text)), load_rules().vocabulary, Instructions())
    return " ".join(sentence for each in found for sentence in account(each.table))
