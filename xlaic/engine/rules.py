"""Loading the rules: those shipped, the firm's, and any that the caller adds."""

import os
import time
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from xlaic.engine import settings
from xlaic.engine.findings import Finding, Refused, Severity
from xlaic.engine.kinds import KINDS, Kind
from xlaic.engine.predicates import RECORDS
from xlaic.errors import RulesError
from xlaic.reading.addresses import unqualified
from xlaic.reading.vocabulary import Vocabulary

_VOCABULARY = "columns headers values summaries reading records"
# Findings of one severity are listed in this order, so that the first is the one to mend first.
_TOPICS = (
    "table reading options basis fits scores audit slips averaging calls "
    "records terms detection formulas tracing templates"
)
# A column that a firm adds and compares is of the basis, like the shipped `data`.
_OWN_BASIS_TRAITS = ["basis", "repeatable", "declarable"]

ALL_KINDS = KINDS | {"records": RECORDS}

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


class _Fields(dict[str, str]):
    def __missing__(self, name: str) -> str:
        return "?"


class Rule(NamedTuple):
    name: str
    kind: Kind
    severity: Severity
    waivable: bool
    entry: Mapping[str, Any]  # as it stands in its file; an added rule's also names that `file`

    def finding(self, fields: Mapping[str, str], cell: str | None = None, sheet: str | None = None) -> Finding:
        problem, remedy = (self.entry[part].format_map(_Fields(fields)).strip() for part in ("message", "remedy"))
        message = f"{problem} {remedy}".strip()
        if cell and not sheet:  # a table that is gathered from several sheets names them in its addresses
            sheet, cell = unqualified(cell)
        return Finding(self.name, self.severity, message, cell, sheet, remedy=remedy, advice=self._advice(fields))

    def _advice(self, fields: Mapping[str, str]) -> str:
        """Empty if it needs a field that is empty, such as an option that would not help."""
        try:
            return str(self.entry.get("advice", "")).format_map({name: text for name, text in fields.items() if text})
        except KeyError:
            return ""


class RulesFile(NamedTuple):
    path: str
    content: bytes


class RuleBook:
    def __init__(self, data: Mapping[str, Any], shipped: Sequence[RulesFile], added: Sequence[RulesFile]) -> None:
        self.shipped, self.added = shipped, added
        self.vocabulary = Vocabulary(data)
        # A release may ship a name that a firm already uses. Both rules then apply, and the name means the firm's.
        self.rules: dict[str, Rule] = {}
        self.events: dict[str, Rule] = {}
        self.checks: list[Rule] = []
        self.of_records: list[Rule] = []
        self._applicable: dict[tuple[frozenset[str], frozenset[str], str], list[Rule]] = {}
        for entry in data["rule"]:
            if "trait" in entry:
                entry = entry | {"columns": self._columns_by_trait(entry)}
            kind = ALL_KINDS[entry["kind"]]
            rule = Rule(entry["name"], kind, entry["severity"], entry.get("waivable", False), entry)
            self.rules[rule.name] = rule
            if entry["kind"] == "event":
                self.events[rule.name] = rule
            else:
                (self.of_records if kind is RECORDS else self.checks).append(rule)
        self.compared = [role for role in _compared(data["rule"]) if role != "criterion"]
        self.order = {name: place for place, name in enumerate(self.rules)}

    def __reduce__(self) -> tuple[object, tuple[object, ...]]:
        return _compile, (tuple(self.added),)  # its checks are functions, which cannot be pickled

    def _columns_by_trait(self, entry: Mapping[str, Any]) -> list[str]:
        roles = [*entry.get("columns", ()), *self.vocabulary.having(entry["trait"])]
        return [role for role in roles if role not in entry.get("except", ())]

    @property
    def version(self) -> str:
        """A digest of the shipped rules, by which a report names them."""
        from hashlib import sha256

        return sha256(b"".join(source.content.replace(b"\r\n", b"\n") for source in self.shipped)).hexdigest()[:12]

    def added_digests(self) -> dict[str, str]:
        """The SHA-256 of each added file, by its path."""
        from hashlib import sha256

        return {source.path: sha256(source.content).hexdigest() for source in self.added}

    def applicable(self, declared: frozenset[str], scoring: frozenset[str], rows: str) -> list[Rule]:
        """The rules that have something to check in a set with these columns."""
        if (declared, scoring, rows) not in self._applicable:
            self._applicable[declared, scoring, rows] = [
                rule
                for rule in self.checks
                if rule.entry.get("rows", "used") == rows
                and not scoring.isdisjoint(rule.entry.get("criteria", scoring))
                and declared.issuperset(rule.entry.get("when", ()))
                and rule.kind.applies(rule.entry, declared)
            ]
        return self._applicable[declared, scoring, rows]

    def report(self, rule: str, /, sheet: str | None = None, cell: str | None = None, **fields: object) -> Finding:
        """The finding of a rule of the kind `event`, which the code that meets the event calls by name."""
        texts = {name: str(value) for name, value in fields.items()}
        return self.events[rule].finding(texts, cell, sheet)

    def refusal(self, rule: str, /, **fields: object) -> Refused:
        return Refused([self.report(rule, None, None, **fields)])


def load_rules(extra_paths: Paths = ()) -> RuleBook:
    """A changed rules file is noticed within a second, also by a spreadsheet that stays open."""
    if isinstance(extra_paths, str | os.PathLike):
        extra_paths = [extra_paths]
    return _current(tuple([os.fspath(path) for path in extra_paths]), int(time.monotonic()))


@lru_cache(maxsize=4)
def _current(extra_paths: tuple[str, ...], second: int) -> RuleBook:
    paths = {os.path.abspath(path): path for path in (settings.firm_rules_file(), *extra_paths) if path}
    return _compile(tuple(map(_read, paths.values())))


def _read(path: str) -> RulesFile:
    try:
        with open(path, "rb") as file:
            return RulesFile(path, file.read())
    except OSError as error:
        raise RulesError(f"The rules file {path} cannot be read: {error.strerror}.") from error


@lru_cache(maxsize=4)
def _compile(added: tuple[RulesFile, ...]) -> RuleBook:
    shipped = list(map(_read, _shipped_paths()))
    data: dict[str, Any] = {}
    for source in shipped:
        _merge(data, tomllib.loads(source.content.decode()))
    shipped_columns = set(data["columns"])
    for source in added:
        from xlaic.engine.validation import parse_rules_file  # the shipped files are validated by the tests

        addition = parse_rules_file(source.path, source.content, data)
        changes = addition.pop("tighten", {})
        for entry in addition.get("rule", ()):
            entry["file"] = source.path
        addition["columns"] = {role: {"headers": names} for role, names in addition.pop("headers", {}).items()}
        _merge(data, addition)
        by_name = {entry["name"]: entry for entry in data["rule"]}
        for name, change in changes.items():
            by_name[name].update(change)
    for role in _compared(data["rule"]):
        if role in data["columns"] and role not in shipped_columns:
            data["columns"][role]["traits"] = _OWN_BASIS_TRAITS
    return RuleBook(data, shipped, added)


def _shipped_paths() -> list[str]:
    """A topic has messages that code raises, checks that the engine evaluates, or both."""
    folder = settings.package_folder("xlaic.rules")
    names = [("vocabulary", name) for name in _VOCABULARY.split()]
    names += [(part, topic) for topic in _TOPICS.split() for part in ("messages", "checks")]
    paths = (os.path.join(folder, part, f"{name}.toml") for part, name in names)
    return list(filter(os.path.exists, paths))


def _compared(entries: Iterable[Mapping[str, Any]]) -> list[str]:
    """The columns in which some rule asks the models of a set to agree."""
    roles = (role for entry in entries if entry["kind"] == "same" for role in entry["columns"])
    return list(dict.fromkeys(roles))


def _merge(data: dict[str, Any], addition: Mapping[str, Any]) -> None:
    for name, value in addition.items():
        if isinstance(value, dict):
            _merge(data.setdefault(name, {}), value)
        elif isinstance(value, list):
            data[name] = [*data.get(name, ()), *value]
        else:
            data[name] = value
