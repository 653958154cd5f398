"""Tracing the models of one set: which is at fault, what its score should be, and what was seen to be sound."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from xlaic import statistics
from xlaic.audit.tracing import corrected_scores, labels, phrases, slips
from xlaic.audit.tracing.candidate import Candidate
from xlaic.audit.tracing.densities import PLAIN
from xlaic.audit.tracing.differences import difference
from xlaic.audit.tracing.evaluation import Calculator
from xlaic.audit.tracing.expressions import OBSTACLES, number_of, reason_for, walk
from xlaic.audit.tracing.model import TracedModel
from xlaic.audit.tracing.omissions import left_out_by_all
from xlaic.audit.tracing.places import address_of, range_of
from xlaic.audit.tracing.slips import Slip
from xlaic.audit.tracing.translation import Lifter
from xlaic.engine.phrases import listed, name, names, option
from xlaic.formulas import Place
from xlaic.reading.addresses import address
from xlaic.reading.candidates import Event, Evidence, Table
from xlaic.statistics import Criterion, is_tie

_NO_LIKELIHOOD = "its score comes from no sum of logarithms over the records"
_OF_WHOLE_SETS = ("likelihood-negated", "logarithm-not-natural", "n-not-of-records")  # one finding names all the models
_OF_SCORES = ("likelihood-negated", "n-not-of-records")  # these explain why a score does not follow from its table
_ROUNDING_OF_SCORE = 0.51
_OF_RECORDS = ("sum-covers-other-records", "data-copy-differs")
_REFITTED = (*_OF_RECORDS, "term-typed", "term-unlike-others", "not-at-maximum")  # their mended scores are refitted


def audit(
    candidates: Sequence[Candidate], table: Table, criterion: Criterion | None, lifter: Lifter, sheet: str
) -> tuple[list[Event], Evidence]:
    with np.errstate(all="ignore"):  # formulas are tried far outside their range, where errors are answers too
        found = _Audit(candidates, table, criterion, lifter)
        return list(found.events(sheet)), found.evidence()


class _Audit:
    def __init__(
        self, candidates: Sequence[Candidate], table: Table, criterion: Criterion | None, lifter: Lifter
    ) -> None:
        self.candidates, self.table, self.criterion = candidates, table, criterion
        self.models: list[TracedModel] = []
        self.untraced: dict[int, str] = {}  # by row, with the reason
        self.slips: dict[TracedModel, Slip] = {}
        self.at_maximum: list[TracedModel] = []
        self.left_out: list[Place] = []
        self.guarded = 0.0  # the records that IFERROR leaves out of every model
        self._read(lifter)
        try:
            self._find_slips()
            self._withhold_doubtful_scores()
        except OBSTACLES as obstacle:
            self.untraced |= {model.candidate.row: reason_for(obstacle) for model in self.sound}
            self.models = list(self.slips)

    @property
    def sound(self) -> list[TracedModel]:
        return [model for model in self.models if model not in self.slips]

    def _read(self, lifter: Lifter) -> None:
        shared = _shared_numbers(self.candidates)
        calculator = Calculator(lifter.allowance)
        for candidate in self.candidates:
            source = candidate.source
            if source is None:
                typed = candidate.typed and f"its score rests on a figure typed in {address_of(candidate.typed)}"
                self.untraced[candidate.row] = candidate.obstacle or typed or _NO_LIKELIHOOD
                continue
            try:
                self.models.append(TracedModel(candidate, source, self.criterion, shared, calculator, lifter.evaluator))
            except OBSTACLES as obstacle:
                self.untraced[candidate.row] = reason_for(obstacle)

    def _find_slips(self) -> None:
        labelled = {model: self.table.label(model.candidate.row) for model in self.models}
        self.slips |= labels.crossed(self.models, labelled)
        self.slips |= {model: slip for model in self.sound if (slip := slips.in_formulas(model))}
        self._compare(self.sound)
        self.left_out = left_out_by_all(self.sound)
        self.guarded = min((model.terms.weights[model.guarded].sum() for model in self.sound), default=0)
        for model in self.sound:
            slip = slips.in_parameters(model, self.criterion)
            if not (slip or self.left_out):  # an n that counts the records left out is the right one
                slip = slips.in_sample_size(model, self.criterion)
            if slip:
                self.slips[model] = slip
            elif model.parameters.is_checked and not model.parameters.better:
                self.at_maximum.append(model)

    def _withhold_doubtful_scores(self) -> None:
        """A mended score that keeps the parameters is right only if they are known, and at their maximum."""
        for model, slip in self.slips.items():
            if math.isfinite(slip.change) and slip.rule not in _REFITTED:
                self.slips[model] = slip._replace(change=math.nan)  # and so it stays, if the allowance runs out here
                if model.parameters.is_sure and not model.parameters.better:
                    self.slips[model] = slip

    def _compare(self, models: Sequence[TracedModel]) -> None:
        """Hold each model against a standard: one that loses no records, has most allies and is most thorough."""
        if len(models) < 2:
            return
        found = {(model, other): difference(model, other) for model in models for other in models if model is not other}

        def allies(model: TracedModel) -> list[TracedModel]:
            return [other for other in models if not (found.get((model, other)) or found.get((other, model)))]

        def standing(model: TracedModel) -> tuple[Any, ...]:
            is_complete = not left_out_by_all([model]) and not any(_hides_more(model, other) for other in models)
            return is_complete, len(allies(model)), bool(model.open_class), *_thoroughness(model)

        standard = max(models, key=standing)
        others = names(self.table, [model.candidate.row for model in allies(standard)])
        for model in models:
            slip = found.get((model, standard))
            if slip is None and found.get((standard, model)):
                slip = Slip("terms-of-other-kind", model.first_cell)
            is_hidden = _hides_more(model, standard) or (
                slip and slip.rule == "data-copy-differs" and model.guarded.any()
            )
            if slip and is_hidden:
                slip = slips.in_guard(model)
            if slip and slip.rule in _OF_RECORDS:
                slip = slip._replace(change=corrected_scores.on_records_of(model, standard))
            if slip:
                self.slips[model] = slip._replace(fields={**slip.fields, "others": others})

    def events(self, sheet: str) -> Iterator[Event]:
        def event(rule: str, cell: Place, fields: Mapping[str, str], row: int) -> Event:
            elsewhere = None if cell.sheet == sheet else cell.sheet
            return Event(rule, address(cell.row, cell.column), fields, row=row, sheet=elsewhere)

        alike: dict[object, list[TracedModel]] = defaultdict(list)
        for model, slip in self.slips.items():
            alike[(slip.rule, *slip.fields.values()) if slip.rule in _OF_WHOLE_SETS else model].append(model)
        for models in alike.values():
            slip, rows = self.slips[models[0]], [model.candidate.row for model in models]
            exclude = option("--exclude", self.table, rows)
            rest = f" To rank the rest, add {exclude}." if len(rows) < len(self.candidates) else ""
            fields = {"model": names(self.table, rows), "exclude": exclude, "rest": rest}
            found = event(slip.rule, slip.cell, {**slip.fields, **fields, "effect": self._effect(models)}, rows[0])
            yield found._replace(changes_winner=self._changes_winner)
        if self.left_out and self.sound:
            model, count = self.sound[0], phrases.counted(len(self.left_out), "more row")
            who = names(self.table, [each.candidate.row for each in self.sound])
            fields = {"model": who, "has": phrases.records(model), "count": count, "cells": range_of(self.left_out)}
            yield event("sums-miss-records", model.terms.frame.main.cell, fields, model.candidate.row)
        for row, cell in self._typed_among_live():
            yield event("figure-typed", cell, {"model": name(self.table, row)}, row)

    def _typed_among_live(self) -> list[tuple[int, Place]]:
        """The typed figures, if they are the exception. One that its own formulas still give does no harm."""
        typed = [(candidate.row, candidate.typed) for candidate in self.candidates if candidate.typed]
        if 2 * len(typed) > len(self.candidates):
            return []
        harmless = [model.candidate.row for model in self.models if not self._has_other_score(model)]
        return [(row, cell) for row, cell in typed if row not in harmless]

    def _has_other_score(self, model: TracedModel) -> bool:
        if model.source.is_score or model.k is None:
            return False
        penalty = statistics.penalty(self.criterion or statistics.AIC, model.k, model.terms.count)
        return abs(penalty - 2 * (model.loglik + model.multinomial) - model.candidate.score) > _ROUNDING_OF_SCORE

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

    def _effect(self, models: Sequence[TracedModel]) -> str:
        """What mending would do, in a sentence that follows a space. Empty if that cannot be told."""
        candidate = models[0].candidate
        mended, clauses = self._mended_scores[candidate.row], []
        if len(models) == 1 and math.isfinite(mended):
            criterion = self.criterion.name if self.criterion else "score"
            clauses.append(f"its {criterion} would be {mended:,.2f} in place of {candidate.score:,.2f}")
        if self._mended_leaders:
            clauses.append(f"{names(self.table, self._mended_leaders)} would {self._lead()}")
        return f" Once mended, {', and '.join(clauses)}." if clauses else ""

    def _lead(self) -> str:
        if len(self._mended_leaders) > 1:
            return "share the lead"
        return f"lead in place of {names(self.table, self._stated_leaders)}" if self._changes_winner else "still lead"

    def _not_traced(self, rows: Sequence[int], what: str) -> str:
        """Names every one of the models, and a leader first."""
        leaders = [f"{name(self.table, row)} (the leader)" for row in rows if row in self._stated_leaders]
        others = [name(self.table, row) for row in rows if row not in self._stated_leaders]
        return f"Not traced for {listed([*leaders, *others])}: {what}."

    def evidence(self) -> Evidence:
        sound = self.sound
        read = [model for model in sound if model.is_read]
        sentences = [self._traced(sound, read)] if sound else []
        checks = {"whether the terms are log-densities on one scale": read, "k and the maximum": self.at_maximum}
        for what, checked in checks.items():
            if rows := [model.candidate.row for model in sound if model not in checked]:
                sentences.append(self._not_traced(rows, what))
        for reason in dict.fromkeys(self.untraced.values()):
            rows = [row for row, each in self.untraced.items() if each == reason]
            sentences.append(self._not_traced(rows, reason))
        explained = [model.candidate for model, slip in self.slips.items() if slip.rule in _OF_SCORES]
        places = [place for place, candidate in enumerate(self.candidates) if candidate in explained]
        return Evidence(sentences, len(read) + len(self.slips) == len(self.candidates), places)

    def _traced(self, sound: Sequence[TracedModel], read: Sequence[TracedModel]) -> str:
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
        if self.guarded:
            clauses.append(f"IFERROR stands in for the terms of {phrases.counted(self.guarded, 'record')}")
        return f"Traced to the formulas: {'; '.join(clauses)}."


def _hides_more(model: TracedModel, other: TracedModel) -> bool:
    """Whether IFERROR leaves a model with fewer true terms than another has."""
    own, theirs = (each.terms.weights[each.terms.used & ~each.guarded].sum() for each in (model, other))
    return bool(model.guarded.sum() > other.guarded.sum() and own < theirs)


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


def _thoroughness(model: TracedModel) -> tuple[Any, ...]:
    """A sort key that is highest for the model that leaves out least, since a slip is most often an omission."""
    if not model.readings:
        return -abs(np.nan_to_num(model.band_total()) - 1), model.terms.count
    reading = model.readings[0]
    size = np.nanmedian(reading.sample(reading.exact).values)
    is_plain = reading.form is PLAIN and not reading.unknown.any()
    return 1, is_plain, model.terms.count, reading.censored.any(), reading.start.is_truncated, size
