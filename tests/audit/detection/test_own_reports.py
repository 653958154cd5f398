"""A report of `xlaic check`, checked in its turn, never gives weights to a set that it refused."""

import csv
import json
import subprocess
import sys

import openpyxl
import pytest

SOUND = "model,AIC,n\nGamma,828.7,48\nBurr,824.8,48\n"
REFUSED = "model,AIC,n\nWeibull,1064.2,60\nPareto,233.0,12\n"
UNSCORED = "model,AICc\nWeibull,\nPareto,233.0\n"


def check(*arguments):
    command = [sys.executable, "-m", "xlaic", "check", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, check=False)


def sets(path, *options):
    (report,) = json.loads(check(path, "--format", "json", *options).stdout)["files"]
    assert not report.get("error")
    return [(each["status"], [model["label"] for model in each["models"]]) for each in report["sets"]]


def report(folder, name, *tables):
    (inputs := folder / "inputs").mkdir()
    for number, table in enumerate(tables):
        (inputs / f"{number}.csv").write_text(table)
    check(inputs, "-o", folder / name)
    return folder / name


@pytest.mark.parametrize("tables", [[REFUSED], [SOUND, REFUSED, SOUND], [SOUND, UNSCORED, REFUSED] * 4])
@pytest.mark.parametrize("name", ["fits.csv", "fits.xlsx"])
def test_a_report_holds_no_tables(tmp_path, name, tables):
    assert sets(report(tmp_path, name, *tables)) == []


def test_a_report_saved_again_under_a_title(tmp_path):
    book = openpyxl.Workbook()
    with report(tmp_path, "fits.csv", SOUND, REFUSED).open(encoding="utf-8-sig") as file:
        for row in [["Review"], [], *csv.reader(file)]:
            book.active.append([None, *reversed(row)])
    book.save(path := tmp_path / "review.xlsx")
    assert sets(path) == []


def test_a_range_of_a_report(tmp_path):
    found = sets(report(tmp_path, "fits.csv", REFUSED), "--range", "A1:K3")
    assert found == [("refused", ["Weibull", "Pareto"])]


def test_some_columns_of_a_report(tmp_path):
    rows = ["set,model,outcome,score", "x,A,consistent,8", "x,B,consistent,9", "y,C,refused,70", "y,D,refused,20"]
    (path := tmp_path / "extract.csv").write_text("\n".join(rows))
    assert sets(path) == [("unverified", ["A", "B"]), ("refused", ["C", "D"])]


def test_a_status_of_another_kind(tmp_path):
    (path := tmp_path / "fits.csv").write_text("criterion,range,status,model,AIC\nAIC,b,filed,A,8\nAIC,b,refused,B,9\n")
    assert sets(path) == [("unverified", ["A", "B"])]
