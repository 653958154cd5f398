import io

import pytest

from tests.support.formula_books import make_book
from tests.support.tables import command
from xlaic.batch.check import check_file
from xlaic.batch.outcome import Request, Tally
from xlaic.engine.rules import load_rules
from xlaic.reading.fingerprint import fingerprint
from xlaic.reports import Run, as_text

IN_THOUSANDS = [f"s{index},A,244,10,USD / s{index},B,100,10,$000" for index in range(100)]
RARE_FAULT = "rare,A,244,10,USD / rare,B,240,9,USD"
MANY_SETS = " / ".join(["set,model,AIC,n,unit", "sound,A,1,10,USD / sound,B,2,10,USD", *IN_THOUSANDS, RARE_FAULT])


def test_a_repeated_error_takes_two_lines_and_hides_no_other(check):
    lines = check(MANY_SETS).out.splitlines()
    assert "unit-differs" in lines[2]
    assert lines[3] == '    In 100 sets: "s0" (E5), "s1" (E7), "s2" (E9) and 97 more.'
    assert "error D205 sample-size-differs" in lines[4]
    assert {'  REFUSED: set "rare", 2 models by AIC', '  UNVERIFIED: set "sound", 2 models by AIC'} <= set(lines)
    assert len(lines) < 50


@pytest.mark.parametrize("form", ["text", "html"])
def test_all_leaves_nothing_out(form, check):
    assert "s57" not in check(MANY_SETS, "--format", form).out
    report = check(MANY_SETS, "--format", form, "--all").out
    assert all(f"(E{5 + 2 * index})" in report for index in range(100))
    assert "--all" not in report


@pytest.mark.parametrize("form", ["text", "html"])
def test_a_long_ranking_shows_its_best(form, check):
    table = " / ".join(["model,AIC", *(f"m{index}x,{100 if index < 4980 else 50}" for index in range(5000))])
    report = check(table, "--format", form).out
    assert ("m4980x" in report, "m0x" in report) == (True, False)
    assert "And 4,990 more models, with a weight of 0.5000 in all." in report
    assert "m0x" in check(table, "--format", form, "--all").out


def test_a_wrong_winner_comes_before_other_wrong_weights(check):
    slips = [f"s{index},A,{100 + index}.1,0.99 / s{index},B,{102 + index}.1,0.01" for index in range(30)]
    report = check(" / ".join(["set,model,AIC,weight", *slips, "z,A,100.1,0.27 / z,B,102.1,0.73"])).out
    assert 'The winner changes from "B" to "A"' in report.splitlines()[2]


def test_a_failure_is_written_before_the_next_file_is_checked(tmp_path):
    tables = {"sound": "A,1,10\nB,2,10", "bad": "A,1,10\nB,2,9", "last": "A,1,10\nB,3,10"}
    output, run, written_before = io.StringIO(), Run(load_rules(), Tally()), {}

    def reports():
        for name, rows in tables.items():
            written_before[name] = output.getvalue()
            (tmp_path / f"{name}.csv").write_text(f"model,AIC,n\n{rows}")
            report = check_file(str(tmp_path / f"{name}.csv"), Request())
            run.tally.add(report)
            yield report

    as_text.write(reports(), run, output)
    assert "sample-size-differs" in written_before["last"]
    text = output.getvalue()
    assert text.index("bad.csv") < text.index("sound.csv") < text.index("last.csv")
    assert f"Look first at:\n  {tmp_path / 'bad.csv'}: sample-size-differs at C3\n" in text


def test_a_set_with_no_name_takes_its_sheets(tmp_path, capsys):
    sheets = {name: {"A1": [["model", "AIC"], ["A", 1], ["B", score]]} for name, score in (("Motor", 2), ("Fire", "x"))}
    (tmp_path / "book.xlsx").write_bytes(make_book(sheets))
    text = command(capsys, "check", tmp_path).out
    assert text.index("error Fire!B3") < text.index('REFUSED: sheet "Fire"') < text.index('UNVERIFIED: sheet "Motor"')


def test_columns_that_were_set_aside_are_listed(check):
    table = "model,link,AIC,KS,empty / GLM,log,1,0.2, / GLM,inverse,2,0.3, / GAM,log,3,0.1, / GAM,inverse,4,0.4,"
    assert 'Labels are joined from 2 columns. Set aside: "KS" (other figures).' in check(table).out


@pytest.mark.parametrize(
    ("encoding", "label", "named"),
    [("cp1252", "Müller", "Windows-1252"), ("utf-16", "A", "UTF-16"), ("utf-8-sig", "Müller", ""), ("ascii", "A", "")],
)
def test_the_encoding_is_named_unless_it_is_utf_8(encoding, label, named, check):
    report = check(f"model,AIC / {label},1 / B,2", encoding=encoding).out
    assert report.partition("The text is read as ")[2].partition(",")[0] == named


@pytest.mark.parametrize(
    ("table", "says"),
    [
        ("model,AIC,BIC,weight / A,244,249,0.881 / B,238,253,0.119", 'BIC puts "A" first, not "B"'),
        ("model,AIC,BIC / A,240,249 / B,244,250 / C,241,253 / D,246,255", 'Both put "A" first'),
        ("model,AIC,BIC / A,244,249 / B,240,249.000001 / C,241,253 / D,246,255", 'Both put "B" first'),
        ("model,AIC,BIC / A,240.000001,249 / B,240,250 / C,241,253 / D,246,255", 'Both put "A" first'),
        ("model,AIC,BIC / A,244,249 / B,238,253", None),
        ("model,AIC,BIC,dAIC,dBIC / A,244,249,6,0 / B,238,253,0,4", None),
    ],
)
def test_the_authors_other_criterion(table, says, check):
    report = check(table).out
    assert f"{says}. Add --criterion BIC" in report if says else "the author ranked" not in report


def test_a_vast_ratio_is_put_in_words(check):
    report = check("model,AIC / A,200000 / B,334800").out
    assert "over a million times" in report
    assert "10^" not in report


@pytest.mark.parametrize(
    ("records", "says"),
    [([1, 5], "they number 2 against 3"), ([1, 5, 7], "add up to 13 against 12"), ([2, 3, 7], "another spread")],
)
def test_fingerprints_are_put_in_words(records, says, check):
    rest = fingerprint([1, 5, 6])
    report = check(f"model,AIC,fingerprint / A,1,{rest} / B,2,{rest} / C,3,{fingerprint(records)}").out
    assert says in report
    assert "sumsq" not in report
