"""Compare: what Setup and Fits must hold. xlaic sees a fit only once it is rescaled, so the sheet checks that step."""

from xlaic.statistics import CRITERIA
from xlaic.templates.build import fits
from xlaic.templates.build.basis import says, says_none
from xlaic.templates.build.entries import one_of
from xlaic.templates.build.page import Page
from xlaic.templates.build.requirements import Requirement, filled, given, valid, valid_rows

_IN_SET = '((TRIM(set_shown)="")+(TRIM(fit_set)=TRIM(set_shown))>0)'
_IN_USE = f'(TRIM(fit_use)<>"no")*{_IN_SET}'
_RESCALED = f'{_IN_USE}*(TRIM(fit_rescale)="yes")'
_LOGGED = f"({says('fit_transform', 'transform', 'ln')}+{says('fit_transform', 'transform', 'log10')})"
_ON_LOGS = f"{_RESCALED}*{_LOGGED}"
_HAS_FIGURES = "+".join(f"ISNUMBER(fit_{key})" for key in ("loglik", "k", *fits.STATED.values()))


def write_references(page: Page) -> None:
    """Write the figures that the other fits must agree with."""
    page.heading("What all the rescaled fits must agree with")
    for label, name, among in (
        ("First fit rescaled", "first_rescaled", _RESCALED),
        ("First on logs", "first_on_logs", _ON_LOGS),
    ):
        page.field(label, f"{{=IFERROR(MATCH(1,{among},0),0)}}", name)
    page.field("Rounding allowed in a sum of ln y", 0.01, "logs_tolerance")


def requirements() -> list[Requirement]:
    criteria = one_of(*CRITERIA)
    set_named = 'TRIM(set_shown)<>""'
    return [
        *valid("criterion", "Rank by", criteria),
        *valid("unit_wanted", "Unit to rescale to"),
        *valid("set_shown", "Set to rank"),
        *valid_rows("fit", fits.COLUMNS),
        filled("criterion", "Rank by", advice=criteria.message),
        filled("fit_model", "model", _HAS_FIGURES, "Give every fit a label."),
        Requirement(
            "set_shown", "Set to rank", "SUM(source_row)=0", "Name a set of Fits, or clear the cell.", set_named
        ),
        filled(
            "fit_set",
            "set",
            f'({set_named})*(TRIM(fit_model)<>"")',
            "Setup names a set to rank, so every fit needs one.",
        ),
        Requirement(
            "fit_k", "k", "fit_k>fit_n", "k must not be above n.", f"{_IN_USE}*ISNUMBER(fit_n)*ISNUMBER(fit_k)"
        ),
        *_of_rescaling(),
        *map(_of_stated_score, CRITERIA),
    ]


def _of_rescaling() -> list[Requirement]:
    counted = f"{_RESCALED}*ISNUMBER(fit_n)"
    uncensored = f"{counted}*{says_none('fit_censoring', 'censoring')}"
    unweighted = says_none("fit_case_weights", "case_weights")
    as_fitted = f'(first_on_logs>0)*{_IN_USE}*(TRIM(fit_rescale)<>"yes")*ISNUMBER(fit_sum_ln)'
    quasi = f"{_RESCALED}*(ISNUMBER(fit_stated_qaic)+ISNUMBER(fit_stated_qaicc))"
    beside_rescaled = f"(first_rescaled>0)*{_IN_USE}*{_LOGGED}"
    untransformed = says_none("fit_transform", "transform")
    only_logs = "A fit can be rescaled only if its transform is none, ln or log10."
    no_amounts = "A fit with no exact amounts needs no rescaling: give it the unit wanted."

    def exact(fault: str, advice: str, when: str, evidence: str = "") -> Requirement:
        return Requirement("fit_n_exact", "n_exact", fault, advice, when, evidence)

    def same_logs(name: str, label: str, when: str) -> Requirement:
        differs = f"ABS({name}-INDEX(fit_sum_of_logs,MAX(1,first_on_logs)))>logs_tolerance"
        other = _other_row("fit_sum_of_logs", "first_on_logs")
        return Requirement(name, label, differs, "One sample has one sum of ln y.", when, other)

    return [
        filled("unit_wanted", "Unit to rescale to", "first_rescaled>0", "A rescaled fit needs it."),
        Requirement("fit_rescale", "rescale", says("fit_measure", "measure", "mass"), no_amounts, _RESCALED),
        Requirement(
            "fit_rescale", "rescale", 'TRIM(fit_rescale)<>"yes"', "Rescale this fit on logs too.", beside_rescaled
        ),
        Requirement("fit_transform", "transform", f"{_LOGGED}+{untransformed}=0", only_logs, _RESCALED),
        given("fit_n_exact", "n_exact", _RESCALED, "A fit cannot be rescaled without it."),
        exact("fit_n_exact=0", no_amounts, _RESCALED),
        exact("fit_n_exact>fit_n", "n_exact must not be above n.", counted),
        exact(
            "fit_n_exact<fit_n",
            "n_exact must equal n, unless the censoring column says how some records are censored or grouped.",
            f"{uncensored}*{unweighted}",
        ),
        exact(
            "fit_n_exact<>INDEX(fit_n_exact,MAX(1,first_rescaled))",
            "One sample has one count of exact amounts.",
            _RESCALED,
            _other_row("fit_n_exact", "first_rescaled"),
        ),
        given("fit_sum_of_logs", "sum of ln y", _ON_LOGS, "A fit cannot be rescaled from logs without it."),
        same_logs("fit_sum_of_logs", "sum of ln y", _ON_LOGS),
        same_logs("fit_sum_ln", "sum_ln", as_fitted),
        given("fit_chat", "chat", quasi, "A QAIC or QAICc cannot be rescaled without it."),
    ]


def _other_row(name: str, place: str) -> str:
    return f'"Row "&(ROW(fit_header)+{place})&" has "&INDEX({name},{place})&". "'


def _of_stated_score(criterion: str) -> Requirement:
    """A stated score agrees with loglik and k. xlaic checks that itself whenever it is given the stated scores."""
    stated = f"fit_{fits.STATED[criterion]}"
    complete = "*".join(f"ISNUMBER(fit_{key})" for key in (fits.STATED[criterion], *CRITERIA[criterion].inputs))
    slack = f"{_rounding(stated)}+2*{_rounding('fit_loglik')}"
    counts = ["fit_k"]
    if CRITERIA[criterion].quasi:
        counts.append("(fit_k-1)")  # some tables count chat in k
    scores = (fits.plain_score(criterion, "fit_loglik", k, "fit_n", "fit_chat") for k in counts)
    differs = "*".join(f"(ABS({stated}-({score}))>{slack})" for score in scores)
    advice = f"The {criterion} must be what the fit's loglik and k give. Mend the wrong one, or clear the {criterion}."
    return Requirement(stated, criterion, differs, advice, f"(stated_used=0)*{_IN_USE}*{complete}")


def _rounding(number: str) -> str:
    """How far a figure may be off if it was rounded to 0, 1, or 2 or more decimals."""
    return f"IF({number}=ROUND({number},0),0.5,IF({number}=ROUND({number},1),0.05,0.005))"
