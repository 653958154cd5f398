"""What the severity and frequency templates share: pasted parameters, whose likelihood the sheet works out again."""

from collections.abc import Sequence
from typing import NamedTuple

from xlaic.templates.build import styles
from xlaic.templates.build.checks import FlagCheck, capacity_check, messages_check, use_check
from xlaic.templates.build.entries import COUNT, NUMBER, POSITIVE, YES_NO, listed_in
from xlaic.templates.build.page import Page, TemplateBook, area
from xlaic.templates.build.ranking import STOPPED, Ranking
from xlaic.templates.build.styles import LOGLIK, WHOLE
from xlaic.templates.build.tables import (
    SERIAL,
    SPACER,
    Across,
    Record,
    SheetColumn,
    SheetTable,
    filled_row,
    pick,
    pick_text,
    position,
    texts_in,
    widths,
)


class Family(NamedTuple):
    name: str
    parameters: tuple[str, ...]
    definition: str
    software: str


def parameter_keys(families: Sequence[Family]) -> list[str]:
    return [f"p{number}" for number in range(1, max(len(family.parameters) for family in families) + 1)]


def tolerance_input(page: Page) -> None:
    hint = "How far a log-likelihood worked out here may be from the fitting software's."
    page.field("Tolerance", 0.01, "tolerance", look="input", accepts=POSITIVE, hint=hint, spans=(1, 2))


def write_models(book: TemplateBook, families: Sequence[Family], size: int, models: Sequence[Record]) -> None:
    place = "ROW()-ROW(model_header)"
    beside = f'=IF({place}>COLUMNS(fit_no),"",INDEX({{}},1,{place}))'.format
    columns = [
        SheetColumn("label", "Label", width=22),
        SheetColumn("family", "Family", width=21, accepts=listed_in("family_name")),
        *(
            SheetColumn(key, f"Parameter {key[1]}", width=13, accepts=NUMBER, align="right")
            for key in parameter_keys(families)
        ),
        SheetColumn("loglik", "Software's log-likelihood", None, LOGLIK, 15, NUMBER),
        SheetColumn("n", "Fitted on n", None, WHOLE, 11, COUNT),
        SheetColumn("k", "k, if some were fixed", None, WHOLE, 11, COUNT),
        SheetColumn("unit", "Unit, if not as on Setup", width=14),
        SheetColumn("use", "Use", width=7, accepts=YES_NO),
        SheetColumn("reason", "Reason, if not used", width=34),
        SPACER,
        SheetColumn("names", "The parameters are", beside("fit_names"), width=23),
        SheetColumn("computed", "Log-likelihood here", beside("fit_loglik"), LOGLIK, 15),
        SheetColumn("state", "Outcome", beside("fit_state"), width=13),
    ]
    purpose = "Each model's maximum-likelihood parameters, and the log-likelihood that the fitting software reported."
    page = Page(book, "Models", purpose, "input", widths(columns), one_page=True)
    page.heading("Families and the order of their parameters")
    guide = [
        SheetColumn("name", "Family", look="label"),
        SheetColumn("parameters", "Parameters", look="formula"),
        SheetColumn("definition", "Definition", look="formula", span=len(parameter_keys(families)) + 1),
        SheetColumn("software", "In R and SciPy", look="formula", span=7),
        SheetColumn("k", "k", format=WHOLE, look="formula"),
        SERIAL,
    ]
    entries = [{**f._asdict(), "parameters": ", ".join(f.parameters), "k": len(f.parameters)} for f in families]
    SheetTable(page, guide, len(families), "family", entries)
    page.heading("Your models")
    page.text("Paste parameters to six figures or more. To exclude a model, set Use to no and give a reason.", "note")
    table = SheetTable(page, columns, size, "model", models)
    table.as_main_input()
    first = area(table.top, table.places["state"]).replace("$", "")
    page.colour(table.cells("state"), f'{first}="agrees"', styles.GOOD)
    page.colour(table.cells("state"), f'{first}="see Checks"', styles.BAD)


def open_likelihood(book: TemplateBook, families: Sequence[Family], size: int, valid: str) -> Across:
    """Start the Likelihood sheet. Its line `live` is the family's number if the model can be worked out, or 0."""
    purpose = "Each model's log-likelihood, worked out from the data and reconciled with the software's."
    page = Page(book, "Likelihood", purpose, "working", (50, *[20] * size))
    work = Across(page, size)
    page.heading("Models")
    work.line("no", "No.", "[#]", name="fit_no", look="header")
    work.line("row", "Row on Models (0 if empty)", filled_row("model"), name="fit_row")
    work.line("label", "Label", pick_text("model_label"), name="fit_label", look="label")
    work.line("used", "In use (1 if so)", '=IF([row]=0,0,IF(TRIM(INDEX(model_use,[row]))="no",0,1))', name="fit_used")
    family = position("TRIM(INDEX(model_family,[row]))", "family_name", "family_no")
    work.line("family", "Family number", f"=IF([row]=0,0,{family})")
    work.line("names", "Its parameters", '=IF([family]=0,"",INDEX(family_parameters,[family]))', name="fit_names")
    keys = parameter_keys(families)
    for key in keys:
        work.line(key, f"Parameter {key[1]}", pick(f"model_{key}"))
    work.line("needed", "Parameters needed", "=IF([family]=0,0,INDEX(family_k,[family]))")
    given = "+".join(f"(ISNUMBER([{key}])<>([needed]>={key[1]}))" for key in keys)
    work.line("valid", "Given and in range (1 if so)", f"=IF([family]=0,0,IF({given}>0,0,IF({valid},1,0)))")
    work.line("live", "Family number, if it can be worked out", "=[used]*[valid]*[family]*data_ok", name="fit_live")
    return work


def close_likelihood(work: Across, total: str, items: str) -> None:
    """Sum up, reconcile, and word what is wrong with each model. The data's sheet defines data_ok and data_n."""
    page = work.page
    page.heading("Reconciliation")
    work.line("loglik", "Log-likelihood", f'=IF([live]=0,"",{total})', LOGLIK, name="fit_loglik", look="total")
    work.line("software", "The software's", pick("model_loglik"), LOGLIK)
    work.line("gap", "Difference", '=IF(COUNT([loglik],[software])=2,[loglik]-[software],"")', "0.00000")
    or_else = '=IF([row]=0,"",IF(TRIM(INDEX(model_{0},[row]))="",{1},INDEX(model_{0},[row])))'.format
    work.line("n", "n (if not given, that of the data)", or_else("n", "data_n"), WHOLE, name="fit_n")
    work.line("k", "k (if not given, that of the family)", or_else("k", "[needed]"), name="fit_k")
    work.line("unit", "Unit (if not given, that on Setup)", or_else("unit", "TRIM(data_unit)"), name="fit_unit")
    page.heading("What is wrong")
    who = '""""&[label]&""" '
    parameters = (
        f'=IF([used]=0,"",IF([family]=0,{who}needs a family from the list.",'
        f'IF([valid]=0,{who}needs just these parameters, each a number in its range: "&[names]&".",'
        f'IF(N([k])>[needed],{who}has a k above its number of parameters.",""))))'
    )
    work.line("bad_parameters", "Parameters", parameters, name="fit_bad_parameters", lines=7)
    count = f'{who}was fitted on n = "&[n]&", but the {items} here number "&data_n&". Refit on these {items}."'
    work.line("bad_n", "n", f'=IF([live]=0,"",IF([n]=data_n,"",{count}))', name="fit_bad_n", lines=6)
    differs = (
        f'{who}gives "&ROUND([loglik],3)&" here but "&ROUND([software],3)&" in the software. '
        f'Refit on these {items}, or check the order of the parameters."'
    )
    agreement = (
        f'=IF([live]=0,"",IF(NOT(ISNUMBER([software])),{who}needs the log-likelihood that the software reported.",'
        f'IF(ISERROR([loglik]),{who}has parameters too extreme to work with.",'
        f'IF(ABS([gap])<=N(tolerance),"",{differs}))))'
    )
    work.line("bad_loglik", "Log-likelihood", agreement, name="fit_bad_loglik", lines=9)
    state = (
        '=IF([row]=0,"",IF([used]=0,"excluded",'
        'IF(AND([live]>0,[bad_parameters]&[bad_n]&[bad_loglik]=""),"agrees","see Checks")))'
    )
    work.line("state", "Outcome", state, name="fit_state")


def model_checks(items: str) -> list[FlagCheck]:
    return [
        capacity_check("model", "models", "--models", f'{texts_in("model_family")}<=COUNTIF(fit_row,">0")'),
        use_check("model_use"),
        messages_check("Each model has a family and its parameters", "fit_bad_parameters"),
        messages_check(f"Each model was fitted on as many {items} as are here", "fit_bad_n"),
        messages_check(f"Each log-likelihood agrees with the software's on these {items}", "fit_bad_loglik"),
    ]


def candidate_columns(**basis: str) -> list[SheetColumn]:
    """The candidate table's columns. `basis` holds a formula for each one that is the same for every model."""
    row = "INDEX(fit_row,1,[#])"
    used = '=IF(INDEX(fit_used,1,[#])=0,"",{})'.format
    return [
        SheetColumn("model", "model", "=INDEX(fit_label,1,[#])", width=24),
        SheetColumn("loglik", "loglik", used(f"IF(inputs_ok=1,INDEX(fit_loglik,1,[#]),{STOPPED})"), LOGLIK, 14),
        SheetColumn("k", "k", used("INDEX(fit_k,1,[#])"), align="right"),
        SheetColumn("n", "n", used("INDEX(fit_n,1,[#])"), WHOLE),
        SheetColumn("use", "use", pick_text("model_use", row)),
        SheetColumn("reason", "reason", pick_text("model_reason", row), width=16),
        SheetColumn("unit", "unit", used("INDEX(fit_unit,1,[#])")),
        *(SheetColumn(key, key, used(formula), width=24 if key == "data" else 15) for key, formula in basis.items()),
    ]


def in_rank_order(name: str) -> str:
    """A formula that gives the named line of the workings for the model at each rank."""
    return f'=IF([model]="","",INDEX({name},1,INDEX(order_row,[#])))'


def data_fields(page: Page, prefix: str, sound: Sequence[str]) -> None:
    """Sum up the data's `state` column, which is blank, one of `sound`, or what is wrong with the row."""
    faulty = "*".join(f'({prefix}_state<>"{state}")' for state in ("", *sound))
    page.field("Rows to mend", f"{{=SUM(IFERROR({faulty},1))}}", "data_faults", format=WHOLE)
    first = f"{{=IF(data_faults=0,0,MATCH(1,IFERROR({faulty},1),0))}}"
    page.field("The first of them", first, "data_fault", format=WHOLE)
    page.field("Data pass (1 if so)", "=IF(data_faults>0,0,IF(data_n>0,1,0))", "data_ok")


def bad_row_check(prefix: str, title: str, sheet: str) -> FlagCheck:
    detail = (
        f'IF(data_faults=0,"{sheet} is empty.","Row "&(data_fault+ROW({prefix}_header))&" of {sheet}: "'
        f'&IFERROR(INDEX({prefix}_state,data_fault),"an error value")&". Rows to mend: "&data_faults&".")'
    )
    return FlagCheck(title, "data_ok=1", detail)


def write_candidates(book: TemplateBook, ranking: Ranking, columns: Sequence[SheetColumn]) -> Page:
    purpose = "The candidate table that xlaic judges, and what it returns."
    page = Page(book, "Candidates", purpose, "working", widths([*columns, SPACER, SERIAL]))
    ranking.write_candidates(page, columns)
    return page
