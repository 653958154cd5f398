import hashlib
import os
import re
import shutil
import subprocess
from html import unescape

import openpyxl
import pytest

import xlaic
from tests.support.tables import DATA, ROOT, command
from xlaic.engine.rules import load_rules
from xlaic.reading.cells import csv_safe

LABELS = ["=1+1", "<b>bold</b>", "<script>document.title='ran'</script>", "#N/A", "<r><t>x</t></r>", "a\x07b"]


@pytest.fixture
def folder(tmp_path):
    files = tmp_path / "files"
    files.mkdir()
    shutil.copy(DATA / "cases" / "fine" / "excluded.csv", files / "a_sound.csv")
    shutil.copy(DATA / "cases" / "worked" / "forty_claims.xlsx", files / "b_sound.xlsx")
    shutil.copy(ROOT / "workbook_templates" / "example.csv", files / "z_refused.csv")
    rows = "".join(f"{csv_safe(label)},{index},no,not-converged,flat ridge\n" for index, label in enumerate(LABELS))
    (files / "odd.csv").write_text(f"model,AIC,converged,waive,reason\n{rows}")
    return files


def test_the_page_in_a_browser(folder, tmp_path, capsys):
    browser = shutil.which("chromium") or shutil.which("chromium-browser") or pytest.skip("Chromium is not installed")
    assert command(capsys, "check", folder, "-o", tmp_path / "report.html").status == 1
    flags = [
        "--headless",
        "--disable-gpu",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
    ]
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    page = subprocess.run(
        [browser, *flags, f"--user-data-dir={tmp_path}/profile", "--dump-dom", (tmp_path / "report.html").as_uri()],
        capture_output=True,
        text=True,
        timeout=120,
    ).stdout
    text = unescape(re.sub(r"<[^>]*>", "", page))
    assert not re.search(r"<(script|b|link|img)\b|https?:|url\(", page)
    assert all(label in text for label in LABELS[:4])
    assert text.index("z_refused") < text.index("odd.csv") < text.index("a_sound")
    assert text.index("refused property") < text.index("consistent motor")
    assert '<rect width="95.3%"' in page
    assert 'ratio of "B" to "A" is 20.09' in text
    for fact in ["C: did not converge", "flat ridge", "I7", xlaic.__version__, load_rules().version]:
        assert fact in text
    assert hashlib.sha256((folder / "odd.csv").read_bytes()).hexdigest() in text


@pytest.mark.filterwarnings("ignore:.*extension is not supported")  # the bars, which openpyxl cannot load
def test_the_workbook(folder, tmp_path, capsys):
    assert command(capsys, "check", folder, "-o", tmp_path / "report.xlsx").status == 1
    book = openpyxl.load_workbook(tmp_path / "report.xlsx")
    assert {cell.data_type for sheet in book for row in sheet.iter_rows() for cell in row} <= {"s", "n", "inlineStr"}
    assert [cell.value for cell in book["Sets"]["A"]] == [
        "Status",
        "refused",
        "consistent",
        "waived",
        *["consistent"] * 2,
    ]
    assert [cell.value for cell in book["Findings"][2][4:6]] == ["I7", "unit-differs"]
    rankings = list(book["Rankings"].values)
    assert {*LABELS[:5], "a b"} <= {row[6] for row in rankings}
    assert rankings[-2][5:] == (1, "B", 238, 0, pytest.approx(0.95257413), "yes")
    assert len(book["Charts"]._charts) == 4
    assert load_rules().version in {cell.value for cell in book["Summary"]["B"]}


def test_the_workbook_in_libreoffice(folder, tmp_path, capsys, bare_office):
    command(capsys, "check", folder, "-o", tmp_path / "report.xlsx")
    assert set(LABELS[:4]) <= set(bare_office.recalculate(tmp_path / "report.xlsx")["Rankings"].values())
