"""xlaic new"""

import argparse
import os

from xlaic.cli.common import HOST_HINT, add_host, for_host, installed_host
from xlaic.engine.settings import package_folder
from xlaic.errors import XlaicError
from xlaic.files.output import atomic_output
from xlaic.templates.capacity import TEMPLATES

# For each name, what it is and the file that it is written to unless another is given.
CHOICES = {
    **{name: (template.summary, f"{name}.xlsx") for name, template in TEMPLATES.items()},
    "selfcheck": ("a workbook that tests the add-in in your own spreadsheet", "selfcheck.xlsx"),
    "example": ("a small CSV file to try xlaic check on", "example.csv"),
    "review": ("a synthetic workbook with a slip in its formulas, for xlaic check to find", "review.xlsx"),
    "claims": ("synthetic claims to try xlaic fit on", "claims.csv"),
    "r": ("R functions that export a candidate table from fitted models", "xlaic.R"),
}
LISTING = "\n".join(f"  {name:<10} {summary}" for name, (summary, _) in CHOICES.items())


def configure(parser: argparse.ArgumentParser) -> None:
    parser.formatter_class, parser.epilog = argparse.RawDescriptionHelpFormatter, f"names:\n{LISTING}"
    parser.add_argument("name", nargs="?", metavar="NAME", help="what to write; see the list below")
    parser.add_argument("output", nargs="?", metavar="OUT", help="a file or folder (default: this folder)")
    parser.add_argument("--force", action="store_true", help="replace OUT if it exists")
    add_host(parser)
    parser.add_argument("--empty", action="store_true", help="leave out the synthetic sample")
    parser.add_argument("--rows", type=int, metavar="N", help="make room for N claims, records or runs")
    parser.add_argument("--models", type=int, metavar="N", help="make room for N models (segments: N sets)")


def run(options: argparse.Namespace) -> int:
    name = (options.name or "").lower()
    if name not in CHOICES:
        problem = f'There is nothing called "{options.name}".' if name else "Say what to write."
        raise XlaicError(f"{problem} The names are:\n{LISTING}")
    path = _destination(options.output, CHOICES[name][1])
    is_workbook = CHOICES[name][1].endswith(".xlsx")
    if options.host and not is_workbook:
        raise XlaicError(f"--for applies to workbooks, and {name} is not one.")
    if name not in TEMPLATES and ((options.rows, options.models) != (None, None) or options.empty):
        raise XlaicError(f"--empty, --rows and --models apply only to {', '.join(TEMPLATES)}.")
    with atomic_output(path, overwrite=options.force) as file:
        data = _contents(name, options.rows, options.models, options.empty)
        file.write(for_host(data, options.host) if name in TEMPLATES else data)  # the self-check works in both
    print(f"Wrote {path}.")
    if name in TEMPLATES and not (options.host or installed_host()):
        print(HOST_HINT)
    return 0


def _destination(given: str | None, default: str) -> str:
    extension = os.path.splitext(default)[1]
    if given is None:
        return default
    if os.path.isdir(given) or not os.path.basename(given):
        return os.path.join(given, default)
    own = os.path.splitext(given)[1]
    if own and own.lower() != extension.lower():
        raise XlaicError(f"{given} must end in {extension}, which is what the file will be.")
    return given if own else given + extension


def _contents(name: str, rows: int | None, models: int | None, empty: bool) -> bytes:
    if name == "selfcheck":
        from xlaic.templates.selfcheck import build

        return build()
    if name == "review":
        from xlaic.templates import review

        return review.build()
    if name in TEMPLATES and (empty or TEMPLATES[name].capacity(rows, models) != TEMPLATES[name].capacity(None, None)):
        from xlaic.templates.build import computed, draft

        return computed(draft(name, rows, models, empty=empty))
    folder = package_folder("xlaic.importers" if name == "r" else "xlaic.workbook_templates")
    with open(os.path.join(folder, CHOICES[name][1]), "rb") as file:
        return file.read()
