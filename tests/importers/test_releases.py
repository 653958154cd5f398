"""A library that is older than the tests run is refused in words."""

import re
import tomllib

import pytest
import scipy
from scipy import stats

import xlaic
from tests.support.tables import ROOT
from xlaic.errors import XlaicError
from xlaic.importers.libraries import OLDEST


def test_each_reader_asks_for_the_release_that_the_project_does():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    asked = " ".join([*project["dependencies"], *project["optional-dependencies"]["test"]])
    bounds = dict(re.findall(r"(\w+)>=(\d+\.\d+)", asked))
    readers = [path.stem.removeprefix("from_") for path in (ROOT / "xlaic" / "importers").glob("from_*.py")]
    assert {library: bounds[library] for library in readers} == OLDEST


@pytest.mark.parametrize("release", ["1.14.1", "1.9.3", "0.19.0rc1"])
def test_an_older_release_is_named(release, monkeypatch):
    monkeypatch.setattr(scipy, "__version__", release)
    with pytest.raises(XlaicError, match=f"scipy 1.15 or later, and this is {release}"):
        xlaic.from_fits({"A": (stats.expon(0, 2), [1.0, 2.0, 3.0])})
