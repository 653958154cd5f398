"""Each threshold of the reader, with a synthetic table on either side of it."""

import math

import pytest

from tests.support.sheets import outcome, reading, rows_of, sheet, verdicts
from xlaic.engine.rules import load_rules
from xlaic.reading.models import read_table
from xlaic.reading.models.account import account

TWO = "Model|AIC / A|244.2 / B|238.6"
FULL = "Model|logLik|k|AIC / A|-120.1|2|244.2 / B|-116.3|3|238.6"


def table(header, rows):
    return " / ".join([header, *("|".join(map(str, row)) for row in rows)])


def reading_of_range(text):
    return " ".join(account(read_table(sheet(rows_of(text)).rows, load_rules().vocabulary)))


# Rows


def test_at_most_eight_bare_figures_under_the_models_are_summaries():
    assert outcome(FULL + " / |||0.5" * 8) == "A B"
    assert "!label-blank" in outcome(FULL + " / |||0.5" * 9)


def test_a_heading_reaches_over_four_empty_rows():
    text = "Model|AIC / Motor:{0} / A|244.2 / B|238.6 / Home:{0} / C|240.4 / D|242.4"
    assert outcome(text.format(" / ." * 4)) == "A B; C D"
    assert outcome(text.format(" / ." * 5)) == "A B C D"


def test_three_words_may_head_a_section_where_four_are_a_note():
    text = "Model|AIC / Motor: / A|244.2 / B|238.6 / {} / A|290.4 / B|292.4"
    assert outcome(text.format("Total: both books")) == "A B; A B"
    assert outcome(text.format("Total: all our books")) == "A B A B; !label-duplicate"


def test_a_setting_has_two_cells():
    text = "Model|Link|AIC / A|log|244.2 / B|log|238.6 / . / {}"
    assert outcome(text.format("X||70")) == "A B"
    assert outcome(text.format("X|log|70")) == "A B X"


def test_a_block_of_settings_has_at_most_three_rows():
    assert outcome(f"{TWO} / . / W|70 / X|71 / Y|72") == "A B"
    assert outcome(f"{TWO} / . / W|70 / X|71 / Y|72 / Z|73") == "A B W X Y Z; !groups-unclear"


def test_a_setting_is_under_a_third_of_every_score():
    assert outcome(f"{TWO} / . / X|79") == "A B"
    assert outcome(f"{TWO} / . / X|80") == "A B X"


def test_a_sentence_has_four_words():
    assert outcome(f"{TWO} / Fitted by our team.") == "A B"
    assert "!score-blank" in outcome(f"{TWO} / Fitted by us.")


def test_plain_words_are_a_note_if_25_letters_longer_than_any_label():
    assert outcome(f"{TWO} / Fitted by the pricing teams") == "A B"
    assert "!score-blank" in outcome(f"{TWO} / Fitted by the pricing team")


def test_a_summary_may_miss_by_five_hundredths():
    assert outcome("Model|AIC / A|244.2 / B|238.04 / Min|238") == "A B"
    assert outcome("Model|AIC / A|244.2 / B|238.06 / Min|238") == "A B Min; !row-may-be-summary"


def test_a_minimum_within_a_quarter_of_the_spread_may_be_out_of_date():
    assert outcome(f"{TWO} / Min|237.3") == "A B Min; !row-may-be-summary"
    assert outcome(f"{TWO} / Min|237.1") == "A B Min"


def test_figures_within_a_factor_of_three_are_a_models():
    assert outcome(f"{FULL} / . / X|-350||700").startswith("A B X")
    assert outcome(f"{FULL} / . / X|-375||750") == "A B"


def test_a_title_of_workings_has_at_most_four_words():
    assert outcome(f"{TWO} / Workings for the fits / X|240") == "A B"
    assert "!score-blank" in outcome(f"{TWO} / Workings for all the fits / X|240")


def test_five_numbers_with_no_caption_show_a_list_of_records():
    text = "Model|A|B|C / AIC|244.2|238.6|250"
    assert outcome(text + " / |||251" * 5) == "A B"
    assert outcome(text + " / |||251" * 4) == "A B C"


def test_the_header_of_a_range_is_among_its_first_30_rows():
    assert "AIC B" in reading_of_range("Draft / " * 29 + TWO)
    assert "AIC B" not in reading_of_range("Draft / " * 30 + TWO)


# Headers and labels


def test_a_loose_header_has_at_most_four_words():
    assert outcome("Model|AIC north east motor / A|244.2 / B|238.6") == "A B"
    assert outcome("Model|AIC north east motor fleet / A|244.2 / B|238.6") == ""


def test_a_loose_header_has_at_most_40_letters():
    assert outcome(f"Model|AIC {'x' * 36} / A|244.2 / B|238.6") == "A B"
    assert outcome(f"Model|AIC {'x' * 37} / A|244.2 / B|238.6") == ""


def test_a_header_with_brackets_has_at_most_120_letters():
    assert outcome(f"Model|AIC ({'x' * 114}) / A|244.2 / B|238.6") == "A B"
    assert outcome(f"Model|AIC ({'x' * 115}) / A|244.2 / B|238.6") == ""


@pytest.mark.parametrize(("first", "count"), [(1899, 1), (1900, 2), (2098, 2), (2099, 1)])
def test_years_may_stand_in_the_upper_row_of_a_header(first, count):
    found = verdicts(sheet(rows_of(f"|{first}|{first + 1} / Model|AIC|AIC / A|244.2|290.4 / B|238.6|282.4")))
    assert len(found) == count


def test_a_score_over_twelve_rows_of_words_heads_nothing():
    def pending(count):
        return table("Thing|AIC", [*([f"m{row}", "to do"] for row in range(count)), ["A", 244.2], ["B", 238.6]])

    assert outcome(pending(11)).endswith("A B; !score-not-a-number")
    assert outcome(pending(12)) == ""


def test_three_columns_of_ours_have_the_headers_taken_at_their_word():
    text = "Model|loglik|k|AIC|data|response|{} / A|412.4|2|828.8|x|y|USD / B|410.1|3|826.2|x|y|USD"
    assert outcome(text.format("Paid in")) == "A B"
    assert "!score-mismatch" in outcome(text.format("unit"))


def test_a_setting_of_four_digits_completes_a_label():
    assert outcome("Model|Span|AIC / GAM|0.25|244.2 / GAM|0.75|238.6") == "GAM / 0.25 GAM / 0.75"
    assert outcome("Model|Span|AIC / GAM|0.251|244.2 / GAM|0.752|238.6") == "GAM GAM; !label-duplicate"


def test_a_running_number_has_at_most_nine_digits():
    text = "By|Run|AIC / me|{}1|244.2 / me|{}2|238.6"
    assert outcome(text.replace("{}", "12345678")) == "123456781 123456782"
    assert outcome(text.replace("{}", "123456789")) == "row 2 row 3"


def test_the_account_lists_twelve_columns():
    def with_others(count):
        return reading(table("Model|AIC" + "|x" * count, [["A", 244.2, *[7] * count], ["B", 238.6, *[7] * count]]))

    assert "more" not in with_others(12)
    assert with_others(13).endswith("and 1 more.")


# Columns


def fits(count, wrong=()):
    """Each model's label, log-likelihood, k and AIC. The scores of the wrong ones are 7 too high."""
    rows = [(f"m{row}", -400.25 - row, 2 + row % 3) for row in range(count)]
    return [(*fit, 2 * fit[2] - 2 * fit[1] + 7 * (row in wrong)) for row, fit in enumerate(rows)]


def test_30_unknown_columns_are_tried():
    def after(count):
        return reading(table("Model" + "|x" * count + "|Fit|k|AIC", [(m, *[7] * count, *f) for m, *f in fits(3)]))

    assert "is read as the log-likelihood" in after(29)
    assert "is read as the log-likelihood" not in after(30)


def test_the_first_20_rows_show_what_a_column_is():
    assert "loglik B" in reading(table("Model|Fit|k|AIC", fits(60, wrong=[*range(9), *range(20, 60)])))
    assert "loglik B" not in reading(table("Model|Fit|k|AIC", fits(60, wrong=range(10))))


def test_an_unknown_column_is_k_if_four_scores_in_five_follow():
    assert "k C" in reading(table("Model|logLik|Size|AIC", fits(10, wrong=range(2))))
    assert "k C" not in reading(table("Model|logLik|Size|AIC", fits(10, wrong=range(3))))


def test_a_column_headed_as_parameters_is_k_if_half_the_scores_follow():
    header = "Model|logLik|Total_Parameters|AIC"
    assert "k C" in reading(table(header, fits(4, wrong=[0])))
    assert "k C" in reading(table(header, fits(4, wrong=[0, 1])))
    assert "k C" not in reading(table(header, fits(4, wrong=[0, 1, 2])))


def test_a_deviance_is_the_fit_if_it_leaves_a_whole_k_in_most_rows():
    def with_wrong(*wrong):
        return reading(table("Model|Deviance|AIC", [(m, -2 * loglik, aic) for m, loglik, _, aic in fits(4, wrong)]))

    assert "loglik B" in with_wrong(0)
    assert "loglik B" not in with_wrong(0, 1)


def with_bic(header, sizes, listed=()):
    """Each BIC is that of its size. A last column holds what is listed."""
    rows = [
        (label, loglik, k, round(k * math.log(n) - 2 * loglik, 3), *listed[row : row + 1])
        for row, ((label, loglik, k, _), n) in enumerate(zip(fits(len(sizes)), sizes, strict=True))
    ]
    return reading(table(header, rows))


@pytest.mark.parametrize(("header", "size"), [("Size", 3), ("Total_Parameters", 4)])
def test_scores_may_imply_from_3_to_500_million_records(header, size):
    is_k = ["k C" in with_bic(f"Model|logLik|{header}|BIC", [n] * size) for n in (2, 3, 400_000_000, 600_000_000)]
    assert is_k == [False, True, True, False]


def test_an_unknown_column_is_n_if_most_scores_follow():
    assert "n E" in with_bic("Model|logLik|k|BIC|Umfang", [50, 50, 50, 73], listed=[50] * 4)
    assert "n E" not in with_bic("Model|logLik|k|BIC|Umfang", [50, 50, 61, 73], listed=[50] * 4)


def test_a_column_is_no_n_if_half_as_many_records_again_would_give_the_scores():
    def with_size(n):
        rows = [(m, loglik, k, round(aic + 2 * k * (k + 1) / (n - k - 1), 2), n) for m, loglik, k, aic in fits(2)]
        return reading(table("Model|logLik|k|AICc|Umfang", rows))

    assert "n E" in with_size(400)
    assert "n E" not in with_size(900)


def test_a_column_headed_as_records_is_n_if_half_the_scores_follow():
    assert "n E" in with_bic("Model|logLik|k|BIC|Claims", [50, 51, 61, 73], listed=[50, 51, 52, 53])
    assert "n E" not in with_bic("Model|logLik|k|BIC|Claims", [50, 57, 61, 73], listed=[50, 51, 52, 53])


def test_three_rows_must_agree_on_an_n_that_is_not_stated():
    rows = [(label, loglik, k, round(k * math.log(50) - 2 * loglik, 3)) for label, loglik, k, _ in fits(3)]
    assert "loglik B" in reading(table("Model|Fit|k|BIC", rows))
    assert "loglik B" not in reading(table("Model|Fit|k|BIC", rows[:2]))


@pytest.mark.parametrize(("n", "is_read"), [(400_000_000, True), (600_000_000, False)])
def test_a_parameter_costs_at_most_20(n, is_read):
    rows = [(f"m{loglik}", loglik, 2, n, round(2 * math.log(n) - 2 * loglik, 3)) for loglik in (-400.25, -403.75)]
    assert ("loglik B" in reading(table("Model|Fit|k|n|BIC", rows))) == is_read


def test_rounding_may_put_a_score_a_little_below_its_fit():
    assert "the negative log-likelihood" in reading("Model|logLik|AIC / A|412|823 / B|410|819")
    assert "the negative log-likelihood" not in reading("Model|logLik|AIC / A|412|822 / B|410|818")


def test_a_count_of_records_reaches_ten():
    assert "n C" in reading("Model|AIC|Claims / A|244.2|10 / B|243.6|9")
    assert "n C" not in reading("Model|AIC|Claims / A|244.2|9 / B|243.6|8")


@pytest.mark.parametrize(("whole", "is_read"), [(200, True), (199, False)])
def test_the_first_200_rows_show_what_a_column_holds(whole, is_read):
    rows = [(f"m{row}", 244.2, 50 + row % 2) for row in range(whole)]
    assert ("n C" in reading(table("Model|AIC|Claims", [*rows, ("last", 244.2, 50.5)]))) == is_read


def with_df(*counts):
    """The true k are 12, 13 and 14."""
    rows = zip("ABC", (-400.25, -401.25, -402.25), counts, (824.5, 828.5, 832.5), strict=True)
    return reading(table("Model|logLik|df|AIC", rows))


def test_a_df_three_from_k_in_every_row_is_another_figure():
    assert "k C" in with_df(10, 9, 9)
    assert "k C" not in with_df(9, 9, 9)


def test_a_df_that_misses_k_by_nearly_a_constant_is_k():
    text = "Model|logLik|df|AIC / A|-400.25|7|824.5 / B|-401.25|8|{}"
    assert "k C" in reading(text.format(829.9))
    assert "k C" not in reading(text.format(830.3))


def test_a_df_that_rises_with_the_penalty_in_under_a_quarter_of_the_steps_is_residual():
    counts = [40, 41, 39, 38, 37, 36]
    rows = [(f"m{k}", -400.25, df, round(800.5 + k * math.log(50), 2)) for k, df in enumerate(counts, 1)]
    assert "k C" in reading(table("Model|logLik|df|BIC", rows[:5]))
    assert "k C" not in reading(table("Model|logLik|df|BIC", rows))


# The author's results


def under_w(*entries):
    return reading(table("Model|AIC|w", [(f"m{row}", 240.5 + row, entry) for row, entry in enumerate(entries)]))


def test_a_vague_column_holds_weights_if_three_steps_in_four_fall():
    assert "weight C" in under_w(0.2, 0.15, 0.1, 0.05, 0.06)
    assert "weight C" not in under_w(0.2, 0.15, 0.1, 0.11, 0.12)


def test_a_vague_column_holds_weights_if_they_add_up_to_nearly_one():
    assert "weight C" in under_w(29, 70)
    assert "weight C" in under_w(0.29, 0.7)
    assert "weight C" not in under_w(0.27, 0.7)


def test_weights_under_an_unknown_header_need_two_decimals():
    assert "weight C" in reading("Model|AIC|Share / A|238.61|0.73 / B|240.61|0.27")
    assert "weight C" in reading("Model|AIC|Share / A|238.61|73.1 / B|240.61|26.9")
    assert "weight C" not in reading("Model|AIC|Share / A|238.61|0.7 / B|240.61|0.3")


def test_weights_are_matched_with_the_first_twelve_scores():
    def after(count):
        rows = [["A", *[244.5] * count, 240.5, 0.4], ["B", *[240.5] * count, 244.5, 0.1]]
        return reading_of_range(table("Model" + "|AIC" * (count + 1) + "|w", rows))

    assert "does not hold weights" not in after(11)
    assert "does not hold weights" in after(12)


# Sets


def runs(header, *parts):
    rows = [
        (run, f"{run}{row}", *fit) for run, part in zip("vwxyz", parts, strict=False) for row, fit in enumerate(part)
    ]
    return reading(table(f"Lot|Model|AIC|{header}", rows))


def test_a_part_with_over_three_quarters_of_a_weight_is_a_set():
    assert '"Lot" gives the sets' in runs("weight", *[[(240.5, 0.556), (242.5, 0.204)]] * 3)
    assert '"Lot" gives the sets' not in runs("weight", *[[(240.5, 0.541), (242.5, 0.199)]] * 3)
    assert '"Lot" gives the sets' in runs("weight", *[[(240.5, 55.6), (242.5, 20.4)]] * 3)


def test_weights_above_one_and_a_half_are_percentages():
    assert '"Lot" gives the sets' in runs("weight", *[[(240.5, 1.4), (242.5, 0.2)]] * 2)
    assert '"Lot" gives the sets' not in runs("weight", *[[(240.5, 1.6), (242.5, 0.2)]] * 2)


def test_best_models_within_a_tenth_of_a_point_tie():
    first = [(238.6, 0), (240.6, 2)]
    assert '"Lot" gives the sets' not in runs("delta", first, [(238.68, 0), (241.68, 3)])
    assert '"Lot" gives the sets' in runs("delta", first, [(238.72, 0), (241.72, 3)])


def test_four_parts_in_five_must_have_results_of_their_own():
    sound = [[(best, 0), (best + 2, 2)] for best in (240.5, 250.5, 260.5, 270.5)]
    faulty = [(280.5, 5), (282.5, 9)]
    assert '"Lot" gives the sets' in runs("delta", *sound, faulty)
    assert '"Lot" gives the sets' not in runs("delta", *sound[:3], faulty, faulty)


def test_weights_start_afresh_within_three_hundredths_of_one():
    text = "Model|AIC|weight / A|240.5|{} / B|242.5|{} / C|250.5|0.731 / D|252.5|0.269"
    assert outcome(text.format(0.716, 0.264)) == "A B; C D"
    assert outcome(text.format(0.702, 0.258)) == "A B C D; !weight-wrong"


def statuses(first, second, names=("Kent", "Essex")):
    rows = []
    for name, score in zip(names, (first, second), strict=True):
        rows += [[f"Gamma ({name})", str(score)], [f"Burr ({name})", str(score + 2)]]
    return [verdict.status for verdict in verdicts(sheet([["Model", "AIC"], *rows]))]


ONE_SET, UNCLEAR, TWO_SETS = ["unverified"], ["refused"], ["unverified", "unverified"]


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (500, 529, ONE_SET),
        (500, 530, UNCLEAR),
        (500, 599, UNCLEAR),
        (500, 600, TWO_SETS),
        (9710, 10_000, ONE_SET),
        (9690, 10_000, UNCLEAR),
        (9010, 10_000, UNCLEAR),
        (8990, 10_000, TWO_SETS),
    ],
)
def test_groups_are_unclear_from_30_points_and_3_percent_and_apart_from_100_and_10(first, second, expected):
    assert statuses(first, second) == expected


def test_numbers_up_to_30_are_choices_of_model():
    assert statuses(500, 900, names=(29, 30)) == ONE_SET
    assert statuses(500, 900, names=(31, 32)) == TWO_SETS


def test_a_refusal_names_three_groups():
    def problem(*names):
        rows = [[f"{m} ({name})", str(500 + 25 * place)] for place, name in enumerate(names) for m in ("Gamma", "Burr")]
        (verdict,) = verdicts(sheet([["Model", "AIC"], *rows]))
        return verdict.findings[0].problem

    assert '"Kent", "Essex", "Devon"' in problem("Kent", "Essex", "Devon")
    assert '"Devon" and more' in problem("Kent", "Essex", "Devon", "Fife")


def test_three_rows_make_a_list_of_winners_that_nothing_announces():
    text = "Thing|Model|AIC / Alder|Gamma|812.2 / Birch|Burr|4420.1"
    assert outcome(f"{text} / Cedar|Pareto|210.9") == "Gamma; Burr; Pareto"
    assert outcome(text) == "Gamma Burr"


def test_a_title_of_winners_reaches_over_one_empty_row():
    text = "Selected curve for each class{} / Thing|Model|AIC / Glass|Gamma|812.2 / Storm|Burr|820.1"
    assert outcome(text.format(" / .")) == "Gamma; Burr"
    assert outcome(text.format(" / . / .")) == "Gamma Burr"
