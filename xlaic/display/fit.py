"""What the severity and frequency workbooks both show: the records, the ranking, and the model selected."""

from collections.abc import Iterator, Sequence

from xlaic import statistics
from xlaic.display import ranking
from xlaic.display.display import Display, Judged
from xlaic.display.fit_inputs import Fitted
from xlaic.display.layout import Row
from xlaic.engine.phrases import listed, quoted
from xlaic.losses.fits import figures
from xlaic.losses.fits.model import Model
from xlaic.losses.fits.results import Results
from xlaic.losses.fits.term_figures import percent, terms_in_words
from xlaic.losses.requests.candidates import parameter_headers
from xlaic.reading.numerals import figure

FITS = "The records can be read, and the models fitted"
SOUND = "The leader is not rejected, and nothing else speaks against the ranking"
EXPERIENCE = "The figures on Results are finite, and near the experience"
CHECKS = (FITS, SOUND, EXPERIENCE)
CHARTED = 3
_OFF_EXPERIENCE = ("price-off-experience", "tail-off-experience", "total-off-experience")
_SHOWN_ELSEWHERE = ("model-excluded", "records-left-out", "claims-below-threshold", "bic-prefers-simpler")


def show_fit(display: Display, fitted: Fitted, records: str) -> Model | None:
    """`records` says what was fitted. Gives the model that Sign-off describes, unless the selection is at fault."""
    results, table = fitted.results, display.inputs.second
    criterion, rows = results.verdict.criterion, _ranked(results)
    display.judged.append(Judged(table.sheet, table.cells, results.judged.table, criterion))
    _record_findings(display, results)
    ranking.show_ranking(display, "ranking", rows, criterion)
    display.say("headline", ranking.headline(rows, criterion))
    display.put("records", results.sample.records.n)
    name, source = display.inputs.text("data_name"), display.inputs.text("source")
    display.say("data", " ".join(filter(None, [f"{name}: {records}" if name else records, results.sample.reconciled])))
    display.blocks["signed data"] = display.blocks["data"]  # in lines of another length
    display.say("reading", source, results.sample.reading)
    display.say("notes", *terms_in_words(results), *_notes(results))
    display.blocks["listed"] = [_listed(model) if model else {} for model in fitted.listed]

    label = ranking.selection(display, results.judged, rows)
    if label is None:
        return None
    selected = next(model for model in results.counted if model.name == label)
    _describe(display, results, selected)
    return selected


def charted(results: Results, selected: Model | None) -> list[Model]:
    """The model selected, and the best of the others."""
    return list(dict.fromkeys([selected or results.leader, *with_weight(results)]))[:CHARTED]


def with_weight(results: Results) -> list[Model]:
    return [model for model in results.ranking if not model.uncounted]


def in_year(results: Results) -> str:
    return f" in {results.request.price_year:g}" if results.request.has_trend else ""


def outcome_of_test(model: Model) -> str:
    if model.goodness.p_value is None:
        return "untested"
    return "rejected" if model.rejected else "passes"


def _ranked(results: Results) -> list[Row]:
    models, verdict = results.counted, results.verdict
    bics = [results.score(model, "BIC") for model in models]
    bic_weights = statistics.weights(statistics.deltas(bics))
    return [
        {
            "rank": float(rank),
            "model": models[place].name,
            "k": float(models[place].k),
            "loglik": models[place].fit.loglik,
            **results.standing(models[place])._asdict(),
            "bic": bics[place],
            "bic weight": bic_weights[place],
            "p value": models[place].goodness.p_value,
            "test": outcome_of_test(models[place]),
        }
        for place, rank, _, _ in statistics.ranking(verdict.scores)
    ]


def _record_findings(display: Display, results: Results) -> None:
    warnings = [finding for finding in results.findings if finding.severity == "warning"]
    display.record(SOUND, [finding for finding in warnings if finding.rule not in _OFF_EXPERIENCE])
    display.record(EXPERIENCE, [finding for finding in warnings if finding.rule in _OFF_EXPERIENCE])
    display.not_of_selection.add(EXPERIENCE)


def _notes(results: Results) -> Iterator[str]:
    """Why a model has no weight, and what else the fit remarks on."""
    reasons = {each.label: f"excluded ({each.reason})" for each in results.candidates if not each.is_used}
    reasons |= {label: f"not fitted, because {each.reason}" for label, each in results.unfitted.items()}
    reasons |= {model.name: f"no weight, because {model.set_aside}" for model in results.models if model.set_aside}
    for reason in dict.fromkeys(reasons.values()):
        yield f"{_some([label for label, own in reasons.items() if own == reason])}: {reason}."
    notes = [finding for finding in results.findings if finding.severity == "note"]
    yield from (finding.message for finding in notes if finding.rule not in _SHOWN_ELSEWHERE)
    if repeats := [f"{model.name} as {model.same_as}" for model in results.ranking if model.same_as]:
        yield f"A curve is counted once: {_some(repeats)}."


def _some(names: Sequence[str], most: int = 3) -> str:
    return listed([*names[:most], f"{len(names) - most} more"] if names[most:] else names)


def _listed(model: Model) -> Row:
    values = list(model.named_parameters.values())
    state = "at a boundary" if model.fit.boundary else "fitted"
    if model.scored:
        state = "not at its maximum" if model.scored.is_below_peak else "agrees"
    cells: Row = {"label": model.name, "state": state, "loglik": model.fit.loglik, "mean": model.mean}
    return {**cells, **dict(zip(parameter_headers(len(values)), values, strict=False))}


def _describe(display: Display, results: Results, model: Model) -> None:
    """On Sign-off."""
    standing = results.standing(model)
    scores = f"log-likelihood {model.fit.loglik:,.2f}, {results.verdict.criterion} {standing.score:,.2f}"
    display.say("model", f"{model.name}, with k = {model.k}, {scores}. {_tests(model)}")
    typed = " As typed." * bool(model.scored)
    edge = f" It is at a boundary, where {model.fit.boundary}." * bool(model.fit.boundary)
    display.say(
        "parameters", " ".join([f"{figures.parameters_in_words(model)}.{typed}{edge}", *_effects(results, model)])
    )
    excluded = [f"{each.label}: excluded ({each.reason})." for each in results.candidates if not each.is_used]
    rivals = [f"{each.name} {ranking.share_in_words(results.weight(each))}" for each in with_weight(results)]
    display.say("considered", " ".join([*excluded, f"By support: {_some(rivals, 5)}."]))
    if model.rejected and model is not results.leader:
        display.reservations.append(display.rules.report("selection-rejected", model=quoted(model.name)))


def _tests(model: Model) -> str:
    test = model.goodness
    distances = "" if test.ks is None else f" Kolmogorov-Smirnov {test.ks:.4f}, Anderson-Darling {figure(test.ad, 3)}."
    if test.p_value is None:
        return f"The chi-square test cannot be made.{distances}"
    chance = f"= {test.p_value:.4f}" if test.p_value >= 1e-4 else "< 0.0001"
    return f"The chi-square test {'rejects' if model.rejected else 'does not reject'} it (p {chance}).{distances}"


def _effects(results: Results, model: Model) -> Iterator[str]:
    if model.trend is not None:
        yield f"The trend is {percent(model.trend)} a year, and the parameters are those{in_year(results)}."
    for factor, relativities in model.relativities.items():
        levels = [f"{figure(value, 3)} ({level})" for level, value in relativities.items()]
        yield f"The relativities of {factor} are {listed(levels)}."
