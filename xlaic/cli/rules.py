"""`xlaic rules`."""

import argparse
import textwrap
from difflib import get_close_matches

from xlaic.batch.examples import check_examples, example_findings
from xlaic.engine.rules import Rule, RuleBook, load_rules
from xlaic.errors import XlaicError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", metavar="NAME", help="the rule to explain")
    own_rules = "add a firm's own rules, and try their examples"
    parser.add_argument("--rules", action="append", default=[], metavar="FILE", help=own_rules)


def run(options: argparse.Namespace) -> int:
    rules = load_rules(options.rules)
    if rules.added:
        check_examples(rules)
    if options.name is None:
        width = max(map(len, rules.rules))
        for rule in rules.rules.values():
            reason = textwrap.shorten(rule.entry["reason"], 75, placeholder="...")
            waivable = "waivable" if rule.waivable else ""
            print(f"{rule.name:{width}}  {rule.severity:7}  {waivable:8}  {reason}")
    elif options.name.lower() in rules.rules:
        print(_explanation(rules.rules[options.name.lower()], rules))
    else:
        close = get_close_matches(options.name.lower(), rules.rules, 3)
        hint = f"Did you mean {' or '.join(close)}?" if close else "`xlaic rules` lists them."
        raise XlaicError(f'No rule is called "{options.name}". {hint}')
    return 0


def _explanation(rule: Rule, rules: RuleBook) -> str:
    def block(title: str, text: str, wrap: bool = True) -> str:
        return f"{title}\n{textwrap.indent(textwrap.fill(text, 96) if wrap else text.strip(), '    ')}"

    waiver = "It can be waived with a reason." if rule.waivable else "It cannot be waived."
    found = example_findings(rule, rules, "failing")
    parts = [
        f"{rule.name}: {rule.severity}. {waiver}",
        block("Why", rule.entry["reason"]),
        *(block(side.title(), rule.entry[side], wrap=False) for side in ("passing", "failing") if side in rule.entry),
        block("It then says", found[0].message if found else f"{rule.entry['message']} {rule.entry['remedy']}"),
    ]
    return "\n\n".join(parts)
