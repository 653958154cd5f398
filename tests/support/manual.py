"""Follows a page of the manual from top to bottom, as a reader would, in the current folder.

- A `csv`, `log` or `toml` block is saved if the paragraph before it ends with a file's name and a colon. If a command
  has written that file already, the block must be its first lines.
- `sh`, `python` and `r` blocks are run. A command must exit with 0, unless the page shows it reporting a failure.
- A `text` block must be in what was last printed, whatever the line breaks. "..." stands for anything.
- A table with the columns Formula and Result is computed beside the page's last `csv` block.
"""

import re
import shlex
import subprocess
from pathlib import Path

from tests.importers.reading import ABSENT
from tests.support.formula_books import Spill, make_book, stored_values
from tests.support.tables import command, grid
from xlaic.reading.cells import CellError

_STEP = re.compile(
    r"(?:`(?P<file>[\w.-]+)`:\n\n)?```(?P<language>\w+)\n(?P<block>.*?)```"
    r"|\| Formula \| Result \|\n[-|]+\n(?P<formulas>(?:\|[^\n]*\n)+)",
    re.DOTALL,
)
_FORMULA = re.compile(r"\| (?:(?P<place>[A-Z\d:]+) \| )?`(?P<formula>=.*)` \| (?P<result>.*) \|")
_FAILURE = re.compile(r"^\s*error |\bfailed\b", re.MULTILINE)


def follow(text, capsys):
    """Returns the number of examples that were run."""
    steps = list(_STEP.finditer(text))
    printed, variables, sheet, count = "", {}, (), 0
    for step, following in zip(steps, [*steps[1:], None], strict=False):
        language, block = step["language"], step["block"]
        if step["file"]:
            _save(Path(step["file"]), block)
        if language == "csv":
            sheet = grid(block)
        elif language == "sh":
            fails = following and following["language"] == "text" and _FAILURE.search(following["block"])
            printed = _run_commands(block, 1 if fails else 0, capsys)
        elif language == "python" and not any(f"from {library} " in block for library in ABSENT):
            exec(block, variables)
            printed = capsys.readouterr().out
        elif language == "r":
            subprocess.run(["Rscript", "-"], input=f'source("xlaic.R")\n{block}', text=True, check=True)
        elif language == "text":
            assert_shown(block, printed)
        elif step["formulas"]:
            _compute(step["formulas"], sheet, capsys)
        count += language in ("sh", "python", "r", None)
    return count


def assert_shown(shown, printed):
    rest = " ".join(printed.split())
    for part in shown.split("..."):
        _, found, rest = rest.partition(" ".join(part.split()) or " ")
        assert found, f"{part}\nis not in\n{printed}"


def _save(file, block):
    if not file.exists():
        file.write_text(block, encoding="utf-8")
    assert file.read_text(encoding="utf-8").startswith(block)


def _run_commands(block, last_status, capsys):
    lines = [shlex.split(line) for line in block.splitlines()]
    assert {line[0] for line in lines} == {"xlaic"}
    runs = [command(capsys, *line[1:]) for line in lines]
    assert [ran.status for ran in runs] == [0] * (len(runs) - 1) + [last_status], runs
    return runs[-1].out + runs[-1].err


def _compute(rows, sheet, capsys):
    cases = [_FORMULA.fullmatch(row) for row in rows.splitlines()]
    places = [case["place"] or f"Z{row}" for row, case in enumerate(cases, 1)]
    cells = {"A1": [list(row) for row in sheet]}
    for place, case in zip(places, cases, strict=True):
        cells[place] = Spill(case["formula"]) if ":" in place else case["formula"]
    book = Path("formulas.xlsx")
    book.write_bytes(make_book({"Sheet": cells}))
    command(capsys, "calc", book, "-o", book, "--force")
    values = stored_values(book.read_bytes())["Sheet"]
    book.unlink()
    for place, case in zip(places, cases, strict=True):
        if ":" not in place:
            assert _is_shown(values[place], case["result"]), (case["formula"], values[place])


def _is_shown(value, result):
    if isinstance(value, CellError):
        return result == value.code
    if isinstance(value, str):
        return value.startswith(result)
    figure = result.split(", ")[0]
    return f"{value:,.{len(figure.partition('.')[2])}f}" == figure
