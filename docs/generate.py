"""Rewrite the reference pages, from their marker line down, from the code and the rules: python docs/generate.py"""

import argparse
import textwrap
import tomllib
from pathlib import Path

from xlaic.cli import COMMANDS, build_parser
from xlaic.engine.rules import load_rules
from xlaic.formulas.functions import ORDINARY
from xlaic.formulas.special_forms import SPECIAL_FORMS
from xlaic.functions import FUNCTIONS
from xlaic.functions.workbooks import WORKBOOK_CALLS

DOCS = Path(__file__).parent
MARKER = "<!-- The rest of this page comes from docs/generate.py. -->\n"


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "".join(f"| {' | '.join(cell.replace('|', chr(92) + '|') for cell in line)} |\n" for line in lines)


def code(texts):
    return ", ".join(f"`{text}`" for text in texts)


def functions():
    for function in FUNCTIONS.values():
        if function.name in (*WORKBOOK_CALLS, "AICFITREPORT"):  # only the workbooks call these
            continue
        arguments = table(["Argument", "Meaning"], ([f"`{p.name}`", p.help] for p in function.parameters))
        yield f"## {function.name}\n\n`{function.signature}`\n\n{function.help}\n"
        yield f"{arguments}\n    {function.example}\n"


def rules():
    for source in load_rules().shipped:
        text = source.content.decode()
        if entries := tomllib.loads(text).get("rule"):
            levels = (f"{e['severity']}, waivable" if e["waivable"] else e["severity"] for e in entries)
            rows = ([f"`{e['name']}`", level, e["reason"]] for e, level in zip(entries, levels, strict=True))
            about = text.splitlines()[0].removeprefix("# ").partition(". ")[0].rstrip(".")
            name = "/".join(Path(source.path).parts[-2:])
            yield f"## {name}\n\n{about}.\n\n{table(['Rule', 'Severity', 'Why'], rows)}"


def spellings():
    data = {}
    for source in load_rules().shipped[:3]:
        data |= tomllib.loads(source.content.decode())
    headers = {role: column["headers"] for role, column in data["columns"].items()}
    rows = ([f"`{role}`", code(names[:6]) + (", ..." if names[6:] else "")] for role, names in headers.items())
    yield table(["Column", "Headers"], (row for row in rows if "," in row[1] and row[0] != "`other`"))
    yield table(
        ["Column", "Values"], ([f"`{role}`", code(values)] for role, values in data["values"].items() if role != "kind")
    )


def commands():
    (choices,) = (a for a in build_parser(COMMANDS)._actions if isinstance(a, argparse._SubParsersAction))
    for name, parser in choices.choices.items():
        rows = []
        for action in parser._actions[1:]:
            value = "" if action.nargs == 0 else "|".join(action.choices or ()) or action.metavar or action.dest.upper()
            rows.append(
                [f"`{' '.join(filter(None, [', '.join(action.option_strings), value]))}`", (action.help or "") % ()]
            )
        options = f"\n{table(['Argument', 'Meaning'], rows)}" if rows else ""
        names = f"\n```\n{parser.epilog}\n```\n" if parser.epilog and "\n" in parser.epilog else ""
        yield f"## xlaic {name}\n\n{parser.description}\n{options}{names}"


def computed():
    names = {name for name in (*ORDINARY, *SPECIAL_FORMS, "LET") if name.isupper()} - {"SINGLE", "ANCHORARRAY"}
    yield f"{textwrap.fill(code(sorted(names)), 120)}\n"


PAGES = {
    "functions.md": functions,
    "rules.md": rules,
    "table.md": spellings,
    "commands.md": commands,
    "calc.md": computed,
}


def page(name):
    head = (DOCS / name).read_text(encoding="utf-8").partition(MARKER)[0]
    return "\n".join([head + MARKER, *PAGES[name]()])


if __name__ == "__main__":
    for name in PAGES:
        (DOCS / name).write_text(page(name), encoding="utf-8")
