"""Severity: layer costs, VaR and the curves for the chart. All are per loss above the threshold."""

from openpyxl.utils import get_column_letter as letter

from xlaic.templates.build.likelihood import SURVIVAL
from xlaic.templates.build.page import LEFT, Page, TemplateBook, area
from xlaic.templates.build.styles import AMOUNT, PRECISE, SCIENTIFIC, WHOLE, Style
from xlaic.templates.build.tables import Across, SheetColumn, SheetTable

LAYERS, LEVELS = 5, 3
HALVINGS = 32  # of the bracket's logarithm, which leaves the VaR right to about nine figures
CURVE_POINTS = 16
NODES = 241
MEAN = (
    "[shape]*[scale]",
    "EXP([shape]+[power]^2/2)",
    "[scale]*EXP(GAMMALN(1+1/[power]))",
    'IF([shape]*[power]<=1,"infinite",[scale]*EXP(GAMMALN(1+1/[power])+GAMMALN([shape]-1/[power])-GAMMALN([shape])))',
)
# The integral of S from {x} upward, where the mean is finite.
EXCESS = (
    "[mean]*(1-GAMMA.DIST({x},[shape]+1,[scale],TRUE))-{x}*(" + SURVIVAL[0] + ")",
    "[mean]*NORM.S.DIST(([shape]-LN({x}))/[power]+[power],TRUE)-{x}*" + SURVIVAL[1],
    "IF([power]=1,[mean]*EXP(-{x}/[scale]),[mean]*(1-GAMMA.DIST(({x}/[scale])^[power],1/[power],1,TRUE)))",
    "[mean]*BETA.DIST(1/(1+({x}/[scale])^[power]),[shape]-1/[power],1/[power],TRUE)",
)
# The amount at which S is {x}.
QUANTILE = (
    "GAMMA.INV(1-{x},[shape],[scale])",
    "EXP([shape]-[power]*NORM.S.INV({x}))",
    "[scale]*(-LN({x}))^(1/[power])",
    "[scale]*({x}^(-1/[shape])-1)^(1/[power])",
)
# The columns left of the models.
LOW, HIGH, POINT, ALL = range(LEFT + 1, LEFT + 5)


def by_law(formulas: tuple[str, ...], x: str = "") -> str:
    return f"CHOOSE([law],{','.join(formula.format(x=x) for formula in formulas)})"


class Tail:
    def __init__(self, book: TemplateBook, size: int) -> None:
        purpose = "Layer costs, VaR and the chart's curves, for each model and for the weighted mixture."
        self.page = page = Page(book, "Tail", purpose, "working", (44, *[13] * 4, *[14] * size))
        self.work = work = Across(page, size, ALL + 1)
        page.heading("Models")
        page.put(page.row, LOW, None, Style("header"), ALL - LOW + 1)
        work.line("label", "Model", "=INDEX(fit_label,1,[#])", look="header")
        page.sheet.freeze_panes = f"A{page.row}"
        work.line("law", "Law, as on Likelihood (0 if stopped)", "=INDEX(fit_law,1,[#])*inputs_ok")
        for key in ("shape", "power", "scale"):
            work.line(key, key.capitalize(), f"=INDEX(fit_{key},1,[#])")
        self.line("mean", "Mean, ground-up", by_law(MEAN), AMOUNT)
        chance = f"IF(N(threshold)<=0,1,{by_law(SURVIVAL, 'threshold')})"
        self.line("chance", "Chance of a loss above the threshold", chance, SCIENTIFIC, "tail_chance")
        page.field("Least chance that leaves enough figures", 1e-7, "least_chance", format="0E+00")
        costed = "=IF(inputs_ok=0,0,IF(MIN(tail_chance)>=least_chance,1,0))"
        page.field("Costs can be worked out (1 if so)", costed, "costed")
        self._layer("mean", "Mean loss above the threshold", "0", "0")
        for number in range(1, LAYERS + 1):
            attachment, limit = (f"INDEX(terms_{key},{number})" for key in ("attachment", "limit"))
            self._layer(str(number), f"Layer {number}", f"N({attachment})", f"N({limit})")
        page.heading("Weights")
        work.line("weight", "Akaike weight", "=N(INDEX(plain_xlaic,[#]))", PRECISE, name="tail_weight")
        self._curve()
        for number in range(1, LEVELS + 1):
            self._value_at_risk(number)
        self._nodes()

    def line(self, key: str, label: str, formula: str, format: str, name: str = "", when: str = "[law]>0") -> None:
        self.work.line(key, label, f'=IF({when},{formula},"")', format, name=name)

    def side(self, column: int, formula: str, format: str = AMOUNT, name: str = "") -> str:
        """Write a cell left of the models in the next free row, and return its address."""
        self.page.put(self.page.row, column, formula, Style(format=format))
        cell = area(self.page.row, column)
        if name:
            self.page.define(name, cell)
        return cell

    def headers(self, title: str, headers: dict[int, str]) -> None:
        self.page.heading(title)
        for column in range(LOW, ALL + 1):
            self.page.put(self.page.row, column, headers.get(column), Style("header", align="right"))
        self.work.line("headers", "", "=[label]", look="header")

    def _layer(self, key: str, title: str, attachment: str, limit: str) -> None:
        """Write one layer's costs. A limit of 0, and so a top of 0, means that the layer is unlimited."""
        page, when = self.page, "[law]*costed>0"
        self.headers(title, {POINT: "Amount", ALL: "Experience"})
        bottom = self.side(POINT, f"={attachment}")
        page.put(page.row, LEFT, "Attachment", Style())
        page.advance()
        top = self.side(POINT, f"=IF({limit}>0,{bottom}+{limit},0)")
        seen = f"(claim_floor<=N(threshold))*(claim_loss>N(threshold))*((claim_cap=0)+({top}>0)*(claim_cap>={top}))"
        count = self.side(ALL, f"=IF(costed=1,SUMPRODUCT({seen}),0)", WHOLE, f"cost_{key}_claims")
        page.put(page.row, LEFT, "Top (0 if none); claims that can show the layer", Style())
        page.advance()
        ends = []
        for end, label, amount in (("from", "attachment", bottom), ("to", "top", top)):
            x = self.side(POINT, f"=MAX({amount},N(threshold))")
            excess = f'IF([mean]="infinite","",IF({x}=0,[mean],{by_law(EXCESS, x)}))'
            excess = excess if end == "from" else f"IF({top}=0,0,{excess})"
            self.line(end, f"Area under S above the {label} or threshold", excess, "#,##0.000", when=when)
            ends.append(x)
        span = f"({ends[1]}-{ends[0]})"
        integral = f"{span}*SUMPRODUCT(node_weight*{SURVIVAL[3].format(x=f'({ends[0]}+{span}*node_place)')})"
        between = f'IF([mean]<>"infinite",MAX(0,[from]-[to]),IF({top}=0,"infinite",{integral}))'
        self.line("area", "Area between (infinite mean: by quadrature)", between, "#,##0.000", when=when)
        sure = self.side(POINT, f"=MAX(0,IF({top}=0,N(threshold),MIN({top},N(threshold)))-{bottom})")
        paid = f"(claim_loss>{bottom})*(claim_loss-{bottom})-({top}>0)*(claim_loss>{top})*(claim_loss-{top})"
        experience = f'=IF({count}=0,"no claims",SUMPRODUCT({seen}*({paid}))/{count})'
        self.side(ALL, experience, name=f"cost_{key}_experience")
        cost = f'IF([area]="infinite","infinite",{sure}+[area]/[chance])'
        self.line("cost", "Cost: the part below the threshold + area / chance", cost, AMOUNT, f"cost_{key}", when)

    def _survival(self, label: str, x: str, when: str) -> str:
        """Write a line of each model's S(x) / S(threshold), and return the cell that mixes them."""
        row, first = self.page.row, self.work.left
        models = f"{letter(first)}{row}:{letter(first + self.work.size - 1)}{row}"
        mixture = self.side(ALL, f'=IF({when}>0,SUMPRODUCT(tail_weight,{models}),"")', PRECISE)
        self.line("survival", label, f"{by_law(SURVIVAL, x)}/[chance]", PRECISE, when=f"[law]*{when}>0")
        return mixture

    def _curve(self) -> None:
        page = self.page
        page.heading("Range of the chart")
        page.field(
            "To the largest loss",
            "=IF(costed=1,MAX(claim_loss,N(threshold)),MAX(1,N(threshold)))",
            "curve_to",
            format=AMOUNT,
        )
        page.field(
            "From the threshold, or a thousandth of that",
            "=MAX(N(threshold),curve_to/1000)",
            "curve_from",
            format=AMOUNT,
        )
        self.headers(
            "Chance of exceeding each amount", {LOW: "At risk", HIGH: "Experience", POINT: "Amount", ALL: "Mixture"}
        )
        top, before, chance = page.row, "N(threshold)", "1"
        for point in range(CURVE_POINTS):
            x = self.side(POINT, f"=curve_from*(curve_to/curve_from)^({point}/{CURVE_POINTS})")
            # A life table: of the claims that were in view at the last amount and still could be, how many go on.
            seen = f"(claim_floor<={before})*(claim_loss>{before})*((claim_cap=0)+(claim_cap>{x}))"
            count = self.side(LOW, f"=IF(costed=1,SUMPRODUCT({seen}),0)", WHOLE)
            step = f"{chance}*SUMPRODUCT((claim_floor<={before})*(claim_loss>{x}))/{count}"
            chance = self.side(HIGH, f"=IF({count}=0,NA(),{step})", PRECISE)
            self._survival(f"Point {point + 1}", x, "costed*ranked")
            before = x
        bottom = page.row - 1
        page.define("curve_amount", area(top, POINT, bottom))
        page.define("curve_seen", area(top, HIGH, bottom))
        page.define("curve_models", area(top, self.work.left, bottom, self.work.left + self.work.size - 1))

    def _value_at_risk(self, number: int) -> None:
        page, level = self.page, f"var_level_{number}"
        title = f"VaR {number}: the mixture's lies between the models' own, and halving closes in on it"
        self.headers(title, {LOW: "From", HIGH: "To", POINT: "Middle", ALL: "Mixture"})
        run = self.side(ALL, f"=IF(N({level})>0,costed*ranked,0)", WHOLE)
        quantile = by_law(QUANTILE, f"((1-{level})*[chance])")
        self.line("own", "Each model's own VaR (and 1 if in use)", quantile, AMOUNT, f"var_{number}", f"[law]*{run}>0")
        low, high = f"MIN(var_{number})", f"MAX(var_{number})"
        for step in range(1, HALVINGS + 1):
            low, high = (self.side(column, f'=IF({run}=0,"",{end})') for column, end in ((LOW, low), (HIGH, high)))
            middle = self.side(POINT, f'=IF({run}=0,"",SQRT({low})*SQRT({high}))')
            mixture = self._survival(f"Step {step}", middle, run)
            low, high = f"IF({mixture}>1-{level},{middle},{low})", f"IF({mixture}>1-{level},{high},{middle})"
        page.define(f"var_{number}_mixture", middle)
        page.define(f"var_{number}_miss", area(page.row, ALL))
        page.put(page.row, LEFT, "Relative error of the mixture's tail there", Style())
        self.side(ALL, f"=IF({run}=0,0,ABS({mixture}/(1-{level})-1))", SCIENTIFIC)
        page.advance()

    def _nodes(self) -> None:
        self.page.heading("Tanh-sinh quadrature on 0 to 1, for a limited layer under an infinite mean")
        self.page.field("Step", 6 / (NODES - 1), "node_step")
        columns = [
            SheetColumn("no", "Node", "[#]", WHOLE, align="left"),
            SheetColumn("t", "t", "=([no]-(ROWS(node_no)+1)/2)*node_step", "0.000"),
            SheetColumn("place", "Place", "=1/(1+EXP(-PI()*(EXP([t])-EXP(-[t]))/2))", SCIENTIFIC),
            SheetColumn("weight", "Width", "=node_step*PI()*(EXP([t])+EXP(-[t]))/2*[place]*(1-[place])", SCIENTIFIC),
        ]
        SheetTable(self.page, columns, NODES, "node")
