"""What the manual says of `xlaic fit`."""

import json
import re

from tests.support.tables import ROOT, command
from xlaic.losses.requests.families import FAMILIES, FOR_MANY_CLAIMS

REFERENCE = (ROOT / "docs" / "fitting.md").read_text("utf-8")


def lines(page, language):
    return "".join(re.findall(rf"```{language}\n(.*?)```", page, re.S)).splitlines()


def test_the_json_shown_has_the_members_written(tmp_path, capsys):
    def members(value):
        if isinstance(value, dict):
            return {name: members(item) for name, item in value.items()}
        return members(value[0]) if isinstance(value, list) and value else None

    (tmp_path / "c.csv").write_text("amount\n120\n340\n95\n6100\n")
    options = [
        "--families",
        "Exponential,GPD",
        "--layer",
        "1k xs 1k",
        "--years",
        "5",
        "--limits",
        "1k",
        "--format",
        "json",
    ]
    written = json.loads(command(capsys, "fit", "severity", tmp_path / "c.csv", *options).out)
    assert members(json.loads("".join(lines(REFERENCE, "json")))) == members(written)


def test_the_families_stated_are_those_in_force():
    listed = {}
    for names, parameters in re.findall(r"(?m)^\| (.*?) \| ([a-z0-9, ]+) \|$", REFERENCE):
        listed |= dict.fromkeys(names.replace("\\", "").split(", "), parameters)
    for family in (*FAMILIES["severity"], *FAMILIES["frequency"]):
        name = f"{family.name}*" if family.default else f"{family.name}†" if family in FOR_MANY_CLAIMS else family.name
        assert listed[name] == ", ".join(parameter.name for parameter in family.parameters)
