"""A refusal of `xlaic fit` in the command's own words: options, and commands to paste."""

import argparse
import os
import re
import shlex
from collections.abc import Iterator

from xlaic.engine import wording
from xlaic.engine.findings import Refused
from xlaic.engine.phrases import listed
from xlaic.losses.requests.answers import Answers, Question, Questions

_NOT_REPEATED = ("command", "run", "kind", "path", "column", "leave_out", "keep", "none", "net", "decimal")
_FLAGS = {"host": "--for"}
_BARE_ON_WINDOWS = re.compile(r"[\w.:/\\=-]+")


def refusal_lines(refusal: Refused, options: argparse.Namespace) -> Iterator[str]:
    asked = refusal if isinstance(refusal, Questions) else Questions(list(map(Question, refusal.findings)))
    for finding, answers, _ in asked.questions:
        advised = finding._replace(message=f"{finding.problem} {finding.advice or finding.remedy}".strip())
        yield f"  {wording.finding_line(advised)}"
        for conditions, given in answers if len(answers) > 1 or not asked.route else ():
            yield f"    If {listed(conditions)}: {_joined(list(_options(given)))}"
    if asked.route:
        conditions, given = asked.route
        path = os.path.join(".", options.path) if options.path.startswith("-") else options.path
        yield f"If {listed(conditions)}, run:"
        yield f"  {_joined(['xlaic', 'fit', options.kind, path, *_repeated(options), *_options(given)])}"


def _options(answers: Answers) -> Iterator[str]:
    for flag, pairs in (("--column", answers.columns), ("--none", answers.none)):
        yield from (word for role, name in pairs for word in (flag, f"{role}={name}"))
    for flag, items in (("--leave-out", answers.leave_out), ("--keep", answers.keep)):
        yield from (flag, ",".join(items)) if items else ()
    if answers.decimal:
        yield from ("--decimal", answers.decimal)
    if answers.net:
        yield "--net"


def _repeated(options: argparse.Namespace) -> Iterator[str]:
    """The options that were given, apart from those that answer questions."""
    for name, given in vars(options).items():
        if not given or name in _NOT_REPEATED:
            continue
        flag = _FLAGS.get(name, f"--{name.replace('_', '-')}")
        for value in given if isinstance(given, list) else [given]:
            if value is True:
                yield flag
            else:
                yield from [f"{flag}={value}"] if str(value).startswith("-") else [flag, str(value)]


def _joined(words: list[str]) -> str:
    """Quoted for this system's shell. Those of Windows know only double quotation marks."""
    if os.name != "nt":
        return shlex.join(words)
    return " ".join(word if _BARE_ON_WINDOWS.fullmatch(word) else '"' + word.replace('"', '""') + '"' for word in words)
