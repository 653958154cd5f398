"""The frequency template: from counts and exposure to a ranking, and actual against expected."""

from xlaic.templates.build import charts, parameters, samples, signoff
from xlaic.templates.build.about import write_about
from xlaic.templates.build.checks import FlagCheck, capacity_check, write_checks
from xlaic.templates.build.entries import COUNT, POSITIVE
from xlaic.templates.build.page import Page, TemplateBook, area
from xlaic.templates.build.parameters import Family
from xlaic.templates.build.ranking import CHARTED, RESULT_WIDTHS, WEIGHT_NOTE, Ranking
from xlaic.templates.build.styles import LOGLIK, WHOLE, unless_zero
from xlaic.templates.build.tables import SPACER, Across, SheetColumn, SheetTable, widths

BANDS = 8
EXPECTED = "#,##0.0"
FAMILIES = (
    Family("Poisson", ("rate",), "Mean μ = rate × exposure", "R: dpois(y, μ).  SciPy: poisson(μ)"),
    Family(
        "Negative binomial",
        ("rate", "size"),
        "Mean μ, variance μ + μ² / size",
        "R: size is glm.nb's theta.  statsmodels: size = 1 / alpha.  From a log link, rate = exp(intercept)",
    ),
    Family(
        "Zero-inflated Poisson",
        ("rate", "zero share"),
        "0 with chance zero share, else Poisson(μ)",
        "Rate is that of the Poisson part.  From a logit, zero share = 1 / (1 + exp(−intercept))",
    ),
)
_MEAN = "[p1]*count_exposure"
_SOME_MEAN = "[p1]*IF(count_times>0,count_exposure,1)"  # spreadsheets disagree on a distribution of mean 0
_POISSON = f"count_claims*LN({_MEAN})-{_MEAN}-GAMMALN(count_claims+1)"
LOG_MASS = (
    _POISSON,
    "GAMMALN(count_claims+[p2])-GAMMALN([p2])-GAMMALN(count_claims+1)"
    f"-[p2]*LN(1+{_MEAN}/[p2])-count_claims*LN(1+[p2]/({_MEAN}))",
    f"IF(count_claims=0,LN([p2]+(1-[p2])*EXP(-{_MEAN})),LN(1-[p2])+{_POISSON})",
)
# The chance of {x} claims or fewer.
CUMULATIVE = (
    f"POISSON.DIST({{x}},{_SOME_MEAN},TRUE)",
    f"BETA.DIST([p2]/([p2]+{_SOME_MEAN}),[p2],{{x}}+1,TRUE)",
    f"[p2]+(1-[p2])*POISSON.DIST({{x}},{_SOME_MEAN},TRUE)",
)
BASIS = {
    "data": "TRIM(data_name)",
    "response": '"claim count"',
    "observation": "TRIM(data_observation)",
    "likelihood": '"full"',
    "transform": '"none"',
    "truncation": '"none"',
    "censoring": '"none"',
    "measure": '"mass"',
}
STEPS = (
    "On Setup, name the data and say what one record is.",
    "On Counts, clear the sample and paste each record's exposure and number of claims.",
    "Fit the families by maximum likelihood in your own software, with ln exposure as the offset. On Models, paste "
    "the parameters and the full log-likelihood that it reported.",
    "Read Results, then complete Sign-off. For large counts, widen the bands on Setup.",
)
METHOD = (
    (
        "Log-likelihood",
        "The sum over records of the log of the chance of its count, with ln(count!) kept. Software that drops this "
        "constant will not agree: take its full log-likelihood. New counts under old parameters stop the ranking.",
    ),
    (
        "Exposure",
        "A record's Poisson mean is the rate times its exposure. The negative binomial's size and the zero share are "
        "the same for every record, whatever its exposure.",
    ),
    (
        "Actual against expected",
        "The number of records whose count falls in each band, beside the sum of each record's chance of that band.",
    ),
)


def build(rows: int, models: int) -> TemplateBook:
    book = TemplateBook("Frequency")
    ranking = Ranking(models)
    _setup(book)
    _counts(book, rows)
    parameters.write_models(book, FAMILIES, models, samples.stored("frequency"))
    _likelihood(book, models)
    columns = parameters.candidate_columns(**BASIS)
    page = parameters.write_candidates(book, ranking, columns)
    _results(book, ranking, _workings(page))
    write_checks(
        book, _input_checks(), [*ranking.checks(), _EXPECTED_CHECK, signoff.SELECTION_CHECK], ranking.reconcile
    )
    signoff.write_signoff(
        book,
        data='=data_name&". "&data_n&" records, each a "&data_observation&", with "&data_claims'
        '&" "&data_unit&" on an exposure of "&ROUND(data_exposure,2)&"."',
        candidates=signoff.one_set(ranking),
        not_declared=signoff.undeclared("candidate", [column.key for column in columns]),
        not_tested="That the parameters are at the maximum; goodness of fit, beyond the table of actual against "
        "expected; that the records are independent, complete, free of duplicates and fully developed.",
        limitations="One rate covers all records, so differences that rating factors would explain show here as "
        "extra variance. No allowance is made for trend or for error in the parameters.",
        choices="order_model",
        selected_rank=signoff.rank_of_selected(ranking),
    )
    purpose = "Rank count distributions fitted to claims and exposure, and set actual against expected."
    sample = "400 synthetic policies of varying risk, with maximum-likelihood parameters. Replace all of it."
    write_about(book, purpose, STEPS, METHOD, sample)
    return book


def _setup(book: TemplateBook) -> None:
    page = Page(book, "Setup", "What the records are, and how to band their counts.", "input", (24, 16, 16, 66))
    page.heading("Data")
    for label, name, value, hint in (
        ("Name of the data", "data_name", "Synthetic fleet policies", "Such as the book and the years."),
        ("One record is a", "data_observation", "policy", "Such as policy, policy-year or accident year."),
        ("What is counted", "data_unit", "claims", "The unit of the counts."),
    ):
        page.field(label, value, name, look="input", hint=hint, spans=(1, 2))
    parameters.tolerance_input(page)
    page.heading("Bands for actual against expected")
    page.text("Give the highest count in each band, in rising order. The last band takes the rest.", "note")
    columns = [
        SheetColumn("name", "Band", '="Band [#]"', look="label"),
        SheetColumn("top", "Up to", None, WHOLE, accepts=COUNT),
    ]
    SheetTable(page, columns, BANDS - 1, "band", [{"top": top} for top in range(BANDS - 1)]).as_main_input()


def _counts(book: TemplateBook, rows: int) -> None:
    state = (
        '=IF(AND([id]="",[exposure]="",[claims]="",[alike]=""),"",'
        'IF(COUNT([exposure]:[alike])<2+([alike]<>""),"a figure is missing or is text",'
        'IF([exposure]<=0,"the exposure is not above 0",'
        'IF(OR([claims]<>INT(ABS([claims])),N([alike])<>INT(ABS(N([alike])))),"a count is negative or a fraction",'
        '"in use"))))'
    )
    columns = [
        SheetColumn("id", "Record", width=18),
        SheetColumn("exposure", "Exposure", None, "#,##0.000", 17, POSITIVE),
        SheetColumn("claims", "Claims", None, WHOLE, 17, COUNT),
        SheetColumn("alike", "Records alike", None, WHOLE, 17, COUNT),
        SPACER,
        SheetColumn("state", "State", state, width=34),
        SheetColumn("times", "Counts as", '=IF([state]<>"in use",0,IF([alike]="",1,[alike]))', unless_zero(WHOLE), 17),
    ]
    purpose = "One record a row. For grouped data, Records alike says how many records have this exposure and count."
    page = Page(book, "Counts", purpose, "input", widths(columns))
    policies = [{**policy, "claims": policy["count"]} for policy in samples.policies()]
    table = SheetTable(page, columns, rows, "count", policies)
    table.as_main_input()
    table.mark_faults("state", ("in use",))


def _over_records(term: str) -> str:
    return f"SUM(IF(count_times>0,count_times*({term}),0))"


def _likelihood(book: TemplateBook, size: int) -> None:
    valid = "AND(N([p1])>0,CHOOSE([family],1,N([p2])>0,AND(N([p2])>=0,N([p2])<1)))"
    work = parameters.open_likelihood(book, FAMILIES, size, valid)
    work.page.heading("Sum over the records of ln P(count)")
    for number, (family, term) in enumerate(zip(FAMILIES, LOG_MASS, strict=True), 1):
        work.line(f"sum{number}", family.name, f'{{=IF([live]={number},{_over_records(term)},"")}}', LOGLIK)
    parameters.close_likelihood(work, "SUM([sum1]:[sum3])", "records")
    _expected(work)


def _expected(work: Across) -> None:
    when = '=IF([live]*inputs_ok=0,"",{})'.format
    work.page.heading("Expected records up to the top of each band")
    for band in range(1, BANDS):
        chance = ",".join(_over_records(term.format(x=f"INDEX(band_top,{band})")) for term in CUMULATIVE)
        work.line(f"upto{band}", f"Band {band}", f"{{{when(f'CHOOSE([live],{chance})')}}}", EXPECTED)
    work.line(f"upto{BANDS}", f"Band {BANDS}", when("data_n"), EXPECTED)
    work.page.heading("Expected records in each band")
    for band in range(1, BANDS + 1):
        within = f"MAX(0,[upto{band}]-[upto{band - 1}])" if band > 1 else "[upto1]"
        work.line(f"in{band}", f"Band {band}", when(within), EXPECTED, name=f"expected_{band}")
    work.page.define("expected_bands", area(work.rows["in1"], work.left, work.page.row - 1, work.page.right))
    claims = when("[p1]*data_exposure*IF([live]=3,1-[p2],1)")
    work.line("claims", "Expected claims", claims, EXPECTED, name="expected_claims", look="total")


def _workings(page: Page) -> SheetTable:
    """Write the workings under the candidate table, and return the table of bands."""
    page.heading("Counts")
    page.field("Records", "=SUM(count_times)", "data_n", format=WHOLE)
    page.field("Claims", "=SUMPRODUCT(count_times,count_claims)", "data_claims", format=WHOLE)
    page.field("Exposure", "=SUMPRODUCT(count_times,count_exposure)", "data_exposure", format="#,##0.00")
    parameters.data_fields(page, "count", ("in use",))
    page.heading("Bands, with the leading models' expected records for the chart")
    name = '=IF(ranked=0,"not ranked",INDEX(order_model,{}))'.format
    leader = "=IF(ranked=0,0,INDEX(expected_bands,[#],INDEX(order_row,{})))".format
    label = '=IF([to]="",[from]&"+",IF([to]=[from],[to]&"",[from]&" to "&[to]))'
    columns = [
        SheetColumn("label", "Claims", label),
        SheetColumn("from", "From", "=IF([#]=1,0,N([to-])+1)", WHOLE),
        SheetColumn("to", "To", '=IF([#]>ROWS(band_top),"",N(INDEX(band_top,[#])))', WHOLE),
        SheetColumn("upto", "Up to it", '=IF([to]="",data_n,SUMIF(count_claims,"<="&[to],count_times))', WHOLE),
        SheetColumn("actual", "Actual", "=[upto]-N([upto-])", WHOLE),
        *(SheetColumn(f"top_{n}", name(rank), leader(rank), EXPECTED) for n, rank in enumerate(CHARTED, 1)),
    ]
    return SheetTable(page, columns, BANDS, "bands", header_lines=2)


def _results(book: TemplateBook, ranking: Ranking, bands: SheetTable) -> None:
    purpose = "The ranking, and the records that each model expects in each band beside those observed."
    page = Page(book, "Results", purpose, "result", RESULT_WIDTHS, one_page=True)
    page.heading("Ranking")
    ranking.headline(page)
    table = ranking.show(page)
    lines = [bands.series(key) for key in ("actual", "top_1", "top_2", "top_3")]
    counts = charts.bars("Records by number of claims", bands.reference("label"), lines, WHOLE, upright=True)
    charts.place(page, 16, (ranking.chart(table), 5), (counts, 6))
    page.heading("Actual against expected: records by number of claims")
    numbers = range(1, BANDS + 1)
    columns = [
        SheetColumn("model", "Expected by", "=INDEX(order_model,[#])", span=2),
        *(
            SheetColumn(f"in{n}", f"=INDEX(bands_label,{n})", parameters.in_rank_order(f"expected_{n}"), EXPECTED)
            for n in numbers
        ),
        SheetColumn("claims", "All claims", parameters.in_rank_order("expected_claims"), EXPECTED),
    ]
    table = SheetTable(page, columns, ranking.size, look="result")
    table.rule_filled_rows("model")
    actual = {**{f"in{n}": f"INDEX(bands_actual,{n})" for n in numbers}, "claims": "data_claims"}
    table.footer("Actual", "total", {key: f'=IF(ranked=0,"",{count})' for key, count in actual.items()}, WHOLE)
    leader = {key: area(table.top, table.places[key]) for key in actual}
    ratios = {key: f'=IF(N({leader[key]})<0.05,"",{count}/{leader[key]})' for key, count in actual.items()}
    table.footer("Actual ÷ the leader's expected", "formula", ratios, "#,##0%")
    page.gap()
    page.text(WEIGHT_NOTE, "note")


_EXPECTED_CHECK = FlagCheck(
    "Actual and expected records each add up to all the records",
    "AND(SUM(bands_actual)=data_n,ABS(SUM(expected_bands)/ranked_count/data_n-1)<0.000001)",
    '"The bands do not add up. A formula may have been overwritten."',
    "ranked=1",
)


def _input_checks() -> list[FlagCheck]:
    setup = (
        f"AND(N(tolerance)>0,COUNT(band_top)={BANDS - 1},ROWS(band_top)={BANDS - 1},COUNTA(band_beyond)=0,"
        "SUMPRODUCT(ISNUMBER(bands_to)*(bands_to<bands_from))=0,SUMPRODUCT(--(band_top<>INT(band_top)))=0)"
    )
    advice = f'"On Setup, give a tolerance above 0 and just {BANDS - 1} band tops: whole numbers in rising order."'
    return [
        FlagCheck("Setup is complete and in range", setup, advice),
        capacity_check("count", "records", "--rows", "COUNTA(count_state)=ROWS(count_claims)"),
        parameters.bad_row_check("count", "Every record can be used", "Counts"),
        *parameters.model_checks("records"),
    ]
