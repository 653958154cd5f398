import io
import math
import pickle

import numpy as np
import pandas as pd
import pytest

import xlaic

ROWS = [["model", "AIC"], ["A", 244], ["B", 238]]
FRAME = pd.DataFrame(ROWS[1:], columns=ROWS[0])
REFUSED = [["model", "AIC", "n"], ["A", 364, 60], ["B", 280, 48]]


@pytest.mark.parametrize(
    "table",
    [
        ROWS,
        ROWS[1:],
        [*ROWS[:2], [], ("B", np.float32(238), "a remark")],
        [{"model": "A", "AIC": 244}, {"AIC": "238", "model": "B"}],
        {"model": ["A", "B"], "AIC": np.array([244, 238])},
        {"A": 244, "B": 238},
        FRAME,
        FRAME.convert_dtypes(),
        FRAME.set_index("model"),
        FRAME.sort_values("AIC"),
        FRAME.set_index("model")["AIC"],
        pd.DataFrame({"AIC": [244, 238]}, index=["A", "B"]),
        pd.DataFrame(ROWS[1:]),
        pd.read_csv(io.StringIO("model,AIC,use,unit\nA,244,True,\nB,238,True,")),
    ],
)
def test_every_shape_of_table(table):
    result = xlaic.compare(table)
    assert result.status == "unverified"
    assert result.weights == pytest.approx({"A": 0.04742587, "B": 0.95257413})
    assert result.ratio("b", "a") == pytest.approx(math.exp(3))


@pytest.mark.parametrize("missing", [None, math.nan, pd.NA, True, np.True_])
def test_a_missing_or_boolean_score_refuses(missing):
    assert xlaic.compare([*ROWS, ["C", missing]]).status == "refused"


def test_a_refusal_raises_only_when_a_number_is_asked_for():
    result = xlaic.compare(REFUSED)
    assert (result.status, result.findings[0].cell) == ("refused", "C3")
    with pytest.raises(xlaic.Refused, match="n = 48") as refusal:
        _ = result.weights
    with pytest.raises(xlaic.Refused):
        result.ratio("A", "B")
    assert pickle.loads(pickle.dumps(refusal.value)).findings == refusal.value.findings


def test_numeric_labels_and_unknown_ones():
    weights = xlaic.compare([[2, 120], [1, 120]]).weights
    assert (weights[1], weights["2"], 3 in weights) == (0.5, 0.5, False)


def test_it_displays_in_a_terminal_and_a_notebook():
    result = xlaic.compare([*ROWS, ["<b>\x1b[2J", 250]])
    assert repr(result).splitlines()[:3] == [
        "UNVERIFIED: 3 models by AIC",
        "  rank  model       AIC  delta  weight  cumulative  95% set",
        "     1  B        238.00   0.00  0.9503      0.9503      yes",
    ]
    assert "\x1b" not in repr(result)
    assert "<td>&lt;b&gt;" in result._repr_html_()
    assert "sample-size-differs" in xlaic.compare(REFUSED)._repr_html_()
