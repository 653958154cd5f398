"""Loading the rules: those shipped, the firm's, and any that the caller adds."""

import os
import time
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from xlaic.engine import settings
from xlaic.engine.findings import Finding, Refused, Severity
from xlaic.engine.kinds import KINDS
from xlaic.engine.kinds.hit import Check
from xlaic.errors import RulesError
from xlaic.table.vocabulary import Vocabulary

# Findings come in this order, so that the first is the one to mend first.
_SHIPPED = "headers values table basis scores audit averaging calls finding formulas"


class _Fields(dict[str, str]):
    def __missing__(self, name: str) -> str:
        return "?"


class Rule(NamedTuple):
    name: str
    kind: str
    severity: Severity
    waivable: bool
    check: Check
    entry: Mapping[str, Any]  # as it stands in its file; an added rule's also names that `file`

    def finding(self, fields: Mapping[str, str], cell: str | None = None, sheet: str | None = None) -> Finding:
        message = f"{self.entry['message']} {self.entry['remedy']}".format_map(_Fields(fields))
        return Finding(self.name, self.severity, message.strip(), cell, sheet)


class Source(NamedTuple):
    path: str
    content: bytes


class RuleBook:
    def __init__(self, data: Mapping[str, Any], shipped: Sequence[Source], added: Sequence[Source]) -> None:
        self.shipped, self.added = shipped, added
        self.vocabulary = Vocabulary(data)
        self.rules: dict[str, Rule] = {}
        self.checks: list[Rule] = []
        self._applicable: dict[tuple[frozenset[str], frozenset[str], str], list[Rule]] = {}
        self._events: dict[str, list[Rule]] = {}
        for entry in data["rule"]:
            check = KINDS[entry["kind"]].compile(entry)
            rule = Rule(entry["name"], entry["kind"], entry["severity"], entry.get("waivable", False), check, entry)
            self.rules[rule.name] = rule
            (self._events.setdefault(entry["event"], []) if rule.kind == "event" else self.checks).append(rule)
        compared = (role for rule in self.checks if rule.kind == "same" for role in rule.entry["columns"])
        self.compared = [role for role in dict.fromkeys(compared) if role != "criterion"]
        self.order = {name: place for place, name in enumerate(self.rules)}

    @property
    def version(self) -> str:
        """A digest of the shipped rules, by which a report names them."""
        from hashlib import sha256

        return sha256(b"".join(source.content.replace(b"\r\n", b"\n") for source in self.shipped)).hexdigest()[:12]

    def applicable(self, declared: frozenset[str], scoring: frozenset[str], rows: str) -> list[Rule]:
        """The rules that have something to check in a set with these columns."""
        if (declared, scoring, rows) not in self._applicable:
            self._applicable[declared, scoring, rows] = [
                rule
                for rule in self.checks
                if rule.entry.get("rows", "used") == rows
                and not scoring.isdisjoint(rule.entry.get("criteria", scoring))
                and declared.issuperset(rule.entry.get("when", ()))
                and KINDS[rule.kind].applies(rule.entry, declared)
            ]
        return self._applicable[declared, scoring, rows]

    def report(
        self, event: str, /, sheet: str | None = None, cell: str | None = None, **fields: object
    ) -> list[Finding]:
        """What the rules say of something met outside a table's cells."""
        texts = {name: str(value) for name, value in fields.items()}
        return [rule.finding(texts, cell, sheet) for rule in self._events[event]]

    def refusal(self, event: str, /, **fields: object) -> Refused:
        return Refused(self.report(event, None, None, **fields))


def load_rules(extra_paths: Iterable[str | os.PathLike[str]] = ()) -> RuleBook:
    """A changed rules file is noticed within a second, also by a spreadsheet that stays open."""
    return _current(tuple([os.fspath(path) for path in extra_paths]), int(time.monotonic()))


@lru_cache(maxsize=4)
def _current(extra_paths: tuple[str, ...], second: int) -> RuleBook:
    paths = {os.path.abspath(path): path for path in (settings.firm_rules_file(), *extra_paths) if path}
    return _compile(tuple(map(_read, paths.values())))


def _read(path: str) -> Source:
    try:
        with open(path, "rb") as file:
            return Source(path, file.read())
    except OSError as error:
        raise RulesError(f"The rules file {path} cannot be read: {error.strerror}.") from error


@lru_cache(maxsize=4)
def _compile(added: tuple[Source, ...]) -> RuleBook:
    folder = settings.package_folder("xlaic.rules")
    shipped = [_read(os.path.join(folder, f"{name}.toml")) for name in _SHIPPED.split()]
    data: dict[str, Any] = {}
    for source in shipped:
        _merge(data, tomllib.loads(source.content.decode()))
    for source in added:
        from xlaic.engine.validation import parse_rules_file  # the shipped files are validated by the tests

        addition = parse_rules_file(source.path, source.content, data)
        changes = addition.pop("tighten", {})
        for entry in addition.get("rule", ()):
            entry["file"] = source.path
        _merge(data, addition)
        data["rule"] = [entry | changes.get(entry["name"], {}) for entry in data["rule"]]
    return RuleBook(data, shipped, added)


def _merge(data: dict[str, Any], addition: Mapping[str, Any]) -> None:
    for name, value in addition.items():
        if isinstance(value, dict):
            _merge(data.setdefault(name, {}), value)
        elif isinstance(value, list):
            data[name] = [*data.get(name, ()), *value]
