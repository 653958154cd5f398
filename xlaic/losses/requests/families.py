"""Which families a fit takes, from the names and words that a user gives."""

from collections.abc import Sequence
from dataclasses import replace

from xlaic.engine.phrases import quoted
from xlaic.engine.rules import RuleBook
from xlaic.losses.distributions.composite import COMPOSITES, SPLICES, has_claims_enough
from xlaic.losses.distributions.family import Family, named
from xlaic.losses.distributions.frequency import FREQUENCIES
from xlaic.losses.distributions.severity import INVERSE_BURR, SEVERITIES
from xlaic.losses.records import Records
from xlaic.losses.requests.answers import items_of
from xlaic.reading.cells import fold
from xlaic.reading.listing.forms import Kind
from xlaic.reading.numerals import show

FAMILIES: dict[Kind, Sequence[Family]] = {"severity": (*SEVERITIES, *COMPOSITES), "frequency": FREQUENCIES}
FOR_MANY_CLAIMS = (INVERSE_BURR, *COMPOSITES)  # which join the default set


def chosen_families(texts: Sequence[str], kind: Kind, records: Records, rules: RuleBook, plain: bool) -> list[Family]:
    """With `plain`, only "extended" and their own names bring in the families of two parts."""
    known = FAMILIES[kind]
    basic = [family for family in known if family.default]
    more = FOR_MANY_CLAIMS if has_claims_enough(records) else ()
    extended = [*basic, *(family for family in more if records.n >= family.least_claims)]
    sets = {
        "all": [family for family in known if not (plain and family in COMPOSITES)],
        "default": basic if plain else extended,
        "extended": extended,
    }
    chosen: list[Family] = []
    for name in map(fold, items_of(texts)):
        if name in sets:
            chosen += sets[name]
        elif (place := named(name, known)) is not None:
            chosen.append(known[place])
        else:
            names = ", ".join(family.name for family in known)
            raise rules.refusal("family-unknown", value=quoted(name), kind=kind, names=names)
    return list(dict.fromkeys(chosen or sets["default"]))


def spliced_at(points: Sequence[float]) -> dict[str, Family]:
    """By label, each splice at each point."""
    return {f"{splice.name} at {show(point)}": replace(splice, point=point) for point in points for splice in SPLICES}
