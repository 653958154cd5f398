"""Whatever the layout, and whatever stands above it, the sample sizes reach the rules. The figures are synthetic."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.sheets import alarms, outcome, reading, rows_of, sheet, turned, verdicts
from xlaic.batch.check import check_file
from xlaic.batch.outcome import Request
from xlaic.functions import evaluate

TABLES = {
    "down": "Model|AIC|n / Gamma|1028.62|60 / Burr|1026.16|{n}",
    "log-likelihoods": "Model|n|LogL|k / Gamma|60|-512.31|2 / Burr|{n}|-510.08|3",
    "across": "Model|Gamma|Burr / LogL|-512.31|-510.08 / k|2|3 / n|60|{n} / AIC|1028.62|1026.16",
}
BLOCKS = {
    "stacked": "Gamma / LogL|-512.31 / k|2 / n|60 / AIC|1028.62 / . / Burr / LogL|-510.08 / k|3 / n|{n} / AIC|1026.16",
    "estimates": "Gamma / shape|1.3 / scale|500 / n|60 / AIC|1028.62 / . / Burr / shape|2 / n|{n} / AIC|1026.16",
    "named": "Model|Gamma / n|60 / AIC|1028.62 / . / Model|Burr / n|{n} / AIC|1026.16",
    "beside": "Gamma|||Burr / n|60||n|{n} / AIC|1028.62||AIC|1026.16",
}
LINES = [
    "Criterion|AIC / .",
    "Chosen by|AIC / .",
    "Method|AIC",
    "Chosen by|AIC|as last year / .",
    "Book|Motor / Ranked by|BIC / Year|2026 / .",
    "Criterion:|AIC / Year|2026 / Limit|1000000 / .",
]
SETS_IN_ROWS = [
    "Book|Gamma n|Gamma AIC|Burr n|Burr AIC / Motor|60|1028.6|{n}|1026.1 / Fire|50|900.1|50|903.2",
    "|Gamma||Burr / Book|n|AIC|n|AIC / Motor|60|1028.6|{n}|1026.1 / Fire|50|900.1|50|903.2",
    "Book|AIC Gamma|AIC Burr|Claims Gamma|Claims Burr / Motor|1028.6|1026.1|60|{n} / Fire|900.1|903.2|50|50",
    "Gamma AIC|Gamma n|Burr AIC|Burr n|Book / 1028.6|60|1026.1|{n}|Motor / 900.1|50|903.2|50|Fire",
]


def checked(tmp_path, text):
    path = tmp_path / "fits.csv"
    path.write_text("\n".join(",".join(row) for row in turned(turned(rows_of(text)))))
    return [verdict for table in check_file(str(path), Request()).tables for verdict in table.verdicts]


@pytest.mark.parametrize("line", LINES)
@pytest.mark.parametrize("layout", [*TABLES, *BLOCKS])
def test_a_line_that_states_the_criterion_is_no_header(tmp_path, line, layout):
    text = f"{line} / {(TABLES | BLOCKS)[layout]}"
    [sound] = checked(tmp_path, text.format(n=60))
    assert dict(zip(sound.labels, sound.scores, strict=True)) == pytest.approx({"Gamma": 1028.62, "Burr": 1026.16})
    assert not alarms([sound])
    assert {rule for rule, _ in alarms(checked(tmp_path, text.format(n=48)))} == {"sample-size-differs"}


@pytest.mark.parametrize("line", LINES[:4])
@pytest.mark.parametrize("layout", TABLES)
def test_nor_is_it_in_the_range_of_a_function(line, layout):
    cells = tuple(map(tuple, sheet(rows_of(f"{line} / {TABLES[layout].format(n=60)}")).rows))
    assert evaluate("AICWEIGHT", ["Burr", cells]) == pytest.approx(0.773819, abs=1e-6)  # 1 / (1 + exp(-1.23))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Copula|AIC / Gumbel|100 / Frank|102 / . / Margin|AIC / Gamma|800 / Beta|803", "Gumbel Frank; Gamma Beta"),
        ("Chosen by|AIC / AIC|100 / BIC|104 / Lasso|101", "AIC BIC Lasso"),
        ("Copula|AIC / Gumbel|100 / Frank|102 / . / theta|2 / tau|0.5 / n|60 / LogL|-49", "Gumbel Frank"),
    ],
)
def test_two_such_cells_over_models_are_a_header(text, expected):
    assert outcome(text) == expected


@pytest.mark.parametrize("layout", SETS_IN_ROWS)
@given(n=st.integers(40, 80))
def test_a_set_in_a_row_is_refused_just_if_its_sample_sizes_differ(layout, n):
    motor, fire = verdicts(sheet(rows_of(layout.format(n=n))))
    assert (motor.name, list(motor.labels), list(fire.scores)) == ("Motor", ["Gamma", "Burr"], [900.1, 903.2])
    assert {rule for rule, _ in alarms([motor])} == ({"sample-size-differs"} if n != 60 else set())
    assert not alarms([fire])


def test_a_fault_in_such_a_row_is_placed_in_its_cell():
    assert alarms(verdicts(sheet(rows_of(SETS_IN_ROWS[0].format(n=48))))) == {("sample-size-differs", "D2")}


def test_a_column_that_only_some_models_have_is_named():
    text = "Book|Gap|AIC Gamma|AIC Burr|Best / Motor|2.5|1028.6|1026.1|Burr / Fire|3.1|900.1|903.2|Gamma"
    assert 'not every model has its own: "Gap", "Best".' in reading(text)
    assert outcome(text) == "Gamma Burr; Gamma Burr"


def test_a_column_that_bears_the_name_of_a_set_goes_with_its_scores():
    text = "Model|north n|north AIC|south n|south AIC / Gamma|60|1028.6|50|826.1 / Burr|60|1026.1|48|823.2"
    assert alarms(verdicts(sheet(rows_of(text)))) == {("sample-size-differs", "D3")}


def test_a_column_past_an_empty_one_is_read_if_it_lines_up_with_the_models():
    table = "Model|AIC||Claims / Gamma|1028.6||60 / Burr|1026.1||48"
    assert outcome(table) == "Gamma Burr; !sample-size-differs"
    assert outcome(f"{table} / |||75") == "Gamma Burr"  # a list of its own
