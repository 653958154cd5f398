"""One slip planted in a random sound workbook is found and named, and the sound one is quiet."""

import re

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from tests.support.likelihood_books import FAMILIES, HAS_TERM_CELLS, LAYOUTS, Plan, errors, verdicts

# Each slip's rule, and what a workbook needs to be able to have it.
SLIPS = {
    "short": ("sum-covers-other-records", {}),
    "late": ("sum-covers-other-records", {}),
    "copy": ("data-copy-differs", {"layout": st.just("pasted sheets")}),
    "thousands": ("density-in-other-unit", {}),
    "no jacobian": ("jacobian-missing", {}),
    "constant": ("constant-left-out", {}),
    "base ten": ("logarithm-not-natural", {}),
    "cumulative": ("terms-cumulative", {}),
    "not truncated": ("truncated-differently", {"truncation": st.sampled_from(["common", "own"])}),
    "not censored": ("censored-differently", {"censored": st.just(True)}),
    "typed": ("term-typed", {"layout": st.sampled_from(HAS_TERM_CELLS)}),
    "crossed": ("label-on-other-sum", {}),
    "k low": ("k-miscounted", {}),
    "k high": ("k-miscounted", {}),
    "stale": ("not-at-maximum", {}),
}
ANY = {
    "seed": st.integers(0, 10_000),
    "size": st.integers(40, 90),
    "families": st.lists(st.sampled_from(list(FAMILIES)), min_size=3, max_size=3, unique=True),
    "layout": st.sampled_from(LAYOUTS),
    "by_hand": st.booleans(),
    "truncation": st.sampled_from(["", "common", "own"]),
    "censored": st.booleans(),
}
ALWAYS_MENDED = ("thousands", "no jacobian", "constant", "base ten", "typed", "k low", "k high", "stale")
EXAMPLES = max(settings.default.max_examples // 40, 3)


@pytest.mark.parametrize("slip", SLIPS)
@settings(max_examples=EXAMPLES, phases=[Phase.generate])  # shrinking would refit hundreds of workbooks
@given(data=st.data())
def test_a_planted_slip_is_found_and_its_sound_twin_is_quiet(slip, data, tmp_path_factory):
    rule, needs = SLIPS[slip]
    choices = data.draw(st.fixed_dictionaries(ANY | needs))
    folder, plan = tmp_path_factory.mktemp("book"), Plan(**choices)
    (sound,) = verdicts(plan.book(), folder)
    assert (sound.status, sound.findings) == ("consistent", [])
    assert f"3 models on the same {plan.size} records" in sound.traced[0]
    assert sound.traced[0].endswith("each at its maximum.")

    (faulty,) = verdicts(Plan(**choices, slip=slip).book(), folder)
    culprit = plan.families[0]
    assert faulty.status == "refused"
    assert [finding.rule for finding in errors(faulty)] == [rule] * (2 if slip == "crossed" else 1)
    assert f'"{culprit}"' in faulty.findings[0].problem.partition("Once mended")[0]
    mended = re.search(r"would be ([\d,.]+) in place", faulty.findings[0].message)
    assert mended or slip not in ALWAYS_MENDED
    if mended:
        assert float(mended[1].replace(",", "")) == pytest.approx(plan.aic(culprit), abs=0.02)
