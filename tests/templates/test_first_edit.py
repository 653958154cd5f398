"""LibreOffice passes no change through a formula that it has yet to work out after loading, such as an array."""

import pytest

from tests.templates.workbooks import shipped
from xlaic.batch.relink import relink

EDITS = [
    ("severity", "claim_amount", 4e6),
    ("severity", "fit_from", 20_000),
    ("severity", "layer_limit", 30_000),
    ("severity", "model_family", "GPD"),
    ("compare", "criterion", "BIC"),
    ("frequency", "count_alike", "two"),
    ("frequency", "band_top", 2),
    ("compare", "fit_loglik", "-1281.9"),
    ("segments", "run_n", -1),
]


@pytest.mark.parametrize(("name", "edited", "value"), EDITS)
def test_the_first_edit_shows_what_a_full_recalculation_shows(name, edited, value, office, tmp_path):
    sample = shipped(name)
    (tmp_path / "book.xlsx").write_bytes(relink(sample.data, "libreoffice").data)
    sheet, cells = sample.places[edited]
    with office.open(tmp_path / "book.xlsx") as book:
        book.write(sheet, cells.partition(":")[0], value)
        shown = book.values()
        book.recalculate()
        for title, recalculated in book.values().items():
            assert shown[title] == pytest.approx(recalculated, rel=1e-6), title
