"""The sizes past which a fit is refused at once. The families need no limit, since each is fitted only once."""

from xlaic.engine.rules import RuleBook

MOST_ROWS = 2_000_000  # of records, in a file, a function's range or Python
MOST_WORKBOOK_ROWS = 200_000  # in a workbook that xlaic writes
MOST_BANDS = 1_000  # of grouped claims
MOST_LAYERS = 50  # in one fit
MOST_SPLICES = 10  # points at which curves are spliced, in one fit
MOST_LIMITS = 30  # for increased limit factors
MOST_MODELS = 100  # in a workbook's list, and in AICFITREPORT
MOST_FACTORS = 4  # columns of classes, in one fit
MOST_LEVELS = 60  # classes of one factor
MOST_CLASSES = 500  # of severity, counting each combination of the factors' classes
MOST_FITTED = 500  # models, with every family and set of terms
MOST_MIXED = 1_000  # models in the mixture of AICLAYER, AICSURVIVAL and AICQUANTILE

_ADVICE = {
    "rows": "merge those that are alike, and give their count",
    "bands": "join neighbouring bands",
    "layers": "price the others in a second fit, or with AICLAYER",
    "splice points": "try the others in a second fit",
    "limits": "price the others in a second fit, or with AICLAYER",
    "factors": "try the others in a second fit",
    "combinations of classes": "join some classes, or use fewer factors",
    "models": "remove those with the least support",
}


def refuse_past(most: int, count: int, things: str, rules: RuleBook, advice: str = "") -> None:
    """Raises `Refused`. Counting may have stopped anywhere past the limit, so the message gives no count."""
    if count > most:
        wanted = f"at most {most:,} {things} long; {advice or _ADVICE[things]}"
        raise rules.refusal("argument-wrong", name="The list", value=f"too many {things}", wanted=wanted)
