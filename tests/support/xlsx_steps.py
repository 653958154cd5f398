"""A pytest plugin that runs the rows of tests/test_formulas.xlsx through the catalogue."""

import pytest

STEPS_RUN = pytest.StashKey[int]()


def pytest_xlsx_run_step(item):
    from tests.support.formula_cases import read_case
    from xlaic.functions import call

    item.stash[STEPS_RUN] = item.stash.get(STEPS_RUN, 0) + 1
    case = read_case(item.current_step["formula"], item.current_step["expected"])
    case.check(call(case.function, case.arguments))
    return True


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    """pytest-xlsx passes a case whose steps it never ran, so count them against the workbook's own rows."""
    outcome = yield
    if hasattr(item, "xlsx_data"):
        from tests.support.formula_cases import load_cases

        rows = sum(case.title == item.name and case.place.startswith(f"{item.parent.name}!") for case in load_cases())
        assert 0 < rows == item.stash.get(STEPS_RUN, 0), "each name needs rows, and must be unique on its sheet"
    return outcome
