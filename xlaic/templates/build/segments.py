"""The segments template: rank a log of runs within each set, and weigh one pooled model against a split."""

from functools import partial

from xlaic.reading.fingerprint import fingerprint
from xlaic.templates.build import labels, partition, samples, signoff, split
from xlaic.templates.build.about import write_about
from xlaic.templates.build.basis import columns_having
from xlaic.templates.build.checks import (
    FIRST_OPEN_POINT,
    FlagCheck,
    capacity_check,
    colour_open_points,
    messages_check,
    write_checks,
)
from xlaic.templates.build.entries import NOT_NEGATIVE, SIZE, TOTAL, YES_NO, listed_in, one_of
from xlaic.templates.build.page import LEFT, Page, TemplateBook, area
from xlaic.templates.build.ranking import NO_ADD_IN, WEIGHT_NOTE, stopped_colour
from xlaic.templates.build.requirements import (
    READABLE_CHECK,
    Requirement,
    filled,
    once_readable,
    valid,
    valid_rows,
    write_entries,
)
from xlaic.templates.build.styles import LOGLIK, PRECISE, SCIENTIFIC, SCORE, SHARE, WHOLE, Style, unless_zero
from xlaic.templates.build.tables import (
    SERIAL,
    SPACER,
    SheetColumn,
    SheetTable,
    blank_if,
    filled_row,
    pick_text,
    position,
    shortened,
    texts_in,
    widths,
)

SHOWN = 8  # runs of each set on Rankings
ROLES = one_of("pooled", "segment", "other")
_USUAL_COLUMNS = [
    SheetColumn("set", "set", width=14, accepts=listed_in("set_name")),
    SheetColumn("model", "model", width=24),
    SheetColumn("loglik", "loglik", None, LOGLIK, 13, TOTAL),
    SheetColumn("k", "k", width=6, accepts=NOT_NEGATIVE, align="right"),
    SheetColumn("n", "n", None, WHOLE, 10, SIZE),
    SheetColumn("data", "data", width=26),
    SheetColumn("response", "response"),
    SheetColumn("observation", "observation", width=13),
    SheetColumn("unit", "unit", width=9),
    SheetColumn("likelihood", "likelihood", width=11, accepts=one_of("full", "kernel", strict=False)),
    SheetColumn("method", "method", width=9, accepts=one_of("ML", "REML", "quasi", strict=False)),
    SheetColumn("converged", "converged", width=11, accepts=one_of("yes", "no", strict=False)),
    SheetColumn("use", "use", width=7, accepts=YES_NO),
    SheetColumn("reason", "reason", width=32),
]
# The rest of the basis follows. A fingerprint describes a whole set, so it stands on Sets.
_PLACED = {"fingerprint", *(column.key for column in _USUAL_COLUMNS)}
LOG_COLUMNS = [
    *_USUAL_COLUMNS,
    *(SheetColumn(key, key, width=13) for key in columns_having("basis") if key not in _PLACED),
]
STEPS = (
    "On Sets, name each set of runs. Mark the whole portfolio as pooled and each of its parts as a segment. "
    "Give their fingerprints, which show whether the segments make up the whole.",
    "On Log, clear the sample and paste every run with its set, in any order. Keep failed runs, with use set to no.",
    "Read Rankings for the leaders of each set; Log shows the weight of every run.",
    "Read Pooled or split. It takes each set's leader unless Sets names another run. Then complete Sign-off.",
)
METHOD = (
    (
        "Sets",
        "Runs compare only within a set, where they must share their records, response and unit. A conflict stops "
        "that set's ranking and leaves the others standing.",
    ),
    (
        "Pooled against split",
        "One run from each of several disjoint segments makes a single model of the whole, whose log-likelihood and "
        "k are the sums. So AIC adds over segments, provided that they make up the pooled records, "
        "on one basis. REML fits cannot be weighed in this way, since the split has other fixed effects.",
    ),
    (
        "BIC does not add",
        "Its penalty is k ln n with n for the whole. Adding the segments' own BICs charges each parameter too "
        "little, and favours the split.",
    ),
    ("Weights", WEIGHT_NOTE),
)
_WHY_UNRANKED = "INDEX(split_typed_reason,1)"
_DATA = (
    '=COUNTIF(run_place,">0")&" runs in use, in "&COUNTIF(by_runs,">0")&" sets."&IF(split_ranked=0,""," Pooled: "'
    '&INDEX(split_candidate_data,1)&"; "&INDEX(split_candidate_response,1)&"; n = "&INDEX(split_candidate_n,1)&".")'
)


def build(rows: int, models: int) -> TemplateBook:
    book = TemplateBook("Segments")
    _sets(book, models)
    _log(book, rows)
    _rankings(book, models)
    split.write_results(book, models)
    _by_set(book, models)
    _lookups(split.write_workings(book, models), models)
    results = [*_set_checks(), *split.checks(), partition.CHECK, signoff.selection_check(_WHY_UNRANKED)]
    inputs = [READABLE_CHECK, *once_readable(_input_checks())]
    on_split = partial(split.RANKING.reconcile, title="The same for pooled and split")
    by_set, under_flag = partial(_reconcile, size=models), f"IF(checks_failed>0,first_failure,{FIRST_OPEN_POINT})"
    write_checks(book, inputs, once_readable(results), by_set, on_split, under_flag=under_flag)
    signoff.write_signoff(
        book,
        data=_DATA,
        candidates=partial(_candidates, size=models),
        not_declared=signoff.undeclared("run", [column.key for column in LOG_COLUMNS], fingerprint="set_fingerprint"),
        not_tested="That what Sets and Log declare is true of the runs; goodness of fit; the quality of the data.",
        limitations="Taking the leader of every segment is a search over many combinations, which flatters the split. "
        "A pooled model with interactions may match it with fewer parameters.",
        choices="split_order_model",
        selected_rank=signoff.rank_of_selected(split.RANKING),
        why_unranked=_WHY_UNRANKED,
    )
    write_entries(book, {("Sets and Log", "log_faults"): [*_requirements(), *signoff.REQUIREMENTS]})
    purpose = "Rank a log of GLM runs set by set, and weigh one pooled model against a model for each segment."
    sample = "Poisson GLMs, fitted by maximum likelihood to 6,000 synthetic policies in three regions."
    write_about(book, purpose, STEPS, METHOD, f"{sample} Replace all of it.")
    colour_open_points(book)
    return book


def _lookups(page: Page, size: int) -> None:
    page.heading("The runs named on Sets, looked up on Log")
    typed = 'IF(INDEX(by_runs,[#])=0,"",INDEX(set_run,INDEX(by_row,[#])))'
    labels.write_lookups(page, "run_typed", size, typed, 'runs,"AIC",INDEX(by_name,[#])', "Log")
    page.heading("The label on Sign-off, looked up")
    typed = 'IF(split_ranked=0,"",selected_model)'
    labels.write_lookups(page, "split_typed", 1, typed, 'split_candidates,"AIC",""', "Pooled or split")


def _sets(book: TemplateBook, size: int) -> None:
    columns = [
        SheetColumn("name", "Set", width=26),
        SheetColumn("role", "Role", width=12, accepts=ROLES),
        SheetColumn("run", "Run to carry forward, if not the leader", width=36),
        SheetColumn("fingerprint", "Fingerprint of the set's responses, from AICFINGERPRINT", width=60),
    ]
    purpose = "Every set on Log. One may be pooled, with two or more segments that together make it up."
    page = Page(book, "Sets", purpose, "input", widths(columns))
    policies = samples.portfolio()
    sets = [{"name": "All regions", "role": "pooled", "fingerprint": fingerprint([each["count"] for each in policies])}]
    for region in samples.REGIONS:
        counts = [each["count"] for each in policies if each["region"] == region]
        sets.append({"name": region, "role": "segment", "fingerprint": fingerprint(counts)})
    SheetTable(page, columns, size, "set", sets).as_main_input()


def _log(book: TemplateBook, rows: int) -> None:
    listed = position("TRIM([set])", "by_name", "by_no")
    ranked = '=IF([score]="","",IF(INDEX(by_ranked,[place])=0,"stopped",{}))'.format
    last = LOG_COLUMNS[-1].key
    place = f'=IF(COUNTA([set]:[{last}])=0,0,IF(TRIM([use])="no",-1,IF(TRIM([set])="",-2,IF({listed}=0,-2,{listed}))))'
    score = '=IF([place]>0,IF(COUNT([loglik]:[k])=2,2*[k]-2*[loglik],""),"")'
    workings = [
        SheetColumn("delta", "Behind its leader", ranked("[score]-INDEX(by_least,[place])"), SCORE, 10),
        SheetColumn("weight", "Share of its set", ranked("EXP(-[delta]/2)/INDEX(by_support,[place])"), SHARE, 10),
        SheetColumn("score", "2k − 2 loglik", score, SCORE),
        SheetColumn("place", "Row on Sets", place, '[=-1]"excluded";[=-2]"not on Sets";#'),
    ]
    columns = [*LOG_COLUMNS, SPACER, *workings]
    purpose = "One run a row, in any order. Use the full log-likelihood, and count any dispersion in k."
    page = Page(book, "Log", purpose, "input", widths(columns))
    basis = {"response": "claim count", "observation": "policy", "unit": "claims", "likelihood": "full"}
    runs = [
        {**run, **basis, "data": f"Synthetic motor, {run['set']}", "method": "ML", "converged": "yes"}
        for run in samples.stored("segments")
    ]
    table = SheetTable(page, columns, rows, "run", runs)
    table.as_main_input()
    table.bars("weight")
    page.define("runs", table.cells("set", last, header=True))


def _by_set(book: TemplateBook, size: int) -> None:
    used = partial(blank_if, "[runs]=0")

    def among(function: str, term: str) -> str:
        return f'{{=IF([ranked]=0,"",{function}(IF(run_place=[no],{term})))}}'

    gives_numbers = 'IF(ISERROR([status]),0,IF([status]="refused",0,inputs_ok))'
    why = f'IF(inputs_ok=0,input_problem,IF(ISERROR([verdict]),{NO_ADD_IN},"Set """&[name]&""": "&[verdict]))'
    columns = [
        SERIAL,
        SheetColumn("row", "Row on Sets", filled_row("set"), WHOLE, 8),
        SheetColumn("name", "Name", pick_text("set_name"), width=18),
        SheetColumn("role", "Role", pick_text("set_role"), width=10),
        SheetColumn("runs", "Runs in use", "=COUNTIF(run_place,[no])", WHOLE, 8),
        SheetColumn("status", "Status", used('AICCHECK(runs,"AIC",[name],"status")')),
        SheetColumn("ranked", "Ranked (1 if so)", f"=IF([runs]=0,0,{gives_numbers})", WHOLE, 9),
        SheetColumn("least", "Plain least score", among("MIN", "run_score"), SCORE),
        SheetColumn("support", "Plain sum of exp(−Δ/2)", among("SUM", "EXP(([least]-run_score)/2),0"), PRECISE),
        SheetColumn("verdict", "xlaic's verdict", used('AICCHECK(runs,"AIC",[name])'), width=58),
        SheetColumn("refusal", "Why it is not ranked", used(f'IF([ranked]=1,"",{why})'), width=58),
    ]
    purpose = "xlaic's verdict on each set, and the sums for the plain weights."
    page = Page(book, "By set", purpose, "working", widths(columns))
    SheetTable(page, columns, size, "by", lines=4)


def _rankings(book: TemplateBook, size: int) -> None:
    purpose = f"The best {SHOWN} runs of each set. Scores and weights compare only within a set."
    half = (6, 27, 11, 10, 12)
    page = Page(book, "Rankings", purpose, "result", (*half, 2, *half), one_page=size <= 12)
    for first in range(1, size + 1, 2):
        top = page.row
        for number in range(first, min(first + 1, size) + 1):
            page.row = top
            _ranking(page, number, LEFT + (number - first) * (len(half) + 1), len(half))


def _ranking(page: Page, number: int, left: int, span: int) -> None:
    name, runs, ranked = (f"INDEX(by_{key},{number})" for key in ("name", "runs", "ranked"))

    def read(column: int, after: str = "") -> str:
        return f'=IF([#]>{runs}*{ranked},"",INDEX(AICTABLE(runs,"AIC",{name}),[#]+1,{column}){after})'

    page.put(page.row, left, f'={name}&IF({runs}*(1-{ranked})>0,": stopped","")', Style("subheading"), span)
    page.advance(height=21)
    columns = [
        SheetColumn("rank", "Rank", read(1), WHOLE, align="center"),
        SheetColumn("model", "Run", read(2, '&""')),
        SheetColumn("score", "AIC", read(3), SCORE),
        SheetColumn("delta", "Δ AIC", f'=IF([score]="","",[score]-INDEX(top_{number}_score,1))', SCORE),
        SheetColumn("weight", "Weight", read(6), SHARE),
    ]
    table = SheetTable(page, columns, SHOWN, f"top_{number}", left=left, look="result")
    table.rule_filled_rows("model")
    table.bars("weight")
    headers, title = area(table.top - 1, left, None, left + span - 1), area(table.top - 2, left)
    page.colour(headers, f'{title}=""', ("FFFFFF", "FFFFFF"))  # hides the headers of a spare set
    rest = f"ROUND(100-100*SUM(top_{number}_weight),1)"
    more = f'{runs}-{SHOWN}&" more on Log, with "&{rest}&"% of the weight between them."'
    why = f"INDEX(by_refusal,{number})"
    note = f'=IF({runs}=0,"",IF({ranked}=0,"STOPPED. "&{shortened(why, 200)},IF({runs}>{SHOWN},{more},"")))'
    stopped_colour(page, page.row, left)
    page.put(page.row, left, note, Style("note", wrap=True), span)
    page.advance(height=37)


def _reconcile(page: Page, size: int) -> None:
    page.heading("xlaic's weights against plain formulas, set by set")
    ranked = partial(blank_if, "INDEX(by_ranked,[#])=0")
    plain = "EXP((INDEX(by_least,[#])-top_[#]_score)/2)/INDEX(by_support,[#])"
    gap = ranked(f'MAX(IF(top_[#]_model="",0,ABS(top_[#]_weight-{plain})))')
    columns = [
        SheetColumn("name", "Set", "=INDEX(by_name,[#])"),
        SheetColumn("least", "Plain least score", ranked("INDEX(by_least,[#])"), SCORE),
        SheetColumn("leader", "Run that leads", ranked("INDEX(top_[#]_model,1)")),
        SheetColumn("weight", "Its plain weight", ranked("1/INDEX(by_support,[#])"), PRECISE),
        SheetColumn("xlaic", "Its weight by xlaic", ranked("INDEX(top_[#]_weight,1)"), PRECISE),
        SheetColumn("gap", "Largest difference in the set", "{" + gap + "}", SCIENTIFIC),
    ]
    SheetTable(page, columns, size, "lead", look="result").rule_filled_rows("name")


def _candidates(page: Page, size: int) -> None:
    outcome = (
        '=IF(INDEX(by_runs,[#])=0,"",IF(INDEX(by_ranked,[#])=0,"Not ranked",'
        'INDEX(lead_leader,[#])&" ("&INDEX(by_status,[#])&")"))'
    )
    columns = [
        SheetColumn("name", "Set", "=INDEX(by_name,[#])", span=2),
        SheetColumn("runs", "Runs", "=INDEX(by_runs,[#])", unless_zero(WHOLE)),
        SheetColumn("score", "Least AIC", "=INDEX(lead_least,[#])", SCORE),
        SheetColumn("weight", "Its weight", "=INDEX(lead_xlaic,[#])", SHARE),
        SheetColumn("outcome", "Leader, and the set's status", outcome),
    ]
    signoff.one_set(split.RANKING, "Pooled or split")(page)
    listed = "&".join(
        f'IF(INDEX(excluded_row,{n})=0,""," "&INDEX(excluded_text,{n}))' for n in range(1, split.EXCLUSIONS_SHOWN + 1)
    )
    count = "COUNTIF(run_place,-1)"
    more = f'IF({count}>{split.EXCLUSIONS_SHOWN}," And "&({count}-{split.EXCLUSIONS_SHOWN})&" more: see Log.","")'
    excluded = f'=IF({count}=0,"None.",TRIM({listed}&{more}))'
    page.field("Runs excluded", excluded, "exclusions", spans=signoff.WIDE, lines=4)
    SheetTable(page, columns, size, look="result").rule_filled_rows("name")


def _requirements() -> list[Requirement]:
    in_use = '(TRIM(run_use)<>"no")'
    return [
        *valid("set_name", "Set"),
        *valid("set_role", "Role", ROLES),
        *valid("set_run", "Run to carry forward"),
        *valid("set_fingerprint", "Fingerprint"),
        *valid_rows("run", LOG_COLUMNS),
        filled("set_name", "Set", 'TRIM(set_role)<>""', "Name every set that has a role."),
        filled("run_model", "model", 'TRIM(run_set)<>""', "Give every run a label."),
        Requirement("run_k", "k", "run_k>run_n", "k must not be above n.", f"{in_use}*ISNUMBER(run_n)*ISNUMBER(run_k)"),
    ]


def _input_checks() -> list[FlagCheck]:
    stray = '"Row "&(MATCH(-2,run_place,0)+ROW(run_header))&" of Log has no set, or one that is not on Sets."'
    repeated = '"Row "&(MATCH(MAX(chosen_repeated),chosen_repeated,0)+ROW(set_header))&" of Sets has a repeated name."'
    return [
        messages_check("Every entry on Sets and Log can be used", "log_faults"),
        capacity_check("run", "runs", "--rows", "COUNTA(run_place)=ROWS(run_set)"),
        capacity_check("set", "sets", "--models", f'{texts_in("set_name")}<=COUNTIF(by_row,">0")'),
        FlagCheck("Each set is listed once", "SUM(chosen_repeated)=0", repeated),
        FlagCheck("Every run in use is in a listed set", "COUNTIF(run_place,-2)=0", stray),
        FlagCheck("There are runs to rank", "SUM(by_runs)>0", '"Log has no run in use."', lines=1),
    ]


def _set_checks() -> list[FlagCheck]:
    title = "xlaic finds nothing that stops it from ranking any set"
    return [
        messages_check(title, "by_refusal", "inputs_ok=1", lines=5),
        FlagCheck(
            "The basis of every set is declared in full",
            'COUNTIF(by_status,"unverified")=0',
            'INDEX(by_name,MATCH("unverified",by_status,0))&": "&INDEX(by_verdict,MATCH("unverified",by_status,0))',
            "inputs_ok=1",
            "OPEN",
            lines=4,
        ),
        FlagCheck(
            "xlaic's weights in each set agree with plain formulas",
            "AND(MAX(lead_gap)<=weight_tolerance,COUNT(run_score)>=SUMPRODUCT(by_runs,by_ranked))",
            '"The weights differ from those worked out below. A formula may have been overwritten."',
            "SUM(by_ranked)>0",
        ),
    ]
