"""Each threshold of the search, with a synthetic sheet on either side of it."""

from itertools import chain

from tests.support.sheets import alarms, outcome, reading, rows_of, sheet, verdicts
from xlaic.audit.detection import find_tables, read_range, survey
from xlaic.engine.rules import load_rules
from xlaic.reading.addresses import parse_area
from xlaic.reading.models.account import account
from xlaic.reading.models.view import Instructions

RULES = load_rules()
TWO = "Model|AIC / A|244.2 / B|238.6"
PRINTED = ["model    AIC", "m1     828.7", "m2     825.8"]


def gathered(text):
    """How the blocks on a sheet were read, or why they were not."""
    fits = sheet(rows_of(text))
    seen = survey([fits], {fits.name: find_tables(fits, RULES.vocabulary, Instructions())}, RULES, Instructions())
    sentences = chain.from_iterable(account(each.table) for each in seen.tables[fits.name])
    return " ".join([*sentences, *(finding.problem for finding in seen.findings)])


def two_blocks(body):
    """`body` has a slot for each model's score."""
    return gathered(f"Gamma / {body.format(828.7)} / . / Burr / {body.format(825.8)}")


def numbered_blocks(count):
    return gathered(" / ".join(f"Model {number} / AIC|{800.5 + number}" for number in range(count)))


def printed(lines, column=0):
    return verdicts(sheet([[""] * column + [line] for line in lines]))


# Tables


def test_a_numbered_list_of_over_30_bare_figures_is_data():
    rows = [[str(number), str(240.5 + number)] for number in range(1, 32)]
    assert len(verdicts(sheet(rows[:30], as_text=True))) == 1
    assert verdicts(sheet(rows, as_text=True)) == []


def test_a_range_of_over_a_million_rows_is_reported_by_its_used_part():
    def reported(area):
        return str(read_range(sheet(rows_of(TWO)), parse_area(area), RULES.vocabulary, Instructions()).area)

    assert reported("A1:B1000000") == "A1:B1000000"
    assert reported("A1:B1048576") == "A1:B3"


def test_the_account_names_a_note_within_eight_rows_of_the_table():
    assert "Note: by hand." in reading(TWO + " / ." * 7 + " / Note: by hand.")
    assert "Note: by hand." not in reading(TWO + " / ." * 8 + " / Note: by hand.")


def test_each_row_is_a_set_if_its_scores_lie_three_times_closer_than_a_columns():
    text = "Thing|AIC gamma|AIC Burr / A|200|210 / B|{}|{}"
    assert outcome(text.format(231, 241)) == "gamma Burr; gamma Burr"
    assert outcome(text.format(229, 239)) == "A B; A B"


# Blocks


def test_a_block_reaches_60_rows_below_its_score():
    assert 'n "n"' in two_blocks("AIC|{}" + " / ." * 58 + " / n|40")
    assert 'n "n"' not in two_blocks("AIC|{}" + " / ." * 59 + " / n|40")


def test_a_block_reaches_60_columns_beside_its_score():
    assert 'n "n"' in two_blocks("AIC|{} / " + "|" * 59 + "n|40")
    assert 'n "n"' not in two_blocks("AIC|{} / " + "|" * 60 + "n|40")


def test_a_figure_stands_within_four_columns_of_its_caption():
    assert two_blocks("AIC||||{}").startswith("Gathered")
    assert not two_blocks("AIC|||||{}").startswith("Gathered")


def test_the_first_of_20_numbers_is_a_record_and_no_figure():
    assert 'n "n"' in two_blocks("AIC|{} / n||40" + " / ||41" * 18)
    assert 'n "n"' not in two_blocks("AIC|{} / n||40" + " / ||41" * 19)


def test_a_title_has_at_most_100_letters():
    text = "Gamma {} / AIC|828.7 / . / Burr / AIC|825.8"
    assert gathered(text.format("x" * 94)).startswith("Gathered")
    assert "do not each have a name" in gathered(text.format("x" * 95))


def test_a_statement_of_figures_has_at_most_300_letters():
    assert two_blocks("AIC: {}; " + "x" * 288).startswith("Gathered")
    assert two_blocks("AIC: {}; " + "x" * 289) == ""


def test_the_account_gives_the_places_of_six_blocks():
    assert "B10, B12." in numbered_blocks(6)
    assert "B10, B12 and more." in numbered_blocks(7)


def test_at_most_200_blocks_are_compared():
    assert numbered_blocks(200).startswith("Gathered")
    assert "more than 200" in numbered_blocks(201)


def test_blocks_are_read_however_many_captions_come_first():
    blocks = "Gamma / AIC|828.7 / . / Burr / AIC|825.8"
    assert gathered("||BIC|see below / " * 6000 + blocks).startswith("Gathered")


# Printouts


def test_a_printout_is_in_one_of_the_first_four_columns():
    assert len(printed(PRINTED, column=3)) == 1
    assert printed(PRINTED, column=4) == []


def test_a_line_is_read_to_its_thousandth_letter():
    def spread(width):
        return printed([line[:5].ljust(width - 7) + line[5:] for line in PRINTED])

    assert [list(verdict.scores) for verdict in spread(1000)] == [[828.7, 825.8]]
    assert spread(1010) == []


def test_a_printout_is_read_to_its_60th_column():
    def after(count):
        fillers = ["  x" * count, "  7" * count, "  7" * count]
        return printed([line[:5] + filler + line[5:] for line, filler in zip(PRINTED, fillers, strict=True)])

    assert len(after(58)) == 1
    assert after(59) == []


def test_a_warning_of_r_counts_within_three_lines_of_the_table():
    warning = "  models are not all fitted to the same number of observations"
    assert alarms(printed([*PRINTED, "", "", warning])) == {("printout-warns", "A6")}
    assert alarms(printed([*PRINTED, "", "", "", warning])) == set()


def test_a_line_of_over_three_words_with_single_spaces_is_a_sentence():
    def labels(last):
        (verdict,) = printed(["model        AIC", "m1           829", "m2           826", last])
        return list(verdict.labels)

    assert labels("Inverse Burr 827") == ["m1", "m2", "Inverse Burr"]
    assert labels("Based on all 480") == ["m1", "m2"]
