"""xlaic install: put an add-in where its spreadsheet loads it, or only build the file."""

import argparse
from importlib import import_module
from pathlib import Path

from xlaic.cli import HOSTS


def add_host_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("host", type=str.lower, choices=HOSTS, help="the spreadsheet application")


def configure(parser: argparse.ArgumentParser) -> None:
    add_host_argument(parser)
    build_only = "only build the add-in, on any system: .xlam or .bas for Excel, .oxt for LibreOffice"
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help=build_only)
    parser.add_argument("--force", action="store_true", help="replace the output file if it exists")


def run(options: argparse.Namespace) -> int:
    host = import_module(f"xlaic.hosts.{options.host}")
    if options.output is not None:
        host.build(options.output, overwrite=options.force)
        print(f"Wrote {options.output}. Nothing was installed.")
    else:
        print(host.install())
        print("To test it, run `xlaic new selfcheck` and open the workbook that it writes.")
    return 0
