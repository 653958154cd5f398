import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from xlaic.engine.rules import load_rules
from xlaic.errors import UnreadableFile
from xlaic.files.delimited import read_delimited


def rows(data, encoding=None):
    data = data.encode() if isinstance(data, str) else data
    return read_delimited(data, load_rules().vocabulary, encoding).rows


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("word", ["ΔAIC", "Paréto", "χ²", "模型", "Модель", "−", "Ã"])
def test_short_unicode_files(word, encoding):
    assert rows(f"Model,AIC\n{word},1\n{word},2\n".encode(encoding)) == [["Model", "AIC"], [word, "1"], [word, "2"]]


@pytest.mark.parametrize("word", ["Paréto", "Größe", "€", "“x”", "±"])
def test_short_windows_files(word):
    assert rows(f"Model;AIC\r\n{word};1,5\r\n".encode("cp1252"))[1] == [word, "1,5"]


@pytest.mark.parametrize(("word", "encoding"), [("Модель", "cp1251"), ("模型", "shift_jis"), ("Δ", "utf-16-le")])
def test_a_named_encoding(word, encoding):
    assert rows(f"Model,AIC\n{word},1\n".encode(encoding), encoding)[1] == [word, "1"]


@pytest.mark.parametrize(
    "text",
    [
        "Model;AIC\nA, B;1,5",
        "Model\tAIC\rA, B\t1,5\r",
        "Model|AIC\nA, B|1,5",
        'Model,AIC\n"A, B","1,5"',
        'Model, AIC\n"A, B", "1,5"',
        "sep=:\r\nModel:AIC\r\nA, B:1,5",
        '"Model" "AIC"\n"A, B" 1,5',
    ],
)
def test_separators(text):
    assert rows(text) == [["Model", "AIC"], ["A, B", "1,5"]]


def test_a_title_does_not_choose_the_separator():
    assert rows("Fits, by AIC, of 2025, final\nModel;AIC\nA;1,5\n")[2] == ["A", "1,5"]


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ('"df","AIC"\n"A",2,244.2', ["", "df", "AIC"]),
        ("Modnames,AIC\n2,A,244.2", ["", "Modnames", "AIC"]),
        ("(Intercept)\tAIC\n4\t1.2\t244.2", ["", "(Intercept)", "AIC"]),
    ],
)
def test_r_leaves_out_the_header_of_row_names(text, first):
    assert rows(text)[0] == first


def test_labels_do_not_choose_the_separator():
    assert rows("Model\tAIC\n" + "m;Δ;\t244\n" * 3)[1] == ["m;Δ;", "244"]


def test_a_harmless_quotation_mark():
    assert rows('Model\tAIC\n"null" model\t244.2\n')[1] == ["null model", "244.2"]


def test_a_comment_past_the_header():
    assert rows("Model,AIC\nA,244.2,best\n") == [["Model", "AIC", ""], ["A", "244.2", "best"]]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("Model,AIC\nA,244,2\nB,238,6", "Line 2 has 3 fields"),
        ("Covariates,AIC\nA,244,2\nB,238,6", "Line 2 has 3 fields"),
        ("Model,AIC,Notes\nA,1,244.2,slow", "Line 2 has 4 fields"),
        ("Model,AIC\nA,238.6\nARIMA(1,1,0),244.2", "Line 3 has 4 fields"),
        ('Model,AIC\n"A,244.2\nB,238.6\n', "quotation mark"),
        ('Model,AIC\n"A,244.2\n"B",238.6\nC,1', "quotation mark"),
        (" \n", "empty"),
        (b"", "empty"),
        (b"PK\x03\x04", "workbook"),
        ("Model,AIC".encode("utf-16-le"), "--encoding"),
    ],
)
def test_refusals_name_the_cause(data, cause):
    with pytest.raises(UnreadableFile, match=cause):
        rows(data)


@given(
    st.lists(st.text('abΔé ,;|\t"\n', min_size=1).map(lambda text: f"m{text}"), min_size=1, max_size=5),
    st.sampled_from("\t;,|"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from(["\n", "\r\n"]),
)
def test_what_is_written_reads_back(labels, separator, encoding, ending):
    table = [["Model", "AIC"], *([label, "244,2"] for label in labels)]
    csv.writer(text := io.StringIO(), delimiter=separator, lineterminator=ending).writerows(table)
    assert rows(text.getvalue().encode(encoding)) == table


PIECES = ["Model", "AIC", "k", "A", "1", "2.5", ",", ";", "\t", " ", '"', "'", "\n", "\r", "sep=", "Δ", "="]


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join) | st.binary(max_size=30))
def test_anything_is_a_rectangle_or_refused(data):
    try:
        read = rows(data)
    except UnreadableFile:
        return
    assert len(set(map(len, read))) <= 1
