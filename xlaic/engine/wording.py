"""Verdicts and ratios in words."""

import math
from collections.abc import Iterator, Sequence

from xlaic import statistics
from xlaic.engine.findings import Finding
from xlaic.engine.options import Adjustment
from xlaic.engine.phrases import listed, quoted
from xlaic.engine.verdict import Verdict
from xlaic.reading.numerals import show

RANKING_HEADER = (
    "rank",
    "model",
    "score",
    "delta",
    "relative likelihood",
    "weight",
    "cumulative weight",
    "in confidence set",
)
_OVERWHELMING = math.log(1_000_000)  # past this ratio, its digits tell a reader nothing
_CONDITIONS = {
    "n": "rest on the same records",
    "data": "rest on the same records",
    "observation": "rest on the same records",
    "response": "describe the same response on the same scale",
    "unit": "use the same unit",
    "likelihood": "keep the same constants in their likelihoods",
    "k": "count their parameters alike",
    "criterion": "are scored by one criterion",
}


def heading(verdict: Verdict, title: str = "") -> str:
    title = title or (f"set {quoted(verdict.name)}" if verdict.name else "")
    by = f" by {verdict.criterion}" if verdict.criterion else ""
    named = f"{title}, " if title else ""
    return f"{verdict.status.upper()}: {named}{counted(len(verdict.labels), 'model')}{by}"


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def finding_line(finding: Finding) -> str:
    return " ".join(filter(None, (finding.severity, finding.place, str(finding))))


def ranking_rows(verdict: Verdict, most: int | None = None) -> list[tuple[str, ...]]:
    """For display: a header, then the models best first. A refused set keeps the table's order and has no ranks."""
    title = verdict.criterion or "score"
    if not verdict.weights:
        return [("model", title), *zip(verdict.labels[:most], map(_decimal, verdict.scores), strict=False)]
    rows: list[tuple[str, ...]] = [("rank", "model", title, "delta", "weight", "cumulative", "95% set")]
    for model, rank, cumulative, inside in statistics.ranking(verdict.scores)[:most]:
        weight = verdict.weights[model]
        share = f"{weight:.4f}" if weight >= 0.00005 or not weight else f"{weight:.1e}"
        figures = _decimal(verdict.scores[model]), _decimal(verdict.deltas[model]), share, f"{cumulative:.4f}"
        rows.append((str(rank), verdict.labels[model], *figures, "yes" if inside else "no"))
    return rows


def text_body(verdict: Verdict) -> Iterator[str]:
    """The ranking in columns, the leading ratio and the findings, indented."""
    lines = in_columns(ranking_rows(verdict)) if verdict.labels else []
    lines += [leading_sentence(verdict), *map(finding_line, verdict.findings)]
    return (f"  {printable(line)}".rstrip() for line in lines if line)


def in_columns(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [min(max(map(len, column)), 60) for column in zip(*rows, strict=True)]
    sides = ["<" if title == "model" else ">" for title in rows[0]]
    form = "  ".join(f"{{:{side}{width}}}" for side, width in zip(sides, widths, strict=True))
    return [form.format(*row) for row in rows]


def printable(text: str) -> str:
    """A label must not be able to move a terminal's cursor."""
    return text if text.isprintable() else "".join(letter if letter.isprintable() else " " for letter in text)


def _decimal(number: float) -> str:
    if math.isnan(number):
        return ""
    return f"{number:,.2f}" if abs(number) < 1e15 else f"{number:.6g}"


def ratio_sentence(verdict: Verdict, numerator: int, denominator: int) -> str:
    top, bottom = quoted(verdict.labels[numerator]), quoted(verdict.labels[denominator])
    log_ratio = statistics.log_evidence_ratio(verdict.scores[numerator], verdict.scores[denominator])
    by = f"By {verdict.criterion or 'the stated scores'}"
    if statistics.is_tie(verdict.scores[numerator], verdict.scores[denominator]):
        return f"{by}, {top} and {bottom} have equal support: the evidence ratio is 1 either way."
    return (
        f"{by}, the evidence ratio of {top} to {bottom} is {_power(log_ratio)}, so {top if log_ratio > 0 else bottom} "
        f"has more support; that of {bottom} to {top} is {_power(-log_ratio)}."
    )


def leading_sentence(verdict: Verdict) -> str:
    """The best model against the runner-up."""
    if len(verdict.weights) < 2:
        return ""
    best, second, *_ = sorted(range(len(verdict.scores)), key=verdict.scores.__getitem__)
    if statistics.log_evidence_ratio(verdict.scores[best], verdict.scores[second]) <= _OVERWHELMING:
        return ratio_sentence(verdict, best, second)
    leader, runner_up = quoted(verdict.labels[best]), quoted(verdict.labels[second])
    gap, by = _decimal(verdict.deltas[second]), verdict.criterion or "the stated scores"
    support = f"{leader} has practically all the support: over a million times that of the next"
    if not (conditions := _conditions(verdict)):
        return f"By {by}, {support}, {runner_up}, whose delta is {gap}."
    return (
        f"The gap of {gap} between {leader} and {runner_up} is real only if both {conditions}, which the table does "
        f"not show. If they do, then by {by} {support}."
    )


def _conditions(verdict: Verdict) -> str:
    """What is left unverified, as that which two models must do."""
    unchecked = [condition for role, condition in _CONDITIONS.items() if role in verdict.not_checked]
    return listed(list(dict.fromkeys(unchecked))) if unchecked else ""


def leader_sentence(verdict: Verdict) -> str:
    """For a set that is not refused."""
    best = verdict.scores.index(min(verdict.scores))
    leaders = sum(statistics.is_tie(score, verdict.scores[best]) for score in verdict.scores)
    leads = "shares the lead" if leaders > 1 else "leads"
    runner_up = sorted(verdict.deltas)[:2][-1]
    if runner_up / 2 > _OVERWHELMING and _conditions(verdict):
        return f"If the models are on one basis, which is not shown, {quoted(verdict.labels[best])} leads by far."
    return f"{quoted(verdict.labels[best])} {leads}, with a weight of {verdict.weights[best]:.2f}."


def adjustment_sentence(verdict: Verdict, adjustment: Adjustment) -> str:
    conversion, mark = adjustment.conversion, adjustment.conversion.change.mark
    amounts = f"{show(conversion.n_exact)} exact amounts"
    if isinstance(mark, str):
        fitted = f"on {mark} y, where ln y adds up to {_decimal(conversion.sum_ln)} over {amounts}"
    else:
        fitted = f"to {amounts} " + (f"divided by {show(mark)}" if mark > 1 else f"times {show(1 / mark)}")
    before, after = _decimal(adjustment.score_as_fitted), _decimal(verdict.scores[adjustment.model])
    score = f", and its {verdict.criterion or 'score'} from {before} to {after}" if before else ""
    return (
        f"Rescaled to {quoted(adjustment.to)}: {quoted(verdict.labels[adjustment.model])} was fitted {fitted}. "
        f"Its log-likelihood changes by {conversion.gain:+,.2f}{score}."
    )


def _power(log_ratio: float) -> str:
    """exp(log_ratio), also where no number can hold it."""
    exponent = log_ratio / math.log(10)
    if abs(exponent) >= 1e9:
        return f"10^({exponent:.6g})"
    if not -4 <= exponent < 6:
        digits, _, carry = f"{10 ** (exponent % 1):.2e}".partition("e")
        return f"{digits} x 10^{math.floor(exponent) + int(carry)}"
    ratio = math.exp(log_ratio)
    digits_needed = max(4, 2 - math.floor(math.log10(abs(log_ratio))))  # never a bare 1 for unequal models
    return f"{ratio:,.0f}" if ratio >= 1000 else f"{ratio:.{digits_needed}g}"
