"""What the manual promises to those who fill a template from a script."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

from tests.templates.workbooks import Stored, shipped
from xlaic.templates.capacity import TEMPLATES

DOCS = Path(__file__).parents[2] / "docs"


def follow(page, folder):
    text = page.read_text("utf-8")
    for name, script in re.findall(r"`(\w+\.py)`:\n\n```python\n(.*?)```", text, re.S):
        (folder / name).write_text(script, "utf-8")
    for line in "".join(re.findall(r"```sh\n(.*?)```", text, re.S)).splitlines():
        program, *arguments = shlex.split(line)
        command = {"python": [sys.executable], "xlaic": [sys.executable, "-m", "xlaic"]}[program]
        done = subprocess.run([*command, *arguments], cwd=folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
    book = Stored((folder / "severity-2027.xlsx").read_bytes())
    assert book["data_n"] == len((folder / "claims.csv").read_text().splitlines()) - 1
    return book


def test_the_script_of_the_first_release_still_runs(tmp_path):
    book = follow(Path(__file__).with_name("tutorial_0_1_0.md"), tmp_path)
    assert book.passes
    assert book["report_findings"] == "sample-described, purpose-unstated"  # it leaves the sample's years listed
    assert book["fit_state"] == ["agrees"] * 3


def test_every_name_in_the_reference_is_defined():
    text = (DOCS / "templates.md").read_text("utf-8").partition("## Filling from a script")[2]
    rows = re.findall(r"^\| (\w+) \| (`.*)$", text, re.M)
    assert {template for template, _ in rows} == {"all", *TEMPLATES}
    for template, names in rows:
        for name in TEMPLATES if template == "all" else [template]:
            assert set(re.findall(r"`(\w+)`", names)) <= set(shipped(name).places)
