"""xlaic relink"""

import argparse

from xlaic.cli.rewriting import add_files, rewrite


def configure(parser: argparse.ArgumentParser) -> None:
    add_files(parser)
    parser.add_argument(
        "--to", required=True, choices=("excel", "libreoffice"), help="the application that will open the workbook"
    )


def run(options: argparse.Namespace) -> int:
    from xlaic.batch.relink import relink

    result = rewrite(options, lambda data: relink(data, options.to))
    print(f"Wrote {options.output}: {result.formulas:,} formula{'s' * (result.formulas != 1)} rewritten.")
    if result.links_left:
        print("The workbook still lists a link to the add-in's old path. Remove it under Data > Edit Links.")
    return 0
