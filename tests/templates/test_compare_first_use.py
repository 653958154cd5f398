"""The first things that a new user does to the compare and segments workbooks."""

import pytest
from openpyxl.utils import get_column_letter

from tests.support.tables import command
from tests.templates.compare_cases import BASIS, rescaled_with_records
from tests.templates.workbooks import Filling, akaike, shipped, shipped_path
from xlaic.batch.relink import relink

LABELS = ["Gamma", "Lognormal", "Burr"]
AICS = [828.74, 826.1, 824.76]
FIGURES = {"fit_model": LABELS, "fit_loglik": [-412.37, -411.05, -409.38], "fit_k": [2, 2, 3], "fit_n": [48] * 3}
WEIGHTS = pytest.approx(akaike(dict(zip(LABELS, AICS, strict=True))))
NEAREST = 'The nearest is "Lognormal, power".'


def cleared():
    return Filling("compare").clear("fit_inputs")


def pasted_over(columns):
    """The sample, with only its first three rows replaced in these columns."""
    return Filling("compare").set(**{name: dict(enumerate(values)) for name, values in columns.items()})


@pytest.mark.parametrize("name", ["compare", "segments"])
def test_it_opens_green(name):
    assert shipped(name).flags == {"ALL CHECKS PASS"}
    assert shipped(name)["master_reason"] == ""


def test_check_says_nothing_of_tracing_since_the_figures_are_typed(capsys):
    assert "raced" not in command(capsys, "check", shipped_path("compare")).out


def test_the_whole_sample_is_on_the_first_screen_of_fits():
    sheet, left, top, right, _ = Filling("compare").cells("fit_inputs")
    last = max(cell.column for row in sheet.iter_rows(top, top + 4, left, right) for cell in row if cell.value)
    headers = " ".join(sheet.cell(top - 1, column).value for column in range(left, last + 1))
    assert headers == "model loglik k n AIC BIC data response observation unit likelihood"
    assert sum(sheet.column_dimensions[get_column_letter(column)].width for column in range(1, last + 1)) <= 160


def test_a_cleared_workbook_says_where_to_start():
    assert cleared().calc()["master_reason"].startswith("Fits is empty. Type or paste each model's")


@pytest.mark.parametrize(
    ("typed", "to_fill"),
    [
        ({"fit_model": LABELS, "fit_stated_aic": AICS}, "n, data, response"),
        (FIGURES, "data, response"),
        ({**FIGURES, **{f"fit_{key}": [value] * 3 for key, value in BASIS.items()}}, "unit"),
    ],
)
def test_three_typed_fits_are_ranked_and_the_flag_names_what_is_left(typed, to_fill):
    book = cleared().set(**typed).calc()
    assert book.weights() == WEIGHTS
    assert book["master_flag"].startswith("CHECKS PASS, with")
    assert to_fill in book["master_reason"]
    assert "ynthetic" not in book.text("Sign-off")


def test_doing_what_the_flag_says_turns_it_green():
    basis = {f"fit_{key}": [value] * 3 for key, value in {**BASIS, "unit": "EUR"}.items()}
    book = cleared().set(**FIGURES, **basis).calc()
    assert book.flags == {"ALL CHECKS PASS"}
    assert book.check("--strict") == 0


def test_the_basis_of_the_sample_does_not_vouch_for_other_fits():
    filling = pasted_over(FIGURES).clear("fit_inputs", 3).clear("fit_inputs", 4)
    book = filling.calc()
    assert book.weights() == WEIGHTS
    assert book["master_reason"].startswith('The entries are your own, but the sample is still in column "data"')
    assert filling.set(fit_data=["motor 2025"] * 3).calc().flags == {"ALL CHECKS PASS"}


def test_part_of_the_sample_alone_is_still_green():
    assert Filling("compare").clear("fit_inputs", 0).calc().flags == {"ALL CHECKS PASS"}


@pytest.mark.parametrize("name", ["pick_first", "pick_second"])
def test_a_mistyped_pick_spoils_only_its_sentence(name):
    book = Filling("compare").set(**{name: "Log normal, power"}).calc()
    assert NEAREST in book.text("Ranking")
    assert book.weights() == shipped("compare").weights()


def test_a_pick_that_is_excluded():
    filling = Filling("compare").set(fit_use={0: "no"}, fit_reason={0: "too simple"})
    assert '"Gamma, no factors" is excluded' in filling.set(pick_first="Gamma, no factors").calc().text("Ranking")


def test_a_mistyped_selection_has_its_reason_under_the_flag():
    assert NEAREST in Filling("compare").set(selected_model="Log normal, power").calc()["master_reason"]


def test_a_selection_among_the_lists_is_looked_up_on_records():
    book = rescaled_with_records().clear("fit_inputs").set(record_label_1="Pareto", selected_model="Paretto").calc()
    assert '"Pareto"' in book["master_reason"]


def test_mistyped_labels_in_segments():
    assert Filling("segments").set(set_run={1: "age + powr"}).calc()["master_reason"].startswith("Sets!D8")
    assert '"Pooled"' in Filling("segments").set(selected_model="Poled").calc()["master_reason"]


def test_the_first_steps_in_libreoffice(office, tmp_path):
    (tmp_path / "book.xlsx").write_bytes(relink(shipped("compare").data, "libreoffice").data)
    with office.open(tmp_path / "book.xlsx") as book:
        book.write(*shipped("compare").places["pick_first"], "Log normal, power")
        assert any(NEAREST in str(text) for text in book.sheet("Ranking").values())
        book.write(*shipped("compare").places["pick_first"], None)
        book.write("Fits", "B8:L12", None)
        for row, (label, aic) in enumerate(zip(LABELS, AICS, strict=True), 8):
            book.write("Fits", f"B{row}", label)
            book.write("Fits", f"F{row}", aic)
        shown = book.sheet("Ranking")
    assert shown["B3"].startswith("CHECKS PASS, with")
    assert "n, data, response" in shown["B4"]
    assert any('"Burr" to "Lognormal" is 1.954' in str(text) for text in shown.values())  # exp(1.34 / 2)
