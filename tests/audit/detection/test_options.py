"""The options for when the finder guessed wrong, through the command line."""

import json
import subprocess
import sys

import openpyxl


def sets(path, *options):
    command = [sys.executable, "-m", "xlaic", "check", str(path), "--format", "json", *options]
    (report,) = json.loads(subprocess.run(command, capture_output=True, check=False).stdout)["files"]
    return [{model["label"]: model["score"] for model in each["models"]} for each in report["sets"]]


def written(folder, text, encoding="utf-8"):
    (path := folder / "fits.csv").write_text(text, encoding=encoding)
    return path


def test_a_column_by_header_or_letter(tmp_path):
    path = written(tmp_path, "Fits\nModel,Fit,Old AIC\nA,244,1\nB,238,2\n")
    for name in ("Fit", "B"):
        assert sets(path, "--column", f"AIC={name}") == [{"A": 244, "B": 238}]


def test_a_label_that_is_the_letter_does_not_turn_a_range(tmp_path):
    path = written(tmp_path, "Model,Fit\nA,244\nB,238\nC,1\n")
    assert sets(path, "--range", "A1:B3", "--column", "AIC=B") == [{"A": 244, "B": 238}]


def test_a_row_by_its_header(tmp_path):
    assert sets(written(tmp_path, ",A,B\nFit,244,238\n"), "--column", "AIC=Fit") == [{"A": 244, "B": 238}]


def test_a_column_that_is_to_give_no_sets(tmp_path):
    path = written(tmp_path, "Region,Model,AIC\nnorth,A,244\nsouth,B,238\n")
    assert sets(path) == [{"A": 244}, {"B": 238}]
    assert sets(path, "--column", "other=Region") == [{"A": 244, "B": 238}]


def test_either_answer_about_unclear_groups(tmp_path):
    path = written(tmp_path, "Model,AIC\nA,828\nB,825\n,\nC,1064\nD,1059\n")
    assert sets(path, "--groups", "apart") == [{"A": 828, "B": 825}, {"C": 1064, "D": 1059}]
    assert sets(path, "--groups", "together") == [{"A": 828, "B": 825, "C": 1064, "D": 1059}]


def test_the_decimal_mark(tmp_path):
    path = written(tmp_path, "Model;AIC\nA;1.244\nB;1.238\n")
    assert sets(path) == [{"A": None, "B": None}]
    assert sets(path, "--decimal", "comma") == [{"A": 1244, "B": 1238}]
    assert sets(path, "--decimal", "point") == [{"A": 1.244, "B": 1.238}]


def test_the_encoding(tmp_path):
    path = written(tmp_path, "Model,AIC\nГамма,244\nB,238\n", "cp1251")
    assert sets(path, "--encoding", "cp1251") == [{"Гамма": 244, "B": 238}]


def test_a_range_with_merged_cells(tmp_path):
    book = openpyxl.Workbook()
    for row in [["Fits"], ["Book", "Model", "AIC"], ["Motor", "A", 244], [None, "B", 238], ["Home", "A", 90]]:
        book.active.append(row)
    book.active.merge_cells("A3:A4")
    book.save(path := tmp_path / "fits.xlsx")
    assert sets(path, "--range", "A2:C5", "--column", "set=Book") == [{"A": 244, "B": 238}, {"A": 90}]
