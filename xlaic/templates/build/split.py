"""Segments: one pooled model against a model for each segment."""

from xlaic.templates.build import charts
from xlaic.templates.build.checks import Check
from xlaic.templates.build.page import Book, Page
from xlaic.templates.build.ranking import RESULT_WIDTHS, STOPPED, WEIGHT_NOTE, Ranking
from xlaic.templates.build.styles import LOGLIK, SCORE, WHOLE
from xlaic.templates.build.tables import SERIAL, SPACER, Column, Table, first_text, pick_text, widths

RANKING = Ranking(2, "split_", ready='split_problem=""', problem="split_problem", wanted="split_sets>0")
SHARED_BASIS = ("response", "observation", "unit", "likelihood")
EXCLUSIONS_SHOWN = 5
_LOG_ROW = "(ROW(run_place)-ROW(run_header))"


def write_workings(book: Book, size: int) -> None:
    def total(key: str) -> str:
        return f'SUMIF(by_role,IF([#]=1,"pooled","segment"),chosen_{key})'

    ready = '=IF(split_sets=0,"",IF(split_problem="",{},{}))'.format
    columns = [
        Column("model", "model", '=IF([#]=1,"Pooled","Split")', width=24),
        Column("loglik", "loglik", ready(total("loglik"), STOPPED), LOGLIK, 14),
        Column("k", "k", f"={total('k')}", align="right"),
        Column("n", "n", f"={total('n')}", WHOLE),
        *(
            Column(
                key, key, f'=IF(pooled_row=0,"",TRIM(INDEX(run_{key},pooled_row)))', width=24 if key == "data" else 14
            )
            for key in ("data", *SHARED_BASIS)
        ),
        Column("use", "use", '="yes"'),
        Column("reason", "reason", '=""'),
    ]
    purpose = "The run carried forward from each set, and the two candidates that they make."
    page = Page(book, "Candidates", purpose, "working", widths([*columns, SPACER, SERIAL]))
    _chosen(page, size)
    RANKING.write_candidates(page, columns)
    page.heading("Excluded runs, for Sign-off")
    text = '=IF([row]=0,"",INDEX(run_set,[row])&", "&INDEX(run_model,[row])&": "&INDEX(run_reason,[row])&".")'
    excluded = [
        Column(
            "row", "Run", f"{{=IF([#]>COUNTIF(run_place,-1),0,SMALL(IF(run_place=-1,{_LOG_ROW}),[#]))}}", align="left"
        ),
        Column("text", "Set, run and reason", text, span=7),
    ]
    Table(page, excluded, EXCLUSIONS_SHOWN, "excluded")


def _chosen(page: Page, size: int) -> None:
    page.heading("The run carried forward from each set")
    role, named = "INDEX(by_role,[#])", pick_text("set_run", "INDEX(by_row,[#])")[1:]
    fact = '=IF([row]=0,"",INDEX(run_{},[row]))'.format
    differs = "&".join(
        f'IF(TRIM(INDEX(run_{key},[row]))=TRIM(INDEX(run_{key},pooled_row)),""," {key}")' for key in SHARED_BASIS
    )
    problem = (
        '=IF([part]=0,"",IF(INDEX(by_ranked,[#])=0,'
        'IF(INDEX(by_runs,[#])=0,"Set """&[name]&""" has no runs.",INDEX(by_refusal,[#])),'
        'IF([row]=0,"Set """&[name]&""" has no run in use called """&[label]&""".",IF(COUNT([loglik],[k],[n])<3,'
        '"The run from """&[name]&""" needs loglik, k and n as numbers.",'
        'IF([differs]="","","Set """&[name]&""" differs from the pooled set in:"&[differs]&".")))))'
    )
    row = f"SUMPRODUCT((run_place=[#])*(TRIM(run_model)=[label])*{_LOG_ROW})"
    columns = [
        Column("name", "Name of set", "=INDEX(by_name,[#])"),
        Column("part", "Takes part (1 if so)", f'=IF(OR({role}="pooled",{role}="segment"),1,0)', WHOLE),
        Column("repeated", "Listed twice", '=IF([name]="",0,SUMPRODUCT(--(by_name=[name]))-1)', WHOLE),
        Column("row", "Run on Log", f"=IF([part]*INDEX(by_ranked,[#])=0,0,{row})", WHOLE),
        Column("label", "Its label", f'=IF({named}="",INDEX(top_[#]_model,1),{named})'),
        Column("loglik", "Its loglik", fact("loglik"), LOGLIK),
        Column("k", "Its k", fact("k"), align="right"),
        Column("n", "Its n", fact("n"), WHOLE),
        Column("differs", "Differs in", f'=IF([row]*pooled_row=0,"",{differs})'),
        Column("problem", "What is wrong", problem, span=2),
    ]
    Table(page, columns, size, "chosen")
    wide = (1, page.prose_span - 1)
    pooled, segments = 'COUNTIF(by_role,"pooled")', 'COUNTIF(by_role,"segment")'
    page.field("Sets that take part", "=SUM(chosen_part)", "split_sets", spans=wide)
    page.field(
        "The pooled run on Log", f'=IF({pooled}=1,SUMIF(by_role,"pooled",chosen_row),0)', "pooled_row", spans=wide
    )
    whole, parts = (f'SUMIF(by_role,"{role}",chosen_n)' for role in ("pooled", "segment"))
    sizes = (
        f'IF({parts}={whole},"","The segments\' n add up to "&{parts}&", but the pooled n is "&{whole}'
        '&". Every record must be in just one segment.")'
    )
    problem = (
        f"=IF(inputs_ok=0,input_problem,IF(OR({pooled}<>1,{segments}<2),"
        '"On Sets, mark one set as pooled and two or more as segments.",'
        f'IF(COUNTIF(chosen_problem,"?*")>0,{first_text("chosen_problem")},{sizes})))'
    )
    page.field("What is wrong", problem, "split_problem", spans=wide, lines=4)


def write_results(book: Book, size: int) -> None:
    purpose = "One model for the whole portfolio against one for each segment."
    page = Page(book, "Pooled or split", purpose, "result", RESULT_WIDTHS, one_page=True)
    page.heading("Ranking")
    RANKING.headline(page)
    table = RANKING.show(page)
    page.gap()
    charts.place(page, 10, (RANKING.chart(table), len(RESULT_WIDTHS)))
    page.text(WEIGHT_NOTE, "note")
    page.heading("What the two are made of")

    def added(key: str) -> str:
        return f'ROUND(SUMIF(part_role,"segment",part_{key}),2)'

    page.text(
        f'=IF(split_ranked=0,"","The segments\' AICs add up to "&{added("aic")}&", which is the AIC of the split. '
        f'Their own BICs add up to "&{added("bic")}&", which is not its BIC: each parameter must be charged ln "'
        '&INDEX(split_candidate_n,2)&".")',
        lines=2,
    )
    shown = '=IF(N(INDEX(chosen_row,[#]))=0,"",{})'.format
    scored = '=IF(COUNT([loglik],[k],[n])<3,"",{})'.format
    columns = [
        Column("name", "Set", shown("INDEX(chosen_name,[#])"), span=2),
        Column("role", "Role", shown("INDEX(by_role,[#])")),
        Column("run", "Run", shown("INDEX(chosen_label,[#])"), span=3),
        Column("k", "k", "=INDEX(chosen_k,[#])", align="right"),
        Column("n", "n", "=INDEX(chosen_n,[#])", WHOLE),
        Column("loglik", "Log-lik.", "=INDEX(chosen_loglik,[#])", SCORE),
        Column("aic", "AIC", scored("AICSCORE([loglik],[k])"), SCORE),
        Column("bic", "Its own BIC", scored('AICSCORE([loglik],[k],"BIC",[n])'), SCORE),
    ]
    Table(page, columns, size, "part", look="result").rule_filled_rows("name")


def checks() -> list[Check]:
    title = "The segments' n add up to the pooled n, on the same basis"
    parts = Check(title, 'split_problem=""', "split_problem", "split_sets*inputs_ok>0", lines=5)
    return [parts, *RANKING.checks("pooled and split")]
