"""Tracing the models of one set: which is at fault, what its score should be, and what was seen to be sound."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from xlaic.engine.phrases import name, names, option
from xlaic.reading.addresses import address
from xlaic.reading.candidates import Event, Evidence, Table
from xlaic.statistics import Criterion, is_tie
from xlaic.tracing import labels, mending, phrases, slips
from xlaic.tracing.candidate import Candidate
from xlaic.tracing.differences import difference
from xlaic.tracing.evaluation import Calculator
from xlaic.tracing.expressions import OBSTACLES, number_of, reason_for, walk
from xlaic.tracing.lifting import Lifter
from xlaic.tracing.model import Model
from xlaic.tracing.readings import PLAIN
from xlaic.tracing.slips import Slip

_NO_LIKELIHOOD = "its score comes from no sum of logarithms over the records"


def audit(
    candidates: Sequence[Candidate], table: Table, criterion: Criterion | None, lifter: Lifter, sheet: str
) -> tuple[list[Event], Evidence]:
    with np.errstate(all="ignore"):  # formulas are tried far outside their range, where errors are answers too
        found = _Audit(candidates, table, criterion, lifter)
        return [found.event(model, sheet) for model in found.slips], found.evidence()


class _Audit:
    def __init__(
        self, candidates: Sequence[Candidate], table: Table, criterion: Criterion | None, lifter: Lifter
    ) -> None:
        self.candidates, self.table, self.criterion = candidates, table, criterion
        self.models: list[Model] = []
        self.untraced: dict[int, str] = {}  # by row, with the reason
        self.slips: dict[Model, Slip] = {}
        self.at_maximum: list[Model] = []
        self._read(lifter)
        try:
            self._find_slips()
        except OBSTACLES as obstacle:
            self.untraced |= {model.candidate.row: reason_for(obstacle) for model in self.sound}
            self.models = list(self.slips)

    @property
    def sound(self) -> list[Model]:
        return [model for model in self.models if model not in self.slips]

    def _read(self, lifter: Lifter) -> None:
        shared = _shared_numbers(self.candidates)
        calculator = Calculator(lifter.allowance)
        for candidate in self.candidates:
            source = candidate.source
            if source is None:
                self.untraced[candidate.row] = candidate.obstacle or _NO_LIKELIHOOD
                continue
            try:
                self.models.append(Model(candidate, source, self.criterion, shared, calculator, lifter.evaluator))
            except OBSTACLES as obstacle:
                self.untraced[candidate.row] = reason_for(obstacle)

    def _find_slips(self) -> None:
        labelled = {model: self.table.label(model.candidate.row) for model in self.models}
        self.slips |= labels.crossed(self.models, labelled)
        self.slips |= {model: slip for model in self.sound if (slip := slips.in_formulas(model))}
        self._compare(self.sound)
        for model in self.sound:
            if slip := slips.in_parameters(model, self.criterion):
                self.slips[model] = slip
            elif model.parameters.is_checked and not model.parameters.better:
                self.at_maximum.append(model)

    def _compare(self, models: Sequence[Model]) -> None:
        """Hold each model against a standard: the one that most others agree with, and of those the most thorough."""
        if len(models) < 2:
            return
        found = {(model, other): difference(model, other) for model in models for other in models if model is not other}

        def allies(model: Model) -> list[Model]:
            return [other for other in models if not (found.get((model, other)) or found.get((other, model)))]

        standard = max(models, key=lambda model: (len(allies(model)), *_thoroughness(model)))
        others = names(self.table, [model.candidate.row for model in allies(standard)])
        for model in models:
            slip = found.get((model, standard))
            if slip is None and found.get((standard, model)):
                slip = Slip("terms-of-other-kind", model.first_cell)
            if slip and slip.rule in ("sum-covers-other-records", "data-copy-differs"):
                slip = slip._replace(change=mending.on_records_of(model, standard))
            if slip:
                self.slips[model] = slip._replace(fields={**slip.fields, "others": others})

    def event(self, model: Model, sheet: str) -> Event:
        slip, row = self.slips[model], model.candidate.row
        fields = {**slip.fields, "model": name(self.table, row), "effect": self._effect(model)}
        fields["exclude"] = option("--exclude", self.table, [row])
        cell = address(slip.cell.row, slip.cell.column)
        elsewhere = None if slip.cell.sheet == sheet else slip.cell.sheet
        return Event(slip.rule, cell, fields, row=row, sheet=elsewhere, changes_winner=self._changes_winner)

    @cached_property
    def _mended_scores(self) -> dict[int, float]:
        changes = {model.candidate.row: slip.change for model, slip in self.slips.items()}
        return {candidate.row: candidate.score + changes.get(candidate.row, 0.0) for candidate in self.candidates}

    @cached_property
    def _stated_leaders(self) -> list[int]:
        return _leaders({candidate.row: candidate.score for candidate in self.candidates})

    @cached_property
    def _mended_leaders(self) -> list[int]:
        return _leaders(self._mended_scores)

    @property
    def _changes_winner(self) -> bool:
        return bool(self._mended_leaders) and set(self._mended_leaders).isdisjoint(self._stated_leaders)

    def _effect(self, model: Model) -> str:
        """What mending would do, in a sentence that follows a space. Empty if that cannot be told."""
        mended = self._mended_scores[model.candidate.row]
        if not math.isfinite(mended):
            return ""
        criterion = self.criterion.name if self.criterion else "score"
        sentence = f" Once mended, its {criterion} would be {mended:,.2f} in place of {model.candidate.score:,.2f}"
        if not self._mended_leaders:
            return f"{sentence}."
        leaders = names(self.table, self._mended_leaders)
        if len(self._mended_leaders) > 1:
            return f"{sentence}, and {leaders} would share the lead."
        if self._changes_winner:
            return f"{sentence}, and {leaders} would lead in place of {names(self.table, self._stated_leaders)}."
        return f"{sentence}, and {leaders} would still lead."

    def evidence(self) -> Evidence:
        sound = self.sound
        read = [model for model in sound if model.is_read]
        sentences = [self._traced(sound, read)] if sound else []
        checks = {"whether the terms are log-densities on one scale": read, "k and the maximum": self.at_maximum}
        for what, checked in checks.items():
            if rows := [model.candidate.row for model in sound if model not in checked]:
                sentences.append(f"Not traced for {names(self.table, rows)}: {what}.")
        for reason in dict.fromkeys(self.untraced.values()):
            rows = [row for row, each in self.untraced.items() if each == reason]
            sentences.append(f"Not traced for {names(self.table, rows)}: {reason}.")
        return Evidence(sentences, shows_basis=len(read) + len(self.slips) == len(self.candidates))

    def _traced(self, sound: Sequence[Model], read: Sequence[Model]) -> str:
        is_all = len(sound) == len(self.candidates)
        who = f"{len(sound)} models" if is_all else names(self.table, [model.candidate.row for model in sound])
        same, each = ("the same ", "each ") if len(sound) > 1 else ("", "")
        clauses = [who]
        if len(read) == len(sound):
            fullest = max(sound, key=_thoroughness)
            kind = phrases.kind(fullest.readings[0]) if fullest.readings else "a probability of bands"
            clauses = [f"{who} on {same}{phrases.records(sound[0])}", each + kind]
        if len(self.at_maximum) == len(sound):
            clauses.append(f"{each}at its maximum")
        return f"Traced to the formulas: {'; '.join(clauses)}."


def _shared_numbers(candidates: Sequence[Candidate]) -> set[float]:
    """The numbers that stand behind the scores of several models, as a threshold does."""
    models_with: Counter[float | None] = Counter()
    for candidate in candidates:
        if candidate.source:
            models_with.update(set(map(number_of, walk(candidate.source.node))))
    return {number for number, count in models_with.items() if number is not None and count > 1}


def _leaders(scores: Mapping[int, float]) -> list[int]:
    """The rows that tie for the lowest score. Empty if a score is unknown."""
    if not all(map(math.isfinite, scores.values())):
        return []
    best = min(scores.values())
    return [row for row, score in scores.items() if is_tie(score, best)]


def _thoroughness(model: Model) -> tuple[Any, ...]:
    """A sort key that is highest for the model that leaves out least, since a slip is most often an omission."""
    if not model.readings:
        return -abs(np.nan_to_num(model.band_total()) - 1), model.terms.count
    reading = model.readings[0]
    size = np.nanmedian(reading.sample(reading.exact).values)
    is_plain = reading.form is PLAIN and not reading.unknown.any()
    return 1, is_plain, model.terms.count, reading.censored.any(), reading.start.is_truncated, size
