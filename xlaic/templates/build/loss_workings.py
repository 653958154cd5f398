"""The workings of the severity and frequency templates: the call of AICFITREPORT, the candidates, the checks."""

from collections.abc import Mapping, Sequence

from xlaic.templates.build import fits, signoff
from xlaic.templates.build.checks import FlagCheck, capacity_check, messages_check, write_checks
from xlaic.templates.build.entries import Value
from xlaic.templates.build.loss_inputs import CRITERIA, MODEL_REQUIREMENTS
from xlaic.templates.build.page import LEFT, Page, TemplateBook, area
from xlaic.templates.build.ranking import NO_ADD_IN, STOPPED, Ranking
from xlaic.templates.build.requirements import READABLE_CHECK, Requirement, once_readable, write_entries
from xlaic.templates.build.styles import LOGLIK, WHOLE, Style
from xlaic.templates.build.tables import SERIAL, SPACER, SheetColumn, SheetTable, widths

_MODEL_LINES = {
    **{"listed as": "label", "estimated": "k"},
    **{key: key for key in ("family", "use", "reason", "state", "remark", "loglik")},
    **{"KS": "ks", "AD": "ad", "chi-square": "chi_square", "chi-square df": "df", "p-value": "p_value"},
}
# Each warning of a fit, as a check.
_DOUBTS = {
    "typed-below-maximum": "Each typed model is at its maximum",
    "bic-disagrees": "BIC chooses the same model, or a plainer one that prices alike",
}
_WARNINGS = {
    "Severity": {
        "price-off-experience": "Each layer's price is in line with the experience",
        "tail-off-experience": "The tail is in line with the experience",
        **_DOUBTS,
    },
    "Frequency": {"total-off-experience": "The leader gives back the total number of claims", **_DOUBTS},
}


def warnings_of(book: TemplateBook) -> dict[str, str]:
    """The name of each cell that may hold a warning, and the title of its check."""
    return {rule.replace("-", "_"): title for rule, title in _WARNINGS[book.title].items()}


def loss_ranking(size: int) -> Ranking:
    figures = [f"INDEX(candidate_{key},[#])" for key in ("loglik", "k", "n")]
    plain = "NA()"
    for name in CRITERIA:
        plain = f'IF(rank_by="{name}",{fits.plain_score(name, figures[0], figures[1], figures[2], "")},{plain})'
    return Ranking(size, criterion="rank_by", plain_score=plain)


def as_entered(cell: str) -> str:
    return f'=IF(ISBLANK({cell}),"",{cell})'


def column_entries(name: str, size: int) -> list[str]:
    """A formula for each cell of an input column. INDEX, unlike a reference, survives deleted rows."""
    return [f'=IF({row}>ROWS({name}),"",{as_entered(f"INDEX({name},{row})")[1:]})' for row in range(1, size + 1)]


class Report:
    """The Call sheet, with the settings and the one array formula, and the Fits sheet, which copies its lines.

    LibreOffice recalculates an array formula on loading, even with no add-in, but keeps the stored value of a copy.
    Until it has done so, no edit gets past the array, so each copy also refers to `entries_ok`.
    """

    def __init__(
        self,
        book: TemplateBook,
        sheet: str,
        size: int,
        width: int,
        settings: Mapping[str, Sequence[Value]],
        parameters: int = 3,
    ) -> None:
        self.size, self.width, self.rows = size, width, dict[str, int]()
        columns = (26, *[13] * width, 26)
        purpose = "The lines of Call, under the names that other sheets use. The models are in the order of Models."
        self.page = Page(book, "Fits", purpose, "working", columns, hidden=True)
        self._call = call = Page(book, "Call", "What xlaic is given, and returns.", "working", columns, hidden=True)
        corner = "INDEX(records,1,1)"
        self._settings: dict[str, Sequence[Value]] = {
            "sheet": [sheet],
            "corner": [f"=ROW({corner})", f"=COLUMN({corner})"],
            "method": [2],
            **settings,
        }
        call.heading("The lines of AICFITREPORT, with their names at the far right")
        self._top = call.row
        status = call.reference(area(call.row, LEFT + 1))
        self.write("status", [f'=IF(entries_ok=0,"",{status}&"")'], "report_status")  # the one copy that keeps an error
        self._ask_for("status")
        self.line("problem", "report_problem", 1)
        self.line("findings", "report_findings", 1)
        for name in (*warnings_of(book), "leader_rejected"):
            self.line(f"problem of {name.replace('_', '-')}", name, 1)
        self.line("records", "data_n", 1)
        self.line("reconciliation", "data_reconciliation", 1)
        self.line("fingerprint", "data_fingerprint", 1)
        for line, key in _MODEL_LINES.items():
            self.line(line, f"fit_{key}")
        for number in range(1, parameters + 1):
            self.line(f"p{number}", f"fit_p{number}")
            self.line(f"name of p{number}", f"fit_name_{number}")
            cells = (self._cells(f"p{number}", place, place) for place in range(1, size + 1))
            self.write(f"p{number} to six figures", list(map(_six_figures, cells)), f"fit_rounded_{number}")

    def write(self, label: str, formulas: Sequence[Value], name: str = "") -> None:
        """Write a row of Fits."""
        self.rows[label] = self.page.row
        _write_row(self.page, f"The line {label}", formulas)  # with bare names, `xlaic check` would see a table
        if name:
            self.page.define(name, self._cells(label, 1, len(formulas)))

    def line(self, line: str, name: str = "", length: int = 0) -> None:
        """Ask for a line, and copy its first cells: by default, one for each model."""
        cells = (area(self._call.row, LEFT + place) for place in range(1, (length or self.size) + 1))
        self.write(line, [_copy(self._call.reference(cell)) for cell in cells], name)
        self._ask_for(line)

    def _ask_for(self, line: str) -> None:
        """The names stand to the right of their lines. At the left, `xlaic check` would take them for headers."""
        self._call.put(self._call.row, LEFT + self.width + 1, line, Style("label"))
        self._call.advance()

    def block(self, name: str, lines: Mapping[str, str], length: int = 0) -> None:
        """Ask for several lines, each with its own name or none, and name them together."""
        top = self.page.row
        for line, own_name in lines.items():
            self.line(line, own_name, length)
        self.page.define(name, area(top, LEFT + 1, self.page.row - 1, LEFT + (length or self.size)))

    def name_cell(self, name: str, line: str, place: int) -> None:
        self.page.define(name, self._cells(line, place, place))

    def reference(self, line: str, first: int, last: int) -> str:
        return self.page.reference(self._cells(line, first, last))

    def _cells(self, line: str, first: int, last: int) -> str:
        return area(self.rows[line], LEFT + first, None, LEFT + last if last > first else None)

    def call(self) -> None:
        """Write the one array formula that fills all the lines asked for, and under it the settings."""
        page = self._call
        page.define("report_lines", area(self._top, LEFT + self.width + 1, page.row - 1))
        call = f"AICFITREPORT(records,model_inputs,report_settings,report_lines,{self.width})"
        page.put(self._top, LEFT + 1, f'{{=IF(entries_ok=1,{call},"")}}', Style("result"))
        block = area(self._top, LEFT + 1, page.row - 1, LEFT + self.width)
        page.sheet.cell(self._top, LEFT + 1).value.ref = block.replace("$", "")  # type: ignore[union-attr]
        page.heading("Settings")
        top = page.row
        for name, formulas in self._settings.items():
            _write_row(page, name, formulas)
        # It comes last, or `xlaic check` would take it for the header of a column of scores.
        page.define("rank_by", area(page.row, LEFT + 1))
        _write_row(page, "rank by", ['=IF(entries_ok=0,"AIC",TRIM(criterion))'])
        page.define("report_settings", area(top, LEFT, page.row - 1, LEFT + max(map(len, self._settings.values()))))


def _six_figures(cell: str) -> str:
    return f"=IF(AND(ABS(N({cell}))>1E-9,ABS(N({cell}))<1E+15),ROUND({cell},5-INT(LOG10(ABS({cell})))),{cell})"


def _copy(cell: str) -> str:
    """In LibreOffice, a text in an add-in's array equals no other text until it has been joined to one."""
    return f'=IF(entries_ok=0,"",IF(ISNUMBER({cell}),{cell},IFERROR({cell}&"","")))'


def _write_row(page: Page, label: str, formulas: Sequence[Value]) -> None:
    page.put(page.row, LEFT, label, Style("label"))
    for column, formula in enumerate(formulas, LEFT + 1):
        page.put(page.row, column, formula, Style())
    page.advance()


def write_candidates(book: TemplateBook, ranking: Ranking, **basis: str) -> Page:
    """Write the sheet. `basis` holds a formula for each column that is the same for every model."""
    fitted = '=IF(inputs_ok=0,"",INDEX(fit_{},1,[#]))'.format
    in_use = '=IF([use]="yes",{},"")'.format
    basis = {"data": 'IF(TRIM(data_name)="","the records",TRIM(data_name))', "likelihood": '"full"', **basis}
    columns = [
        SheetColumn("model", "model", fitted("label"), width=26),
        SheetColumn("loglik", "loglik", f'=IF(inputs_ok=0,IF([#]=1,{STOPPED},""),INDEX(fit_loglik,1,[#]))', LOGLIK, 14),
        SheetColumn("k", "k", fitted("k"), align="right"),
        SheetColumn("n", "n", in_use("data_n"), WHOLE),
        SheetColumn("use", "use", fitted("use")),
        SheetColumn("reason", "reason", fitted("reason"), width=16),
        *(SheetColumn(key, key, in_use(formula), width=18) for key, formula in basis.items()),
    ]
    purpose = "The candidate table that xlaic judges, and what it returns."
    page = Page(book, "Candidates", purpose, "working", widths([*columns, SPACER, SERIAL]), hidden=True)
    ranking.write_candidates(page, columns)
    page.heading("The models as they are listed: those ranked, and then the rest")
    rest = "IFERROR(SMALL(listed_unranked,[no]-ranked_count),0)"
    columns = [
        SERIAL._replace(align="left"),
        SheetColumn("unranked", "Left out", '=IF(INDEX(candidate_use,[no])="no",[no],"")', WHOLE),
        SheetColumn("row", "Row", f"=IF(ranked=0,0,IF([no]>ranked_count,{rest},INDEX(order_row,[no])))", WHOLE),
    ]
    SheetTable(page, columns, ranking.size, "listed")
    page.heading("The model that Sign-off describes")
    chosen = ranking.row_of("TRIM(selected_model)")
    page.field("Its row", f"=IF(ranked=0,0,IF(selected_rank>0,{chosen},INDEX(order_row,1)))", "chosen_row")
    ranking.reconcile(page)
    return page


def write_loss_checks(
    page: Page,
    ranking: Ranking,
    prefix: str,
    items: str,
    setup: Sequence[Requirement],
    room: FlagCheck,
    results: Sequence[FlagCheck],
) -> None:
    """Write Entries and Checks. `page` takes a working, and `room` tests the table on Setup."""
    groups = {
        ("Setup", "setup_faults"): [*setup, *signoff.REQUIREMENTS],
        ("Models", "model_faults"): MODEL_REQUIREMENTS,
    }
    write_entries(page.book, groups, others=["records"], hidden=True)
    entries = [
        messages_check("Setup is complete and in range", "setup_faults", lines=2),
        messages_check("Each entry on Models is of the right kind", "model_faults", lines=2),
        room,
        capacity_check("model", "models", "--models", f"ROWS(model_inputs)<={ranking.size}")._replace(lines=3),
        capacity_check(prefix, items, "--rows", "1=1")._replace(lines=3),
        FlagCheck(
            f"Nothing stands to the right of the {items}",
            f"COUNTA({prefix}_beside)=0",
            f'"Something is entered just right of the shaded columns of the {items}, and would be left out."',
        ),
    ]
    sound = ",".join(check.test for check in entries)
    page.heading("Whether xlaic is asked to fit")
    page.field("Entries pass (1 if so)", f"=IFERROR(IF(AND(inputs_readable=1,{sound}),1,0),0)", "entries_ok")
    fitted = FlagCheck(
        f"xlaic can use all the {items} and every model",
        'AND(report_status<>"refused",report_status<>"")',
        f"IF(ISERROR(report_status),{NO_ADD_IN},report_problem)",
        "entries_ok=1",
        lines=4,
    )
    warnings = [
        FlagCheck(title, f'{name}=""', name, "ranked=1", "OPEN", lines=3)
        for name, title in warnings_of(page.book).items()
    ]
    stops, _, reconciles = ranking.checks()  # the basis is declared by construction
    outputs = [stops, reconciles, *warnings, *results, *once_readable([signoff.SELECTION_CHECK])]
    write_checks(page.book, [READABLE_CHECK, *once_readable(entries), fitted], outputs)
