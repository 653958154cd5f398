"""Tables as consoles and typesetters print them. Those written here are synthetic."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.sheets import alarms, verdicts
from tests.support.tables import DATA
from xlaic.batch.check import check_file
from xlaic.batch.outcome import Request
from xlaic.engine.rules import load_rules
from xlaic.files.delimited import read_delimited
from xlaic.files.sheet import Sheet

STATA = """\
. estimates stats m1 m2

Akaike's information criterion and Bayesian information criterion

-----------------------------------------------------------------------------
       Model |          N   ll(null)  ll(model)      df        AIC        BIC
-------------+---------------------------------------------------------------
          m1 |      1,250    -760.11    -731.52       3    1469.04   1484.433
          m2 |      1,250          .     -728.9       5     1467.8   1493.454
-----------------------------------------------------------------------------
Note: BIC uses N = number of observations. See [R] BIC note.
"""
ACROSS = """\
----------------------------------------------
    Variable |      m1              m2
-------------+--------------------------------
         age |  .01234567***    .01334567***

      smoker |                  .51234567*
-------------+--------------------------------
         aic |    1469.04          1467.8
----------------------------------------------
      Legend: * p<0.05; ** p<0.01; *** p<0.001
"""
KNITTED = """\
##    Model df     AIC  logLik   Test L.Ratio p-value
## m1     1  3 1469.04 -731.52
## m2     2  5 1467.80 -728.90 1 vs 2    5.24  0.0728
"""
MARKDOWN = "| Model  |        AIC |\n|---|--:|\n| m1     |    1469.04 |\n| **m2** | **1467.8** |\n"
UNALIGNED = "df  AIC\nm1  3 1469.04\nm2  5 1467.80\n"
LATEX = "\\begin{tabular}{lr}\n\\hline\nModel & AIC \\\\\nm1 & 1469.04 \\\\\nm2 & \\textbf{1467.8} \\\\\n\\end{tabular}"


def read(text):
    return verdicts(read_delimited(text.encode(), load_rules().vocabulary))


def scores(found):
    return [dict(zip(verdict.labels, verdict.scores, strict=True)) for verdict in found]


@pytest.mark.parametrize("text", [STATA, STATA.partition("\n")[2], MARKDOWN, ACROSS, KNITTED, UNALIGNED, LATEX])
def test_a_printed_table(text):
    assert scores(read(text)) == [{"m1": 1469.04, "m2": 1467.8}]
    assert not alarms(read(text))


def test_numbered_columns_over_t_statistics():
    text = "        (1)      (2)\n       cost     cost\n     (-4.1)   (-4.0)\n\nAIC  1469.0   1467.8\n"
    assert scores(read(text)) == [{"(1)": 1469.0, "(2)": 1467.8}]


def test_a_fault_in_a_pasted_printout_is_placed_at_its_line():
    lines = STATA.replace("1,250          .", "1,241          .").splitlines()
    assert ("sample-size-differs", "B9") in alarms(verdicts(Sheet("Log", [[None, line] for line in lines])))


def test_a_failed_fit_stays_in_the_table():
    assert alarms(read("Model   k     AIC\nm1      3  1469.0\nm2         failed\nm3      5  1467.8\n"))


@pytest.mark.parametrize(
    ("name", "first"),
    [
        ("aic", {"m1": 548.8513, "m2": 471.4084, "m3": 388.7416}),
        ("data_frame", {"District only": 548.8513, "District + Age": 471.4084, "All three": 388.7416}),
        ("tibble", {"District only": 549, "District + Age": 471, "All three": 389}),
        ("drop1", {"<none>": 388.74, "District": 396.61, "Age": 467.61, "Group": 471.41}),
        ("step", {"- Age:Group": 388.74, "<none>": 396.23, "- District": 404.17}),
        ("gofstat", {"1-mle-gamma": 2511.25, "2-mle-lnorm": 2526.639, "3-mle-weibull": 2514.449}),
        ("fitdist", {"fg": 2511.25, "fl": 2526.639, "fw": 2514.449}),
        ("glm", {"m1": 548.85, "m2": 471.41, "m3": 388.74}),
    ],
)
def test_what_r_prints(name, first):
    report = check_file(str(DATA / "printouts" / f"{name}.txt"), Request())
    assert scores(verdict for _, verdict in report.sets())[0] == first
    assert (report.outcome, list(report.findings)) == ("unverified", [])


def test_summaries_of_r_show_the_rows_that_a_fit_dropped():
    report = check_file(str(DATA / "printouts" / "missing_rows.txt"), Request())
    assert [rule for rule, _ in alarms(verdict for _, verdict in report.sets())] == ["sample-size-differs"]


@pytest.mark.parametrize(
    "summary",
    [
        "> summary(m{0})\nLinear mixed model fit by REML\n     AIC  logLik\n  146{0}.5  -728.9\n",
        "> summary(m{0})\nglm(formula = y ~ x, data = year{0})\n(Intercept)  1.2\nAIC: 146{0}.5\n",
        STATA.replace("estimates stats m1 m2", "logit y{0} x").replace(STATA.splitlines()[8], "").replace("m1", " ."),
    ],
)
def test_summaries_that_may_not_compare_are_declined(summary, tmp_path):
    (tmp_path / "log.txt").write_text(summary.format(1) + summary.format(2))
    report = check_file(str(tmp_path / "log.txt"), Request())
    assert [finding.rule for finding in report.findings] == ["blocks-not-compared"]
    assert all(len(verdict.labels) == 1 for _, verdict in report.sets())


LABELS = ["m1", "Model 2", "Burr XII", "age + area", "inverse Gaussian", "fit.gamma"]


@given(
    st.permutations(LABELS),
    st.lists(st.integers(90_000, 110_000), min_size=2, max_size=6),
    st.integers(1, 4),
    st.booleans(),
)
def test_aligned_columns_read_back(labels, cents, gap, has_label_header):
    made = {label: cent / 100 for label, cent in zip(labels, cents, strict=False)}
    rows = [
        ("Model" * has_label_header, "Resid. Dev", "AIC"),
        *((label, "12.5", f"{x:.2f}") for label, x in made.items()),
    ]
    widths = [max(map(len, column)) + gap for column in zip(*rows, strict=True)]
    lines = [label.ljust(widths[0]) + rest.rjust(widths[1]) + score.rjust(widths[2]) for label, rest, score in rows]
    assert scores(read("\n".join(lines))) == [made]


PIECES = ["AIC", "AIC:", "df", "Model", "m1", "1", "2.5", ".", "  ", "  ", " ", "\n", "\n", "|", "---", "> ", "#", "="]


@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=60).map("".join))
def test_no_text_breaks_the_reader(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "printout.txt"
    path.write_text(text)
    assert "could not be checked" not in (check_file(str(path), Request()).error or "")


def test_a_header_with_numbers_under_a_title():
    text = "Results\n        Model 1   Model 2\nk             2         3\nAIC       828.7     825.8\n"
    assert scores(read(text)) == [{"Model 1": 828.7, "Model 2": 825.8}]
