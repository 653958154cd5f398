"""xlaic calc"""

import argparse

from xlaic.cli.rewriting import add_files, rewrite


def configure(parser: argparse.ArgumentParser) -> None:
    add_files(parser)
    parser.add_argument("--rules", action="append", default=[], metavar="FILE", help="add a firm's own rules")


def run(options: argparse.Namespace) -> int:
    from xlaic.batch.calc import calculate
    from xlaic.engine.rules import load_rules
    from xlaic.engine.wording import finding_line, printable

    rules = load_rules(options.rules)
    result = rewrite(options, lambda data: calculate(data, rules))
    for finding in result.findings:
        print(printable(finding_line(finding)))
    print(f"Wrote {options.output}: {result.computed:,} of {result.formulas:,} formulas computed.")
    return int(any(finding.severity == "error" for finding in result.findings))
