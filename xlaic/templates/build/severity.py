"""The severity template: from claims with deductibles and limits to a ranking, layer costs and VaR."""

from xlaic.templates.build import charts, parameters, samples, signoff
from xlaic.templates.build.about import write_about
from xlaic.templates.build.checks import FlagCheck, capacity_check, write_checks
from xlaic.templates.build.entries import LEVEL, NOT_NEGATIVE, POSITIVE, one_of
from xlaic.templates.build.likelihood import FAMILIES, write_likelihood
from xlaic.templates.build.page import Page, TemplateBook
from xlaic.templates.build.ranking import CHARTED, RESULT_WIDTHS, WEIGHT_NOTE, Ranking, stopped_colour
from xlaic.templates.build.styles import AMOUNT, PRECISE, WHOLE, unless_zero
from xlaic.templates.build.tables import SERIAL, SPACER, SheetColumn, SheetTable, figure, filled_row, pick, widths
from xlaic.templates.build.tail import CURVE_POINTS, LAYERS, LEVELS, Tail

COSTS = ("mean", *map(str, range(1, LAYERS + 1)))
SAMPLE_LAYERS = ((0, 25_000), (25_000, 25_000), (50_000, 50_000), (100_000, 400_000), (500_000, None))
BASIS = {
    "data": "TRIM(data_name)",
    "response": '"ground-up loss"',
    "observation": '"claim"',
    "likelihood": '"full"',
    "truncation": '"as on Claims"',
    "censoring": '"as on Claims"',
    "transform": '"none"',
    "case_weights": '"none"',
    "measure": '"density"',
}
STEPS = (
    "On Setup, name the data and its unit, and say whether amounts are ground-up or net of the deductible.",
    "On Claims, clear the sample and paste each claim with its deductible and limit.",
    "Fit the families by maximum likelihood in your own software, allowing for deductibles and limits. On Models, "
    "paste the parameters and the log-likelihood that it reported.",
    "On Setup, enter the threshold, the layers and the VaR levels. Read Results, then complete Sign-off.",
)
METHOD = (
    (
        "Log-likelihood",
        "The sum of ln f(loss) over exact claims and ln S(limit) over claims at their limit, less ln S(deductible) "
        "over all. Every constant is kept. It must agree with the software's, so new claims under old parameters "
        "stop the ranking.",
    ),
    (
        "Layer cost",
        "The expected payment in the layer, per ground-up loss above the threshold. The model-averaged cost weights "
        "each model's by its Akaike weight. If any model in use has an infinite mean, an unlimited layer has no "
        "average, however small that model's weight.",
    ),
    (
        "Experience",
        "The mean payment in the layer over the claims that can show all of it: the loss is above the threshold, "
        "the deductible is not, and the policy's limit reaches the top of the layer. The chart's dots come from a "
        "life table that allows for deductibles and limits in the same way.",
    ),
    (
        "VaR",
        "The quantile of one loss above the threshold, not of a year's total. For the mixture, the models' "
        "survival functions above the threshold are averaged and then inverted. VaRs themselves are never averaged.",
    ),
)


def build(rows: int, models: int) -> TemplateBook:
    book = TemplateBook("Severity")
    ranking = Ranking(models)
    _setup(book)
    _claims(book, rows)
    parameters.write_models(book, FAMILIES, models, samples.stored("severity"))
    write_likelihood(book, models)
    columns = parameters.candidate_columns(**BASIS)
    columns += [SheetColumn(f"cost_{key}", f"cost {key}", f"=INDEX(cost_{key},1,[#])", AMOUNT) for key in COSTS]
    page = parameters.write_candidates(book, ranking, columns)
    Tail(book, models)
    _results(book, ranking, _workings(page))
    write_checks(
        book, _input_checks(), [*ranking.checks(), *_cost_checks(), signoff.SELECTION_CHECK], ranking.reconcile
    )
    signoff.write_signoff(
        book,
        data='=data_name&". "&data_n&" claims in "&data_unit&", "&amounts_are&"; "'
        '&COUNTIF(claim_floor,">0")&" have a deductible and "&COUNTIF(claim_state,"censored")&" reach their limit."'
        '&IF(data_ok=1," Fingerprint of the amounts: "&AICFINGERPRINT(claim_amount),"")',
        candidates=signoff.one_set(ranking),
        not_declared=signoff.undeclared("candidate", [column.key for column in columns]),
        not_tested="That the parameters are at the maximum; goodness of fit; that the claims are independent, "
        "complete, free of duplicates and at one level of inflation and development.",
        limitations="The body of the data drives the ranking, so a layer above the largest claims rests on the "
        "assumed tail. Costs and VaR allow for the choice among these models, but not for error in the parameters.",
        choices="order_model",
        selected_rank=signoff.rank_of_selected(ranking),
    )
    purpose = "Rank loss distributions fitted to claims with deductibles and limits, and price layers from them."
    sample = "300 synthetic claims drawn from a lognormal, with maximum-likelihood parameters. Replace all of it."
    write_about(book, purpose, STEPS, METHOD, sample)
    return book


def _setup(book: TemplateBook) -> None:
    page = Page(book, "Setup", "What the claims are, and the layers and levels to report.", "input", (24, 16, 16, 66))
    page.heading("Data")
    for label, name, value, accepts, hint in (
        ("Name of the data", "data_name", "Synthetic liability claims", None, "Such as the book and the years."),
        ("Unit", "data_unit", "USD", None, "Of every amount in the workbook, such as USD or EUR thousands."),
        (
            "Amounts and limits are",
            "amounts_are",
            "ground-up",
            one_of("ground-up", "net of deductible"),
            "Ground-up: the loss before the deductible, and the largest loss covered. Net of deductible: the "
            "payment, and the largest payment. Either way, the parameters describe the ground-up loss.",
        ),
    ):
        page.field(label, value, name, look="input", accepts=accepts, hint=hint, spans=(1, 2))
    parameters.tolerance_input(page)
    page.heading("Results")
    hint = "Results are per ground-up loss above this. The highest deductible lets every claim count as experience."
    page.field(
        "Threshold", 1000, "threshold", look="input", format=AMOUNT, accepts=NOT_NEGATIVE, hint=hint, spans=(1, 2)
    )
    for number, level in enumerate((0.95, 0.99, 0.995), 1):
        name = f"var_level_{number}"
        page.field(f"VaR level {number}", level, name, look="input", format="0.00%", accepts=LEVEL, spans=(1, 2))
    page.heading("Layers of the ground-up loss")
    page.text("A layer pays the loss above its attachment, up to its limit. Leave the limit blank for none.", "note")
    columns = [
        SheetColumn("name", "Layer", '="Layer "&(ROW()-ROW(layer_header))', look="label"),
        SheetColumn("attachment", "Attachment", None, "#,##0.00", accepts=NOT_NEGATIVE),
        SheetColumn("limit", "Limit", None, "#,##0.00", accepts=POSITIVE),
    ]
    layers = [{"attachment": attachment, "limit": limit} for attachment, limit in SAMPLE_LAYERS]
    SheetTable(page, columns, LAYERS, "layer", layers).as_main_input()


def _claims(book: TemplateBook, rows: int) -> None:
    net = 'IF(amounts_are="ground-up",0,[floor])'
    state = (
        '=IF(AND([id]="",[amount]="",[deductible]="",[limit]=""),"",'
        'IF(COUNT([amount]:[limit])<1+([deductible]<>"")+([limit]<>""),"a figure is missing or is text",'
        'IF(OR(MIN([amount],[limit])<=0,[floor]<0),"a figure is too low",'
        'IF([loss]<[floor],"below its deductible",IF([loss]=[cap],"censored","exact")))))'
    )
    money = "#,##0.00"
    columns = [
        SheetColumn("id", "Claim", width=16),
        SheetColumn("amount", "Amount", None, money, 15, POSITIVE),
        SheetColumn("deductible", "Deductible", None, money, 15, NOT_NEGATIVE),
        SheetColumn("limit", "Limit", None, money, 15, POSITIVE),
        SPACER,
        SheetColumn("floor", "Truncated at", "=N([deductible])", unless_zero(money), 14),
        SheetColumn("cap", "Censored from", f"=IF(ISNUMBER([limit]),[limit]+{net},0)", unless_zero(money), 15),
        SheetColumn(
            "loss", "Ground-up loss", f"=IF(ISNUMBER([amount]),MIN([amount],[limit])+{net},0)", unless_zero(money), 15
        ),
        SheetColumn("state", "Counts as", state, width=26),
    ]
    purpose = (
        "One claim a row. Leave a deductible or limit blank for none. An amount at or above its limit is censored."
    )
    page = Page(book, "Claims", purpose, "input", widths(columns))
    table = SheetTable(page, columns, rows, "claim", samples.claims())
    table.as_main_input()
    table.mark_faults("state", ("exact", "censored"))


def _workings(page: Page) -> SheetTable:
    """Write the workings under the candidate table, and return the table of the chart's curves."""
    page.heading("Claims")
    page.field("Claims in use", '=COUNTIF(claim_state,"exact")+COUNTIF(claim_state,"censored")', "data_n", format=WHOLE)
    parameters.data_fields(page, "claim", ("exact", "censored"))
    page.heading("Layers")
    columns = [
        SERIAL._replace(align="left"),
        SheetColumn("row", "Row on Setup", filled_row("layer"), WHOLE),
        SheetColumn("attachment", "Attachment", pick("layer_attachment"), AMOUNT),
        SheetColumn("limit", "Limit", pick("layer_limit"), AMOUNT),
    ]
    SheetTable(page, columns, LAYERS, "terms")
    page.heading("Curves for the chart: chance of exceeding each amount")
    curve = "=IF(ranked*costed=0,NA(),INDEX(curve_models,[#],INDEX(order_row,{})))".format
    name = '=IF(ranked=0,"not ranked",INDEX(order_model,{}))'.format
    columns = [
        SheetColumn("amount", "Amount", "=" + figure("ROUND([exact],1-INT(LOG10([exact])))")),
        SheetColumn("exact", "Unrounded", "=INDEX(curve_amount,[#])", AMOUNT),
        SheetColumn("seen", "Experience", "=INDEX(curve_seen,[#])", PRECISE),
        *(SheetColumn(f"top_{n}", name(rank), curve(rank), PRECISE) for n, rank in enumerate(CHARTED, 1)),
    ]
    return SheetTable(page, columns, CURVE_POINTS, header_lines=2)


def _results(book: TemplateBook, ranking: Ranking, curves: SheetTable) -> None:
    purpose = "The ranking, and what each model and their weighted average make of the layers and the tail."
    page = Page(book, "Results", purpose, "result", RESULT_WIDTHS, one_page=True)
    page.heading("Ranking")
    ranking.headline(page)
    table = ranking.show(page)
    lines = [curves.series(key) for key in ("seen", "top_1", "top_2", "top_3")]
    tails = charts.tails("Chance of exceeding each amount (log scales)", curves.reference("amount"), lines)
    charts.place(page, 16, (ranking.chart(table), 5), (tails, 6))
    page.heading('="Layer cost and VaR in "&data_unit&", per loss above "&' + figure("N(threshold)"))
    _costs(page, ranking.size)
    stopped_colour(page, page.row)
    page.text(f'=IF(ranked>costed,"STOPPED. "&{_TOO_HIGH},"")', "note")
    page.text(f"The mixture's VaR inverts the weighted average of the survival functions. {WEIGHT_NOTE}", "note")


def _costs(page: Page, size: int) -> None:
    shown = {"mean": "ranked*costed>0"}
    columns = [SheetColumn("model", "Model", "=INDEX(order_model,[#])", span=2)]
    for key in COSTS:
        header = "Mean loss"
        if key != "mean":
            attachment, limit = (f"N(INDEX(terms_{term},{key}))" for term in ("attachment", "limit"))
            used = f"INDEX(terms_row,{key})>0"
            header = f'=IF({used},IF({limit}=0,"Unlimited",{figure(limit)})&" xs "&{figure(attachment)},"")'
            shown[key] = f"AND(ranked*costed>0,{used})"
        columns.append(
            SheetColumn(key, header, f'=IF({shown[key]},{parameters.in_rank_order(f"cost_{key}")[1:]},"")', AMOUNT)
        )
    levels = range(1, LEVELS + 1)
    for number in levels:
        header = f'=IF(N(var_level_{number})>0,"VaR "&ROUND(100*var_level_{number},2)&"%","")'
        columns.append(SheetColumn(f"var_{number}", header, parameters.in_rank_order(f"var_{number}"), AMOUNT))
    table = SheetTable(page, columns, size, look="result", header_lines=2)
    table.rule_filled_rows("model")
    average = 'IF(COUNTIF(cost_{0},"infinite")>0,"infinite",AICAVERAGE("cost {0}",candidates,"AIC"))'.format
    averages = {key: f'=IF({shown[key]},{average(key)},"")' for key in COSTS}
    mixtures = {f"var_{number}": f"=var_{number}_mixture" for number in levels}
    table.footer("Model-averaged (VaR: mixture)", "total", averages | mixtures, name="averaged")
    for label, part, format in (("Experience", "experience", AMOUNT), ("Claims behind it", "claims", WHOLE)):
        table.footer(label, "formula", {key: f'=IF({shown[key]},cost_{key}_{part},"")' for key in COSTS}, format)


_TOO_HIGH = '"A model in use leaves almost no chance of a loss above the threshold. Lower it, or exclude that model."'


def _input_checks() -> list[FlagCheck]:
    levels = [f"var_level_{number}" for number in range(1, LEVELS + 1)]
    figures = ["threshold", "layer_inputs", *levels]
    setup = (
        f'AND(OR(amounts_are="ground-up",amounts_are="net of deductible"),N(tolerance)>0,'
        f"COUNT({','.join(figures)})=COUNTA({','.join(figures)}),MIN({','.join(figures)})>=0,"
        f"MAX({','.join(levels)})<1,COUNTIF(layer_limit,0)=0)"
    )
    advice = (
        '"On Setup, say how amounts are stated, and give the tolerance, threshold and layers as numbers that are not '
        'negative. A limit is above 0 or blank, and a VaR level is below 100%."'
    )
    return [
        FlagCheck("Setup is complete and in range", setup, advice, lines=3),
        FlagCheck(
            f"There are no more than {LAYERS} layers",
            "AND(COUNTA(layer_beyond)=0,COUNT(layer_inputs)<=COUNT(terms_attachment,terms_limit))",
            f'"Only the {LAYERS} shaded layers on Setup are priced. Price the others in a second copy."',
        ),
        capacity_check("claim", "claims", "--rows", "COUNT(claim_loss)=ROWS(claim_amount)"),
        parameters.bad_row_check("claim", "Every claim can be used", "Claims"),
        *parameters.model_checks("claims"),
    ]


def _cost_checks() -> list[FlagCheck]:
    misses = ",".join(f"var_{number}_miss" for number in range(1, LEVELS + 1))
    return [
        FlagCheck("Every model reaches the threshold", "costed=1", _TOO_HIGH, "ranked=1"),
        FlagCheck(
            "Every cost is worked out, and each mixture's VaR gives back its level",
            f"AND(SUM(averaged)>=0,MAX({misses})<0.000001)",
            '"A cost or a VaR could not be worked out. See Tail for the model at fault."',
            "ranked*costed=1",
        ),
        FlagCheck(
            "Every model in use has a finite mean",
            'COUNTIF(cost_mean,"infinite")=0',
            '""""&INDEX(fit_label,1,MATCH("infinite",cost_mean,0))&""" has an infinite mean, so the mean and any '
            'unlimited layer have no average. Limited layers and VaR stand."',
            "ranked*costed=1",
            "OPEN",
        ),
    ]
