"""The tolerances and limits of cells, numbers and fingerprints, each with an input on either side of it."""

import math

from tests.support.sheets import outcome, rows_of, sheet, verdicts
from xlaic.engine.rules import load_rules
from xlaic.reading.cells import quoted
from xlaic.reading.fingerprint import parse_fingerprint
from xlaic.reading.numerals import to_number
from xlaic.reading.terms import parse_terms


def scale(total, squares):
    """Against four records of 1,000."""
    return parse_fingerprint(f"n=4 sum={total} sumsq={squares}").scale_of(parse_fingerprint("n=4 sum=4000 sumsq=4e6"))


def test_the_same_records_agree_to_nine_digits():
    assert scale(4000.000003, 4e6) == 1
    assert scale(4000.000005, 4e6) is None


def test_records_in_another_unit_agree_to_seven_digits():
    assert scale(4.0000003, 4) == 0.001
    assert scale(4.0000005, 4) is None


def test_a_factor_within_a_thousandth_of_one_is_held_to_nine_digits():
    assert scale(4008.00004, 4 * 1002**2) == 1.002
    assert scale(4002.00004, 4 * 1000.5**2) is None


def test_a_fingerprint_has_under_200_letters():
    assert parse_fingerprint("n=4 sum=4 sumsq=4.".ljust(199, "0")) == (4, 4, 4, None)
    assert parse_fingerprint("n=4 sum=4 sumsq=4.".ljust(200, "0")) is None


def test_a_numeral_has_under_400_letters():
    assert to_number("2.5".ljust(399, "0")) == 2.5
    assert to_number("2.5".ljust(400, "0")) is None


def test_a_unit_of_money_has_at_most_40_letters():
    is_money = load_rules().vocabulary.is_money
    assert is_money("USD".ljust(31) + "thousands")
    assert not is_money("USD".ljust(32) + "thousands")


def test_a_quotation_has_at_most_120_letters():
    assert quoted("x" * 120) == f'"{"x" * 120}"'
    assert quoted("x" * 121) == f'"{"x" * 117}..."'


def test_a_product_of_terms_has_at_most_512_interactions():
    def crossed(count):
        return parse_terms(f"(a + b) * ({' + '.join(f'x{number}' for number in range(count))})")

    assert frozenset({"a", "x0"}) in crossed(256)
    assert frozenset({"a", "x0"}) not in crossed(257)


def test_terms_lie_within_21_brackets():
    assert parse_terms("(" * 21 + "age" + ")" * 21) == {frozenset({"age"})}
    assert parse_terms("(" * 22 + "age" + ")" * 22) == {frozenset({"(age)"})}


def bic(loglik, n):
    return round(2 * math.log(n) - 2 * loglik, 2)


def test_whole_log_likelihoods_are_exact_if_chance_would_give_whole_sizes_once_in_a_hundred():
    text = "Model|logLik|k|BIC / A|-40|2|{} / B|-41|2|{}"
    assert outcome(text.format(bic(-40, 15), bic(-41, 16))) == "A B; !implied-n-differs"
    assert outcome(text.format(bic(-40, 31), bic(-41, 32))) == "A B"


def test_beside_an_exact_aic_once_in_four_is_enough():
    def is_noted(n):
        (verdict,) = verdicts(sheet(rows_of(f"Model|logLik|k|n|AIC|BIC / A|-400|2|{n + 1}|804|{bic(-400, n)}")))
        return any(finding.cell == "F2" for finding in verdict.findings)

    assert is_noted(91)
    assert not is_noted(121)


def test_a_whole_chat_may_be_off_by_five_hundredths():
    def computed_with(chat):
        return outcome(
            f"Model|logLik|k|chat|QAIC / A|-400.25|2|2|{800.5 / chat + 6} / B|-500.25|2|2|{1000.5 / chat + 6}"
        )

    assert computed_with(2.04) == "A B"
    assert computed_with(2.2) == "A B; !score-mismatch"
