"""The closed set of check kinds. A rule picks one and gives its options; the kind knows no rule."""

from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

from xlaic.engine.kinds import averaging, basis, cells, fingerprints, identities, results, slips, suspects
from xlaic.engine.kinds.hit import Check, Options
from xlaic.reading.vocabulary import RESULT_ROLES, SCORE_ROLES
from xlaic.statistics import CRITERIA

# An option's type; a tuple lists the words allowed, and a list holds the type of its items.
OptionType = type | tuple[str, ...] | list["OptionType"]


class Kind(NamedTuple):
    check: Check
    options: Mapping[str, OptionType]  # the first is required
    fields: str = ""  # that a message may use, beside the common ones
    refuses: bool = True  # whether an error takes the set's numbers away
    needs_whole_set: bool = False  # whether it judges a model by the others, so that a pair alone might pass
    last_resort: bool = False  # whether it is silent in a set that another kind refuses, which may be the cause
    # A rule has something to check only in a set that declares one of these columns; with none, in every set.
    needs: Callable[[Options], Collection[str]] = lambda options: options.get("columns", ())

    def applies(self, options: Options, declared: frozenset[str]) -> bool:
        needs = self.needs(options)
        return not needs or "inputs" in needs or not declared.isdisjoint(needs)


COMMON_FIELDS = ("model", "column", "value", "criterion", "exclude")
_COLUMNS: dict[str, OptionType] = {"columns": [str]}
_SIDES = "models has others have other rescale rescale_to"

KINDS = {
    "filled": Kind(
        cells.filled,
        {**_COLUMNS, "required": bool},
        needs=lambda options: () if options.get("required") else options["columns"],
    ),
    "unique": Kind(cells.unique, _COLUMNS, "other"),
    "number": Kind(
        cells.number,
        {**_COLUMNS, "problems": [cells.PROBLEMS], "minimum": float, "above": float, "maximum": float, "whole": bool},
        "readings",
    ),
    "values": Kind(cells.values, {**_COLUMNS, "allow": [str], "forbid": [str]}),
    "declared": Kind(basis.declared, _COLUMNS, "columns", needs=lambda _: ()),
    "same": Kind(basis.same, {**_COLUMNS, "rescalable": bool}, _SIDES),
    "unread": Kind(basis.unread, _COLUMNS, "columns"),
    "printed": Kind(basis.printed, _COLUMNS, "expected cause"),
    "fingerprint": Kind(
        fingerprints.fingerprint,
        {"relation": fingerprints.RELATIONS},
        f"{_SIDES} change marked needed difference count",
        needs=lambda _: ["fingerprint"],
    ),
    "identity": Kind(
        identities.identity,
        {
            "outcome": identities.OUTCOMES,
            "factors": [float],
            "per_observation": bool,
            "heading": tuple(CRITERIA),
            "holds": tuple(CRITERIA),
        },
        "source expected hint offset factor n k least others other",
        needs_whole_set=True,
        needs=lambda options: ["k"] if options["outcome"] == "undefined" else SCORE_ROLES,
    ),
    "results": Kind(
        results.results,
        {"outcome": results.OUTCOMES},
        "right winner total origin other evidence",
        refuses=False,
        needs=lambda options: {*RESULT_ROLES, *CRITERIA} if options["outcome"] == "other-criterion" else RESULT_ROLES,
    ),
    "slip": Kind(
        slips.slip,
        {"signature": tuple(slips.SIGNATURES), "pattern": str, "patterns": [str], "ignore": str, "shares": dict},
        "others other factor change rescale words n set_aside",
        needs_whole_set=True,
        last_resort=True,
    ),
    "doubt": Kind(suspects.doubt, {"about": str}, "groups source"),
    "balance": Kind(averaging.balance, _COLUMNS, "shares total"),
    "header": Kind(averaging.header, {"pattern": str}),
    # Met outside the table's cells: in reading a sheet, in a function's arguments, in a workbook's formulas.
    "event": Kind(lambda group, options: (), {}),
}
