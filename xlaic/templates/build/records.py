"""Compare: mend different samples by ranking on the records that every model has."""

from functools import partial

from xlaic.reading.addresses import SHEET_COLUMNS
from xlaic.templates.build import charts, labels, styles
from xlaic.templates.build.basis import columns_having
from xlaic.templates.build.checks import FlagCheck, capacity_check
from xlaic.templates.build.entries import NOT_NEGATIVE, NUMBER, YES_NO
from xlaic.templates.build.page import LEFT, Page, TemplateBook, area
from xlaic.templates.build.ranking import STOPPED, Ranking
from xlaic.templates.build.requirements import Requirement, filled, given, valid
from xlaic.templates.build.styles import LOGLIK, SCORE, WHOLE, Style
from xlaic.templates.build.tables import SERIAL, SPACER, Across, SheetColumn, SheetTable, blank_if, first_text, widths

MOST_LISTED = 1000
# Setup declares these once for all the lists. Each list has its own n and unit.
BASIS = [name for name in columns_having("required") if name not in ("n", "unit")]
_FACTS = (
    ("label", "Model", None),
    ("k", "k", NOT_NEGATIVE),
    ("unit", "Unit", None),
    ("refitted", "Fitted on just the common records?", YES_NO),
)
PROVISIONAL = (
    '"PROVISIONAL: not every model was refitted on the common records, so its log-likelihood there may be too low. "'
)


def common_ranking(size: int) -> Ranking:
    to_declare = '"To turn the flag green, give each list\'s unit on Records, and the basis that they share on Setup."'
    return Ranking(
        size, "common_", ready="lists_ok=1", problem="lists_problem", wanted="lists_count>0", to_declare=to_declare
    )


def write_lists(book: TemplateBook, rows: int, size: int) -> None:
    """The Records sheet, with a pair of columns for each model."""
    purpose = "Only for models fitted on different records: each one's log-likelihood for every record, in any order."
    page = Page(book, "Records", purpose, "input", (24, *[13] * 2 * size))
    page.text(f'=IFERROR({first_text("list_typed_reason")}&" The list is ranked under its own label.","")', "hint")
    numbers, top = range(1, size + 1), page.row
    for key, label, accepts in _FACTS:
        page.put(page.row, LEFT, label, Style("label", wrap=True))
        for number in numbers:
            column = LEFT + 2 * number - 1
            page.put(page.row, column, None, Style("input"), 2)
            page.accept(area(page.row, column), accepts)
            page.define(f"record_{key}_{number}", area(page.row, column))
        page.advance(page.lines(label, LEFT, 1))
    columns = []
    for number in numbers:
        columns.append(SheetColumn(f"id_{number}", "ID"))
        columns.append(SheetColumn(f"loglik_{number}", "Log-likelihood", format="0.0000", accepts=NUMBER))
    SheetTable(page, columns, rows, "record", left=LEFT + 1).as_main_input()
    # LibreOffice 7.4 miscounts a range that lies wholly right of the used columns, so the two are compared.
    page.define("record_lists", area(top, LEFT + 1, page.row, page.right))
    page.define("record_lists_and_beside", area(top, LEFT + 1, page.row, SHEET_COLUMNS))


def write_matching(book: TemplateBook, rows: int, size: int) -> None:
    purpose = (
        "Each list's IDs, matched. A model's Common column holds its log-likelihood if every model has the record."
    )
    numbers = range(1, size + 1)
    columns = [SERIAL]
    for n in numbers:
        # MATCH would read these three signs in an ID as wildcards.
        key = f'SUBSTITUTE(SUBSTITUTE(SUBSTITUTE(TRIM(INDEX(record_id_{n},[no])),"~","<t>"),"*","<s>"),"?","<q>")'
        value = f"INDEX(record_loglik_{n},[no])"
        state = (
            f'=IF([no]>list_rows_{n},"",IF([key_{n}]="",IF({value}="","","has no ID"),'
            f'IF(NOT(ISNUMBER({value})),"has no number",IF(MATCH([key_{n}],match_key_{n},0)<>[no],"is repeated",'
            f'IF(ISNUMBER(MATCH([key_{n}],match_common,0)),{value},"left out")))))'
        )
        columns += [
            SheetColumn(f"key_{n}", f"ID {n}", f'=IF([no]>list_rows_{n},"",{key})', width=11),
            SheetColumn(f"state_{n}", f"Common {n}", state, "0.0000", 13),
        ]
    keys = ",".join(f"[key_{n}]" for n in numbers)
    found = ",".join(f"IF(list_rows_{n}=0,1,IF(ISNUMBER(MATCH([first],match_key_{n},0)),1,0))" for n in numbers)
    columns += [
        SheetColumn("first", "First list's ID", f"=CHOOSE(lists_first,{keys})"),
        SheetColumn("common", "In every list", f'=IF([first]="","",IF(MIN({found})=1,[first],""))'),
    ]
    SheetTable(Page(book, "Matching", purpose, "working", widths(columns)), columns, rows, "match").keep_header()


def write_totals(book: TemplateBook, ranking: Ranking) -> None:
    """Each list's totals and faults, and the candidate table that they make."""
    listed = partial(blank_if, "INDEX(list_used,1,[#])=0")

    def given(name: str) -> str:
        return listed(f"INDEX({name},1,[#])")

    columns = [
        SheetColumn("model", "model", given("list_label"), width=34),
        SheetColumn("loglik", "loglik", listed(f"IF(lists_ok=1,INDEX(list_common,1,[#]),{STOPPED})"), LOGLIK, 15),
        SheetColumn("k", "k", given("list_k"), width=15, align="right"),
        SheetColumn("n", "n", given("list_n"), WHOLE, 15),
        SheetColumn("unit", "unit", given("list_unit"), width=15),
        *(SheetColumn(key, key, listed(f"TRIM(records_{key})"), width=15) for key in BASIS),
        SheetColumn("use", "use", listed('"yes"')),
        SheetColumn("reason", "reason", '=""'),
    ]
    spare = [15] * max(0, ranking.size - len(columns))
    purpose = "Each list's totals, the candidate table of the common records, and what xlaic returns for it."
    page = Page(book, "Totals", purpose, "working", [*widths([*columns, SPACER, SERIAL]), *spare])
    page.heading("Lists")
    work = Across(page, ranking.size)
    work.line("no", "List", "[#]", look="header")
    work.line("label", "Model", "=TRIM(record_label_[#])", name="list_label")
    work.line("k", "k", '=IF(ISBLANK(record_k_[#]),"",record_k_[#])', name="list_k")
    work.line("unit", "Unit", "=TRIM(record_unit_[#])", name="list_unit")
    used = '=IF(OR([label]<>"",COUNTA(record_id_[#],record_loglik_[#])>0),1,0)'
    work.line("used", "In use (1 if so)", used, name="list_used")
    work.line("rows", "Rows to read", "=[used]*MIN(ROWS(record_id_[#]),ROWS(record_loglik_[#]))", WHOLE)
    for number in range(1, ranking.size + 1):
        page.define(f"list_rows_{number}", area(work.rows["rows"], LEFT + number))
    work.line("pasted", "Records pasted", "=COUNT(record_loglik_[#])", WHOLE, name="list_pasted")
    work.line("total", "Their log-likelihood", "=SUM(record_loglik_[#])", LOGLIK, name="list_total")
    work.line("n", "Common records", "=COUNT(match_state_[#])", WHOLE, name="list_n")
    work.line("common", "Their log-likelihood", "=SUM(match_state_[#])", LOGLIK, name="list_common")
    work.line("out", "Records left out", '=COUNTIF(match_state_[#],"left out")', WHOLE, name="list_out")
    refit = '=IF(TRIM(record_refitted_[#])="yes",0,[used])'
    work.line("refit", "Still to be refitted (1 if so)", refit, name="list_to_refit")
    faults = ",".join(
        f'IFERROR(MATCH("{state}",match_state_[#],0),0)' for state in ("has no ID", "has no number", "is repeated")
    )
    work.line("fault", "A faulty entry (0 if none)", f"=MAX({faults})", WHOLE)
    entry = (
        '"Row "&([fault]+ROW(record_header))&" of Records, under """&[label]&""", "&INDEX(match_state_[#],[fault])&"."'
    )
    first_out = 'MATCH("left out",match_state_[#],0)+ROW(record_header)'
    not_refitted = (
        f'"Row "&({first_out})&" of Records, under """&[label]&""", is not in every list, but that model is said to be '
        'fitted on just the common records. Mend the ID, paste the refitted list, or answer no."'
    )
    problem = (
        f'=IF([used]=0,"",IF([fault]>0,{entry},IF([n]+[out]<>[pasted],"Rows were inserted on Records, and would be '
        f'left out.",IF([n]=0,"No ID on Records is in every list.",IF([out]*(1-[refit])>0,{not_refitted},"")))))'
    )
    work.line("problem", "What is wrong", problem, name="list_problem", lines=6)
    wide = (1, page.prose_span - 1)
    page.field("Lists in use", "=SUM(list_used)", "lists_count", spans=wide)
    page.field("The first of them", "=IF(lists_count=0,1,MATCH(1,list_used,0))", "lists_first", spans=wide)
    inside = "COUNTA(record_lists_and_beside)=COUNTA(record_lists)"
    overflow = capacity_check("record", "records", "--rows, or --models for more lists", inside)
    of_lists = f'IF({overflow.test},IFERROR({first_text("list_problem")},""),{overflow.detail})'
    problem = (
        f"=IF(inputs_readable=0,{first_text('unreadable_faults')},IFERROR({first_text('records_faults')},{of_lists}))"
    )
    page.field("First fault", problem, "lists_problem", spans=wide, lines=2)
    page.field("The lists pass (1 if so)", '=IF(lists_problem="",1,0)', "lists_ok", spans=wide)
    ranking.write_candidates(page, columns)
    page.heading("The lists' labels, looked up on Fits")
    typed = 'IF(COUNTA(fit_model)=0,"",INDEX(list_label,1,[#]))'
    labels.write_lookups(page, "list_typed", ranking.size, typed, 'candidates,criterion,""', "Fits")
    page.heading("The label on Sign-off, looked up on Records")
    typed = 'IF(common_ranked=0,"",selected_model)'
    labels.write_lookups(page, "common_typed", 1, typed, 'common_candidates,"AIC",""', "Records")


def write_results(book: TemplateBook, ranking: Ranking, rows: int) -> None:
    purpose = "The models on Records, ranked on the records that they all have."
    page = Page(book, "Common records", purpose, "result", (7, 28, *[12.5] * 8), one_page=True)
    page.heading('="Ranking on the "&IF(common_ranked=1,MAX(list_n)&" ","")&"common records"')
    first = area(page.row, LEFT)
    page.colour(first, f'LEFT({first},11)="PROVISIONAL"', styles.OPEN)
    ranking.headline(page, f'IF(SUM(list_to_refit)>0,{PROVISIONAL},"")')
    ranking.show(page)
    page.heading("What the different samples made it seem")
    shown = partial(blank_if, '[model]=""')

    def listed(name: str) -> str:
        return f"INDEX({name},1,INDEX(common_order_row,[#]))"

    columns = [
        SheetColumn("model", "Model", "=INDEX(common_order_model,[#])", span=2),
        SheetColumn("pasted", "Records pasted", shown(listed("list_pasted")), WHOLE),
        SheetColumn("out", "Left out", shown(listed("list_out")), WHOLE),
        SheetColumn("refit", "Refitted", shown(f'IF({listed("list_to_refit")}=1,"no","yes")'), align="right"),
        SheetColumn("score", "Seeming AIC", shown(f"2*{listed('list_k')}-2*{listed('list_total')}"), SCORE),
        SheetColumn("seeming", "Behind, as pasted", shown("[score]-MIN(seeming_score)"), SCORE, span=2),
        SheetColumn("delta", "Behind, on common records", "=INDEX(common_order_delta,[#])", SCORE, span=2),
    ]
    table = SheetTable(page, columns, ranking.size, "seeming", look="result")
    table.rule_filled_rows("model")
    seeming = "INDEX(seeming_model,MATCH(MIN(seeming_score),seeming_score,0))"
    sentence = (
        f'=IF(common_ranked_count<2,"",IF(SUM(list_out)=0,"Every model has the same records.",'
        f'"As pasted, """&{seeming}&""" seems "&ROUND(SMALL(seeming_seeming,2),1)&" better than the next, but sums '
        'over different records cannot be compared. On the common records, """&INDEX(seeming_model,1)&""" is "'
        '&ROUND(INDEX(seeming_delta,2),1)&" better than the next. The Left out sheet lists the other records."))'
    )
    page.define("common_reversal", area(page.row, LEFT))
    page.text(sentence, "lead", height=46)
    page.gap()
    lines = [table.series(key) for key in ("seeming", "delta")]
    charts.place(page, 14, (charts.bars("AIC behind the leader", table.reference("model"), lines, WHOLE), 10))
    _left_out(book, ranking.size, rows)


def _left_out(book: TemplateBook, size: int, rows: int) -> None:
    columns = [SERIAL._replace(look="hint", align="left")]
    for n in range(1, size + 1):
        places = f'SMALL(IF(match_state_{n}="left out",match_no),left_out_no)'
        entries = "{" + blank_if(f"left_out_no>INDEX(list_out,1,{n})", places) + "}"
        ids = blank_if(f'[entry_{n}]=""', f"INDEX(record_id_{n},[entry_{n}])")
        columns.append(SheetColumn(f"entry_{n}", "Entry", entries, WHOLE, 9, at_once=True))
        columns.append(SheetColumn(f"id_{n}", f"=INDEX(list_label,1,{n})", ids, width=21))
    listed = min(rows, MOST_LISTED)
    purpose = "Under each model, the records that it has and some other model lacks, with their places in its list."
    page = Page(book, "Left out", purpose, "result", widths(columns))
    page.text(
        f'=IF(MAX(list_out)>{listed},"Only the first {listed:,} are listed. Matching marks them all.","")', "note"
    )
    SheetTable(page, columns, listed, "left_out", look="result", header_lines=2).keep_header()


def requirements(size: int) -> list[Requirement]:
    listed = [each for key in BASIS for each in valid(f"records_{key}", key.capitalize())]
    for n in range(1, size + 1):
        in_use = f"INDEX(list_used,1,{n})"
        for key, label, accepts in (*_FACTS, ("id", "ID", None), ("loglik", "Log-likelihood", NUMBER)):
            listed += valid(f"record_{key}_{n}", label, accepts)
        listed += [filled(f"record_label_{n}", "Model", in_use), given(f"record_k_{n}", "k", in_use)]
        too_many = f"record_k_{n}>COUNT(record_loglik_{n})"
        has_records = f"ISNUMBER(record_k_{n})*COUNT(record_loglik_{n})"
        listed.append(
            Requirement(f"record_k_{n}", "k", too_many, "k must not be above the records pasted.", has_records)
        )
    return listed


def checks(ranking: Ranking) -> list[FlagCheck]:
    refitted = "Every model was refitted on the common records"
    return [
        FlagCheck("The lists on Records fit the room, and match", "lists_ok=1", "lists_problem", lines=3),
        *ranking.checks("the common records' models"),
        FlagCheck(refitted, "SUM(list_to_refit)=0", PROVISIONAL, "common_ranked=1", "OPEN"),
    ]
