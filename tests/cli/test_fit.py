"""`xlaic fit`: its formats, options and exit statuses."""

import csv
import io
import json
import math
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.tables import ROOT, command

CLAIMS = ROOT / "workbook_templates" / "claims.csv"
LAYER = ("--layer", "100k xs 100k")
RECORDS = {
    "claims": ("severity", CLAIMS.read_text()),
    "two claims": ("severity", "amount\n120\n340\n"),
    "censored": ("severity", "amount,limit\n120,500\n340,500\n500,500\n500,500\n"),
    "bands": ("severity", "from,to,count\n0,100,60\n100,200,30\n200,400,13\n400,,12\n"),
    "counts": ("frequency", "claims,count\n0,900\n1,80\n2,15\n3,5\n"),
    "large counts": ("frequency", "claims\n1000\n1210\n950\n1100\n1500\n"),
}


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("form", ["text", "csv", "json", "html"])
@pytest.mark.parametrize("name", RECORDS)
def test_every_format_says_how_the_columns_were_read(name, form, capsys):
    kind, text = RECORDS[name]
    Path("r.csv").write_text(text)
    layers = LAYER if kind == "severity" else ()
    ran = command(capsys, "fit", kind, "r.csv", "--families", "all", "--format", form, *layers)
    assert ran.status == 0
    assert re.search(r"Columns\s+read:.*Set\s+aside:", ran.out + ran.err, re.S)
    assert not re.search(r"\b(nan|inf|None|NaN|Infinity)\b", ran.out)
    if form == "text":
        assert max(map(len, ran.out.splitlines())) <= 120


@pytest.mark.parametrize("criterion", [(), ("--criterion", "bic"), ("--criterion", "AICc")])
@pytest.mark.parametrize("name", ["claims", "bands", "counts"])
def test_check_calls_the_table_consistent_with_the_same_weights(name, criterion, capsys):
    kind, text = RECORDS[name]
    Path("r.csv").write_text(text)
    call = ["fit", kind, "r.csv", "--families", "all", *criterion, *(LAYER if kind == "severity" else ())]
    fitted = json.loads(command(capsys, *call, "--format", "json").out)
    assert command(capsys, *call, "-o", "table.csv").status == 0
    (checked,) = command(capsys, "check", "table.csv", "--format", "json").files[0]["sets"]
    assert (checked["status"], checked["criterion"]) == ("consistent", fitted["criterion"])
    weights = {model["label"]: model["weight"] for model in checked["models"] if not model["excluded"]}
    assert weights == pytest.approx({m["model"]: m["weight"] for m in fitted["models"] if not m["same_curve_as"]})


def test_the_figures_of_an_exponential(capsys):
    Path("r.csv").write_text("amount,deductible\n20,100\n240,100\n40,100\n700,100\n")  # a mean excess of 250
    options = ["--net", "--price-above", "0.2k", "--claims-per-year", "4 above 200", "--layer", "500 xs 300"]
    call = ["fit", "severity", "r.csv", "--families", "exponential", *options]
    mixture = json.loads(command(capsys, *call, "--format", "json").out)["mixture"]
    cost, var = 250 * (math.exp(-100 / 250) - math.exp(-600 / 250)), 200 + 250 * math.log(100)
    assert mixture["mean"] == pytest.approx(450)
    assert mixture["tail"][0] == pytest.approx({"level": 0.99, "var": var, "tvar": var + 250})
    price = [mixture["layers"][0][name] for name in ("cost", "annual_cost", "rate_on_line", "experience")]
    assert price == pytest.approx([cost, 4 * cost, 4 * cost / 500, 270])
    text = command(capsys, *call).out
    for line in (rf"Mixture by weight +{cost:.1f}", r"500 xs 300 .* 270\.0 +2\n", r"500 xs 300 .* 1,080 +116%"):
        assert re.search(line, text)


def test_a_warning_is_in_the_headline_and_the_status_is_0(capsys):
    Path("r.csv").write_text("amount,count\n100,40\n110,40\n120,40\n5000,40\n5100,40\n5200,40\n")
    ran = command(capsys, "fit", "severity", "r.csv", "--families", "Exponential", "--threshold", "0")
    assert ran.status == 0
    headline, rest = ran.out.split("The records")
    assert headline.startswith("r.csv: WARNING: The tail is far from the experience")
    assert "reject" not in headline
    assert 'note leader-rejected: The data reject "Exponential"' in rest


@pytest.mark.parametrize("name", ["claims.xlsx", "claims.html"])
def test_the_terminal_sees_the_ranking_when_the_report_goes_to_a_file(name, capsys):
    models = json.loads(command(capsys, "fit", "severity", CLAIMS, "--format", "json").out)["models"]
    ran = command(capsys, "fit", "severity", CLAIMS, "-o", name)
    assert (ran.status, ran.err) == (0, "")
    summary, _ = ran.out.split(f"Wrote {name}.")
    shown = re.findall(r"(?m)^  (\S.*?) +\d +[\d,.]+ +[\d.]+ +(\S+) +(?:yes|no)$", summary)
    assert [label for label, _ in shown] == [m["model"] for m in sorted(models, key=lambda m: -m["weight"])][:10]
    assert float(shown[0][1]) == pytest.approx(max(model["weight"] for model in models), abs=1e-4)


def test_the_page_stands_alone_and_keeps_text_as_text(capsys):
    Path("r.csv").write_text(CLAIMS.read_text().replace("year", "<script>"))
    command(capsys, "fit", "severity", "r.csv", "--unit", "<img src=x>", "-o", "page.html")
    page = Path("page.html").read_text("utf-8")
    assert not re.search("<script|<img|<link|href=|https?:", page)
    assert page.count('<svg class="plot"') == 3


def test_a_unit_cannot_become_a_formula(capsys):
    ran = command(capsys, "fit", "severity", CLAIMS, "--families", "Gamma", "--unit", "=1+1", "--format", "csv")
    assert next(csv.DictReader(io.StringIO(ran.out)))["unit"] == "'=1+1"


def test_no_file_is_replaced_unasked(capsys):
    Path("r.csv").write_text("amount\n120\n340\n")
    Path("bad.csv").write_text("amount\n120\nx\n")
    Path("mine.html").write_text("my work")
    assert command(capsys, "fit", "severity", "r.csv", "-o", "mine.html").status == 2
    assert command(capsys, "fit", "severity", "r.csv", "-o", "./r.csv", "--force").status == 2
    assert command(capsys, "fit", "severity", "bad.csv", "-o", "mine.html", "--force").status == 1
    assert (Path("r.csv").read_text(), Path("mine.html").read_text()) == ("amount\n120\n340\n", "my work")
    assert command(capsys, "fit", "severity", "r.csv", "-o", "mine.html", "--force").status == 0
    assert sorted(path.name for path in Path().iterdir()) == ["bad.csv", "mine.html", "r.csv"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["severity", "absent.csv"], "absent.csv: The file cannot be read"),
        (["severity", "."], "not an ordinary file"),
        (["severity", CLAIMS, "--families", "Normal"], "is not a severity family"),
        (["severity", CLAIMS, "--layer", "5m"], "is not a layer"),
        (["severity", CLAIMS, "--threshold", "250.000"], "reads one way"),
        (["severity", CLAIMS, "--criterion", "DIC"], "is not a criterion"),
        (["severity", CLAIMS, "--criterion", "QAIC"], "AIC, AICc or BIC"),
        (["severity", CLAIMS, "--column", "size=amount"], "amount, deductible"),
        (["severity", CLAIMS, "--column", "amount"], "ROLE=HEADER"),
        (["severity", CLAIMS, "--claims-per-year", "5"], "add --layer"),
        (["severity", CLAIMS, "--years", "5"], "add --layer"),
        (["severity", CLAIMS, *LAYER, "--years", "0"], "above 0"),
        (["severity", CLAIMS, *LAYER, "--years", "2026"], "not a calendar year"),
        (["severity", CLAIMS, *LAYER, "--years", "five"], "14 or 7.5"),
        (["severity", CLAIMS, *LAYER, "--years", "5", "--claims-per-year", "9 above 500"], "each gives the frequency"),
        (["severity", CLAIMS, *LAYER, "--claims-per-year", "9 above lots"], "reads one way"),
        (["severity", CLAIMS, "--splice-at", "400"], "above 500"),
        (["severity", CLAIMS, "--limits", "100,250,500"], "semicolons"),
        (["severity", CLAIMS, "--limits", ",".join(f"{n}k" for n in range(1, 32))], "at most 30 limits"),
        (["frequency", CLAIMS, "--limits", "1m"], "only to severity"),
        (["severity", CLAIMS, "--format", "xlsx"], "needs a file"),
        (["severity", CLAIMS, "--for", "libreoffice"], "applies to workbooks"),
        (["severity", CLAIMS, "--encoding", "hex"], "encoding"),
        (["frequency", CLAIMS, *LAYER], "only to severity"),
        (["frequency", CLAIMS], "--column claims=HEADER"),
    ],
)
def test_a_wrong_call(arguments, cause, capsys):
    ran = command(capsys, "fit", *arguments)
    assert (ran.status, ran.out) == (2, "")
    assert cause in ran.err


def test_a_terminal_sees_progress(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert "Fitting Burr" in command(capsys, "fit", "severity", CLAIMS).err


def test_check_does_not_import_numpy():
    code = "import sys, xlaic.cli as c; c.main(sys.argv[1:]); assert 'numpy' not in sys.modules"
    subprocess.run([sys.executable, "-c", code, "check", CLAIMS.with_name("example.csv")], check=True)


def test_the_tail_is_also_given_without_the_infinite_means(capsys):
    def figures(families, label):
        out = command(capsys, "fit", "severity", CLAIMS, "--families", families).out
        return re.findall(rf"{label} +(.*)", out)[-1].split()

    with_infinite = "Gamma, Inverse gamma"
    assert figures(with_infinite, "Mixture by weight")[0] == "infinite"
    assert figures(with_infinite, "Without infinite means") == figures("Gamma", "Mixture by weight")


def test_a_filled_workbook_gives_its_claims_back(capsys):
    assert command(capsys, "fit", "severity", CLAIMS, "-o", "filled.xlsx").status == 0
    tables = [command(capsys, "fit", "severity", file, "--format", "csv").out for file in (CLAIMS, "filled.xlsx")]
    assert tables[0] == tables[1] != ""
