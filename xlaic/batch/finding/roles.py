"""Settling what a column is from what it holds, where a stranger's header leaves doubt."""

import math
from collections.abc import Iterator, Sequence
from statistics import median

from xlaic.statistics import CRITERIA
from xlaic.table.cells import is_blank
from xlaic.table.column import Column
from xlaic.table.numerals import is_numeral
from xlaic.table.vocabulary import FORCED, OTHER, SCORE_ROLES, Meaning

SAMPLE = 200
_OWN_COLUMNS = {"data", "response", "observation", "unit", "likelihood", "fingerprint", "use", "waive"}
_FORMS = {1.0: "the log-likelihood", -1.0: "the negative log-likelihood", -0.5: "-2 loglik", 0.5: "2 loglik"}


def is_native(columns: Sequence[Column]) -> bool:
    """A table that declares its basis in our words is taken at its word."""
    return len({column.role for column in columns} & _OWN_COLUMNS) >= 3


class Roles:
    """The columns of a table, with a line for the report on each that is not what its header first suggests."""

    def __init__(self, columns: Sequence[Column]) -> None:
        self.columns = list(columns)
        self.remarks: list[str] = []

    def first(self, *roles: str) -> Column | None:
        found = [column for role in roles for column in self.columns if column.role == role]
        return min(found, key=lambda column: (roles.index(column.role), column.meaning.rank), default=None)

    def recast(self, column: Column, meaning: Meaning, remark: str = "") -> None:
        if column.meaning.rank != FORCED:
            self.columns[self.columns.index(column)] = column.with_meaning(meaning)
            self.remarks += [f'"{column.header}" {remark}.'] if remark else []

    def _hinted(self, hint: str) -> Iterator[Column]:
        return (column for column in list(self.columns) if column.vocabulary.hints(hint, column.header))

    def settle(self) -> None:
        for column in list(self.columns):
            if _is_something_else(column):
                self.recast(column, OTHER, f"does not hold {column.role} values, and is carried along")
        if score := self.first(*CRITERIA):
            self._settle_k(score)
            self._settle_loglik(score)
            self._settle_k(score)

    def _settle_loglik(self, score: Column) -> None:
        """The identity with the score, not the header, gives the sign."""
        stated, k = self.first("loglik"), self.first("k")
        vague = [column for column in self._hinted("vague_loglik") if column.role == "other"]
        for column in [stated] if stated else vague if k else []:
            written = [column.number(cell) for cell in column.cells[:SAMPLE]]
            own = [column.meaning.factor] if stated else []
            # Under a clear header only a sign that makes loglik negative is mended; the reverse is the author's slip.
            others = [f for f in _FORMS if not stated or all(not number * f > 0 for number in written)]
            factor = next((f for f in own + others if _explains(score, [number * f for number in written], k)), None)
            if factor and [factor] != own:
                self.recast(
                    column, Meaning("loglik", 0, factor=factor), f"is read as {_FORMS[factor]}, to fit the scores"
                )
                return

    def _settle_k(self, score: Column) -> None:
        loglik, stated = self.first("loglik"), self.first("k")
        if not loglik or score.role != "AIC":
            return
        implied = [s / 2 + fit for s, fit in zip(score.numbers[:SAMPLE], loglik.numbers, strict=False)]
        choices = [c for c in self.columns if c.role == "k"] + [c for c in self._hinted("vague_k") if not stated]
        choices.sort(key=lambda column: (-_agreeing(implied, column), column.meaning.rank))
        best = choices[0] if choices else None
        if best and best is not stated and 2 * _agreeing(implied, best) > len(implied):
            if stated:
                self.recast(stated, OTHER)
            self.recast(best, Meaning("k"), "is read as k, to fit the scores")
        elif stated and stated in self._hinted("vague_df"):
            gaps = [i - k for i, k in zip(implied, stated.numbers, strict=False) if i - k == i - k]
            sums = [i + k for i, k in zip(implied, stated.numbers, strict=False) if i - k == i - k]
            if gaps and max(gaps) - min(gaps) > 0.8 and (max(sums) - min(sums) < 0.8 or min(map(abs, gaps)) > 2.8):
                self.recast(stated, OTHER, "is not the number of parameters, and is carried along")

    def score_from_deltas(self) -> tuple[str | None, bool]:
        """Where no score is stated: the criterion that the deltas name, and whether they stand in for the scores."""
        delta = self.first("delta")
        if not delta or self.first(*SCORE_ROLES):
            return None, False
        named = [column for column in self.columns if column.role == "delta" and column.meaning.criterion]
        criterion = CRITERIA.get((named[0] if named else delta).meaning.criterion or "")
        if all(self.first(role) for role in (criterion or CRITERIA["AIC"]).inputs):
            return criterion and criterion.name, False
        for column in named or [delta]:
            sign = -1.0 if all(not number > 0 for number in column.numbers) else 1.0
            meaning = Meaning(column.meaning.criterion or "score", factor=sign)
            self.columns[self.columns.index(column)] = column.with_meaning(meaning)
            self.remarks.append(f'"{column.header}" stands in for the scores: deltas give the same weights.')
        return None, True


def _is_something_else(column: Column) -> bool:
    cells = [cell for cell in column.cells[:SAMPLE] if not is_blank(cell)]
    words = [cell for cell in cells if isinstance(cell, str) and not is_numeral(cell)]
    words = [word for word in words if not column.vocabulary.hints("missing", word) and not word.startswith("#")]
    if column.role in ("method", "measure", "converged", "use"):
        return bool(cells) and not any(column.vocabulary.value(column.role, cell) for cell in cells)
    if column.role == "likelihood":
        return any(map(is_numeral, cells))
    return column.role in ("k", "n", "weight", "delta") and 2 * len(words) > len(cells)


def _explains(score: Column, logliks: Sequence[float], k: Column | None) -> bool:
    """Whether what is left of the score after -2 loglik could be its penalty."""
    counts = k.numbers if k else [math.nan] * len(logliks)
    rests = [(s + 2 * fit, count, s) for s, fit, count in zip(score.numbers, logliks, counts, strict=False)]
    rests = [rest for rest in rests if not math.isnan(rest[0])]
    if not rests:
        return False
    if not k or any(math.isnan(count) for _, count, _ in rests):
        return -1.5 <= median(rest for rest, _, _ in rests) <= median(abs(s) for _, _, s in rests) / 2
    if score.role == "AIC":
        return abs(median(rest - 2 * count for rest, count, _ in rests)) <= 4.5
    return 0 <= median((rest + 1.5) / (count + 1) for rest, count, _ in rests) <= 20


def _agreeing(implied: Sequence[float], column: Column) -> int:
    return sum(abs(k - column.number(cell)) <= 0.76 for k, cell in zip(implied, column.cells, strict=False))
