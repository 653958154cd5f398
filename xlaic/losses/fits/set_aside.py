"""The models with terms that are fitted and listed, but have no weight."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from xlaic.engine.findings import Finding
from xlaic.losses.estimation.strata import YEAR
from xlaic.losses.estimation.truncation import moving_threshold
from xlaic.losses.fits.model import Model
from xlaic.losses.records import Claims
from xlaic.losses.requests.options import Request
from xlaic.losses.requests.sample import Sample
from xlaic.reading.numerals import show

VAGUE = "the claims hardly show how many losses its terms put below the deductibles"
_ADDED_DOUBT = 0.5  # in the relative standard error of that number, over the best model's with no terms


def moving_thresholds(sample: Sample, request: Request) -> Iterator[tuple[str, Finding]]:
    """Each term whose effect may be that of a threshold that nobody has stated."""
    if not isinstance(sample.records, Claims) or (sample.states_threshold and not sample.threshold):
        return
    effects = dict.fromkeys(sample.strata.factors, "a relativity")
    if request.has_trend and request.trend is None:
        effects[YEAR] = "a trend, so the prices have none"
    for term, effect in effects.items():
        if found := moving_threshold(sample.strata, term):
            group, smallest = found
            yield term, sample.rules.report("threshold-moves", group=group, smallest=show(smallest), effect=effect)


def with_reasons(models: Sequence[Model | None], request: Request, moving: Collection[str]) -> list[Model | None]:
    """The same models, of which at least one keeps its weight."""
    vague = _vague([model for model in models if model and not model.scored])

    def reason(model: Model) -> str:
        if model in vague:
            return VAGUE
        if request.trend and not model.terms.trend:
            return "it lacks the trend that was given"
        return "its trend may be a threshold that moves" if model.terms.trend and YEAR in moving else ""

    marked = [model and replace(model, set_aside=reason(model)) for model in models]
    return marked if any(model and not model.set_aside for model in marked) else list(models)


def _vague(models: Sequence[Model]) -> set[Model]:
    """Amounts that fall off as a power hardly show their scale, yet that multiplies their number without bound."""
    with_terms = [model for model in models if not model.is_plain]
    records = with_terms[0].strata.records if with_terms else None
    if not (isinstance(records, Claims) and records.deductible.any()):
        return set()
    plain = max((model for model in models if model.is_plain), key=lambda model: model.fit.loglik, default=None)
    most = _ADDED_DOUBT + (plain.doubt_in_losses() if plain else 0.0)
    return {model for model in with_terms if model.has_vague_trend or model.doubt_in_losses() > most}
