"""Each bad file gets a message with its name and the cause, and the others are still reported."""

import io
import multiprocessing
import os
import re
import shutil
import subprocess
import sys
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.formula_books import make_book
from tests.support.tables import DATA, command
from xlaic.batch import folders
from xlaic.batch.check import check_file
from xlaic.batch.outcome import Request
from xlaic.files.limits import MAX_UNPACKED_BYTES

SOUND = DATA / "cases" / "worked" / "forty_claims.xlsx"
BOOK = make_book({"Fits": {"A1": [["model", "AIC"], ["A", 1], ["B", 2]]}})


def repacked(change, data=BOOK):
    output = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            new.writestr(name, change(name, old.read(name)))
    return output.getvalue()


def oversized():
    output = io.BytesIO(BOOK)
    with zipfile.ZipFile(output, "a") as package:
        package.writestr("xl/large.xml", "")
        package.getinfo("xl/large.xml").file_size = MAX_UNPACKED_BYTES + 1
    return output.getvalue()


def archive():
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w") as package:
        package.writestr("notes.txt", "hello")
    return output.getvalue()


STRAY = make_book({"Fits": {"A1": [["model", "AIC"], ["A", 1]], "XFD1048576": 1}})
FORMULA = make_book({"Fits": {"A1": "=1+1", "B1": "text"}})
DOCTYPE = b'<!DOCTYPE workbook [<!ENTITY a "b">]><workbook'
BAD = {
    "empty.xlsx": (b"", "empty"),
    "empty.csv": (b"", "empty"),
    "truncated.xlsx": (BOOK[:2000], "truncated"),
    "cut_sheet.xlsx": (repacked(lambda name, data: data[:-130] if "sheet1" in name else data), "damaged"),
    "locked.xlsx": (b"\xd0\xcf\x11\xe0" + bytes(600) + "EncryptedPackage".encode("utf-16-le"), "password"),
    "old_and_cut.xls": (b"\xd0\xcf\x11\xe0" + bytes(600), "damaged"),
    "text.xlsx": (b"model,AIC\nA,1\n", "name it .csv"),
    "workbook.csv": (BOOK, "workbook"),
    "archive.xlsx": (archive(), "not an Excel workbook"),
    "stray.xlsx": (STRAY, "XFD1048576"),
    "stray_unannounced.xlsx": (repacked(lambda _, data: data.replace(b"A1:XFD1048576", b"A1"), STRAY), "stray cell"),
    "oversized.xlsx": (oversized(), "the limit is"),
    "entities_in_texts.xlsx": (
        repacked(lambda _, data: data.replace(b"<sst", DOCTYPE[:-8] + b"sst"), FORMULA),
        "document type",
    ),
    "entities.xlsx": (repacked(lambda _, data: data.replace(b"<workbook", DOCTYPE, 1), FORMULA), "document type"),
}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_file(name, tmp_path, capsys):
    (tmp_path / name).write_bytes(BAD[name][0])
    ran = command(capsys, "check", tmp_path / name, SOUND, "--format", "json")
    bad, sound = ran.files
    assert (ran.status, ran.err, sound["outcome"]) == (2, "", "passed")
    assert bad["path"].endswith(name)
    assert BAD[name][1] in bad["error"]


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's caps on a process")
def test_all_are_refused_under_a_cap_on_memory_and_time(tmp_path):
    for name, (data, _) in BAD.items():
        (tmp_path / name).write_bytes(data)
    (tmp_path / "far.xlsx").write_bytes(make_book({"Fits": {"A1": 1, "CA1048576": 1}}))
    capped = ["sh", "-c", 'ulimit -v 500000; ulimit -t 10; exec "$@"', "sh", sys.executable, "-m", "xlaic"]
    done = subprocess.run([*capped, "check", tmp_path], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (2, "")
    assert done.stdout.endswith(f"{len(BAD) + 1} files: {len(BAD) + 1} unreadable.\n")
    assert "memory" not in done.stdout.replace(str(tmp_path), "")


def test_a_formatted_empty_cell_far_away_is_harmless(tmp_path):
    def paint(book):
        book.worksheets()[0].write_blank(1_048_575, 16_383, None, book.add_format({"bold": True}))

    (tmp_path / "b.xlsx").write_bytes(make_book({"Fits": {"A1": [["model", "AIC"], ["A", 1]]}}, prepare=paint))
    assert check_file(str(tmp_path / "b.xlsx"), Request()).outcome == "unverified"


def test_a_missing_file_and_an_unreadable_folder(tmp_path, capsys, monkeypatch):
    (tmp_path / "private").mkdir()
    shutil.copy(SOUND, tmp_path)
    scandir = os.scandir

    def guarded(path):  # root may read any folder, so permissions cannot stage this
        if str(path).endswith("private"):
            raise PermissionError(13, "Permission denied", path)
        return scandir(path)

    monkeypatch.setattr(os, "scandir", guarded)
    ran = command(capsys, "check", tmp_path, tmp_path / "gone.csv")
    assert ran.status == 2
    assert "private: unreadable. The folder cannot be read: Permission denied." in ran.out
    assert re.search("gone.csv: unreadable. The file cannot be read: (No such file|File not found|The system)", ran.out)
    assert "1 passed" in ran.out


class Fatal(str):
    """A path that ends the process which opens it."""

    def lower(self):
        os._exit(1)


def test_a_dead_worker_costs_only_its_own_file():
    jobs = [str(SOUND)] * 30
    jobs[13] = Fatal(SOUND)
    reports = list(folders.check_files(jobs, Request()))
    assert [report.outcome for report in reports] == ["passed"] * 13 + ["unreadable"] + ["passed"] * 16
    assert "died" in reports[13].error
    assert not multiprocessing.active_children()


@given(
    st.sampled_from(["sheet1.xml", "workbook.xml", ".rels", "Strings.xml"]), st.integers(0, 900), st.binary(max_size=4)
)
def test_a_damaged_part_is_read_or_named_as_damaged(tmp_path_factory, part, place, junk):
    path = tmp_path_factory.mktemp("damaged") / "book.xlsx"
    path.write_bytes(repacked(lambda name, d: d[:place] + junk + d[place + 3 :] if name.endswith(part) else d))
    assert "could not be checked" not in (check_file(str(path), Request()).error or "")
