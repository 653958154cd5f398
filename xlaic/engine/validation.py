"""Reading a firm's rules file. Any slip is refused with its place, since a rule that never fires looks like a pass."""

import re
import tomllib
from collections.abc import Collection, Mapping
from difflib import get_close_matches
from string import Formatter
from typing import Any, NoReturn

from xlaic.engine import predicates
from xlaic.engine.findings import SEVERITIES
from xlaic.engine.kinds import COMMON_FIELDS, KINDS, OptionType
from xlaic.errors import RulesError
from xlaic.reading.vocabulary import NUMBER_ROLES, Meaning, Vocabulary, header_key
from xlaic.statistics import CRITERIA

FORMAT = 1
_TEXTS: OptionType = [str]
_REQUIRED: dict[str, OptionType] = {
    "name": str,
    "kind": (*(kind for kind in KINDS if kind not in ("event", "slip", "doubt")), "records"),
    "severity": SEVERITIES,
    "message": str,
    "reason": str,
    "remedy": str,
}
_OPTIONAL: dict[str, OptionType] = {
    "advice": str,
    "in_workbook": str,  # the remedy in the words of the compare workbook
    "waivable": bool,
    "criteria": [(*CRITERIA, "score", "assumed")],
    "once": bool,
    "rows": ("used", "excluded"),
    "when": dict,
    "unless": dict,
    "passing": str,
    "failing": str,
}
_OPTIONAL_FOR_RECORDS = {name: _OPTIONAL[name] for name in ("advice", "passing", "failing")}
_SECTIONS: dict[str, OptionType] = {"format": float, "rule": [dict], "tighten": dict, "headers": dict, "values": dict}
_TYPE_NAMES = {str: "text in quotes", bool: "true or false", float: "a number", dict: "a table"}


def parse_rules_file(path: str, content: bytes, known: Mapping[str, Any]) -> dict[str, Any]:
    """`known` is what the files before this one hold."""
    try:
        text = content.decode("utf-8-sig")
        data = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise RulesError(f"{path} is not TOML in UTF-8: {error}") from error
    _Validator(path, text, known).file(data)
    return data


def _same_role(old: Meaning, new: Meaning | None) -> bool:
    return new is not None and (old.role, old.factor) == (new.role, new.factor)


class _Validator:
    def __init__(self, path: str, text: str, known: Mapping[str, Any]) -> None:
        self.path, self.text, self.known = path, text, known
        self.rules = {entry["name"]: entry for entry in known["rule"]}
        self.roles = {*known["columns"], *CRITERIA, "inputs"}
        self.vocabulary = Vocabulary(known)
        self.values: dict[str, list[str]] = {}  # that this file adds
        self.start = 0  # of the rule being read

    def fail(self, word: str, problem: str, choices: Collection[str] = ()) -> NoReturn:
        found = re.compile(rf"(?m)^[^#\n]*?(?<![\w-]){re.escape(word)}(?![\w-])").search(self.text, self.start)
        line = self.text.count("\n", 0, found.end() if found else self.start) + 1
        if close := get_close_matches(word, list(choices), 1):
            problem += f' Did you mean "{close[0]}"?'
        elif choices:
            problem += f" Choose from: {', '.join(choices)}."
        raise RulesError(f"{self.path}, line {line}: {problem}")

    def value(self, name: str, value: object, kind: OptionType) -> None:
        if isinstance(kind, list):
            if not isinstance(value, list):
                self.fail(name, f"{name} must be a list in square brackets.")
            for item in value:
                self.value(name, item, kind[0])
        elif isinstance(kind, tuple):
            if value not in kind:
                self.fail(str(value), f'"{value}" is not allowed for {name}.', kind)
        elif type(value) is not kind and not (kind is float and type(value) is int):
            self.fail(name, f"{name} must be {_TYPE_NAMES[kind]}.")
        elif kind is float and not (isinstance(value, int | float) and abs(value) < 1e300):
            self.fail(name, f"{name} must be a finite number.")

    def table(self, data: Mapping[str, Any], types: Mapping[str, OptionType]) -> None:
        for name, value in data.items():
            if name not in types:
                self.fail(name, f'The key "{name}" is unknown here.', types)
            self.value(name, value, types[name])

    def role(self, role: str) -> None:
        if role not in self.roles:
            self.fail(role, f'No column is called "{role}"; a new one is declared under [headers].', sorted(self.roles))

    def closed_values(self, role: str, spellings: list[str]) -> None:
        for spelling in spellings:
            is_known = self.vocabulary.value(role, spelling) or spelling in self.values.get(role, ())
            if role in self.vocabulary.having("closed") and not is_known:
                self.fail(spelling, f'"{spelling}" is not a value of {role}.', self.known["values"][role])

    def file(self, data: Mapping[str, Any]) -> None:
        self.table(data, _SECTIONS)
        if data.get("format", FORMAT) != FORMAT:
            self.fail("format", f"This version of xlaic reads format {FORMAT}.")
        for role, spellings in data.get("headers", {}).items():
            self.value(role, spellings, [str])
            if not spellings or not all(map(header_key, spellings)):
                self.fail(role, f"{role} needs at least one spelling, each with a letter or digit.")
            for spelling in spellings:
                if (old := self.vocabulary.exact(spelling)) and not _same_role(old, self.vocabulary.roles.get(role)):
                    self.fail(spelling, f'The header "{spelling}" already means {old.role}.')
            self.roles.add(role)
        for role, values in data.get("values", {}).items():
            self.role(role)
            self.value(role, values, dict)
            self.table(values, dict.fromkeys(values, _TEXTS))
            if role in NUMBER_ROLES | {"model", "set", "fingerprint"}:
                self.fail(role, f"The entries of {role} are taken as written, and can have no other spellings.")
            for value, spellings in values.items():
                for spelling in (value, *spellings):
                    if (known := self.vocabulary.value(role, spelling)) not in (None, value):
                        self.fail(spelling, f'Under {role}, "{spelling}" already means {known}.')
                self.values.setdefault(role, []).extend([value, *spellings])
        starts = [match.start() for match in re.finditer(r"(?m)^[ \t]*\[\[ *rule *\]\]", self.text)]
        for index, entry in enumerate(data.get("rule", ())):
            self.start = starts[index] if index < len(starts) else 0
            self.rule(entry)
        for name, changes in data.get("tighten", {}).items():
            self.start = max(self.text.find(name), 0)
            self.start = self.text.rfind("\n", 0, self.start) + 1
            self.tightening(name, changes)

    def rule(self, entry: Mapping[str, Any]) -> None:
        self.value("kind", entry.get("kind", "filled"), _REQUIRED["kind"])
        kind = KINDS.get(entry.get("kind", "filled"), predicates.RECORDS)
        optional = _OPTIONAL_FOR_RECORDS if kind is predicates.RECORDS else _OPTIONAL
        if "kind" in entry:
            self.table(entry, {**_REQUIRED, **optional, **kind.options})
        for name in (*_REQUIRED, next(iter(kind.options))):
            if entry.get(name) in (None, "", []):
                self.fail(name, f"This rule has no {name}.")
        if not re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", entry["name"]):
            self.fail(entry["name"], "A rule's name is lower-case words joined by hyphens.")
        if "file" in self.rules.get(entry["name"], ()):
            self.fail(entry["name"], f"A rule has this name already. To tighten it, write [tighten.{entry['name']}].")
        self.rules[entry["name"]] = {**entry, "file": self.path}
        for roles in entry.get("columns", ()):
            alternatives = roles.split("|") if entry["kind"] == "declared" else [roles]
            for role in alternatives:
                self.role(role)
        for condition in (entry.get("when", {}), entry.get("unless", {})):
            self.table(condition, dict.fromkeys(condition, _TEXTS))
            for role, spellings in condition.items():
                self.role(role)
                self.closed_values(role, spellings)
        for role in entry.get("columns", ()):
            self.closed_values(role, [*entry.get("allow", ()), *entry.get("forbid", ())])
        if entry["kind"] in ("number", "values") and not any(name in entry for name in list(kind.options)[1:]):
            self.fail("kind", "This rule could never fire: it has no limit.", list(kind.options)[1:])
        if 0 in entry.get("factors", ()):
            self.fail("factors", "A factor cannot be 0.")
        try:
            re.compile(entry.get("pattern", ""))
        except (re.error, OverflowError, RecursionError) as error:
            self.fail("pattern", f"The pattern is not a regular expression: {error}.")
        fields = self.of_records(entry) if kind is predicates.RECORDS else (*COMMON_FIELDS, *kind.fields.split())
        for part in ("message", "remedy", "advice"):
            self.template(part, entry.get(part, ""), fields)

    def of_records(self, entry: Mapping[str, Any]) -> Collection[str]:
        """Check a rule on the records of a fit, and return the fields that its texts may use."""
        subjects = set()
        for text in entry["require"]:
            if (predicate := predicates.read_predicate(text)) is None:
                names = ", ".join((*predicates.ROLES, *predicates.TOTALS))
                self.fail(text, f'"{text}" is not like "amount <= 5e7" or "count is whole". The names are {names}.')
            subjects.add(predicate.subject)
        is_of_rows = subjects.isdisjoint(predicates.TOTALS)
        if "leave_out" in entry and not (is_of_rows and re.fullmatch(r"[a-z]+(-[a-z]+)*", entry["leave_out"])):
            self.fail("leave_out", "leave_out is lower-case words joined by hyphens, in a rule on single records.")
        return [field for field in predicates.FIELDS if is_of_rows or field != "row"]

    def template(self, part: str, text: str, fields: Collection[str]) -> None:
        try:
            used = [piece[1:] for piece in Formatter().parse(text) if piece[1] is not None]
        except ValueError as error:
            self.fail(part, f"The {part} has a stray brace: {error}.")
        for name, style, conversion in used:
            if name not in fields or style or conversion:
                self.fail(name or part, f"The {part} has no field {{{name}}} of this form.", fields)

    def tightening(self, name: str, changes: Mapping[str, Any]) -> None:
        if name not in self.rules:
            self.fail(name, f'No rule is called "{name}".', self.rules)
        self.value(name, changes, dict)
        self.table(changes, {"severity": SEVERITIES, "waivable": bool})
        old = self.rules[name]
        if SEVERITIES.index(changes.get("severity", "error")) > SEVERITIES.index(old["severity"]):
            self.fail("severity", f"A rule can be tightened, not loosened: {name} has severity {old['severity']}.")
        if changes.get("waivable") and not old.get("waivable"):
            self.fail("waivable", f"A rule can be tightened, not loosened: {name} cannot be waived.")
