"""`pytest --quick`: an even sample of each file's tests, without the programs that are slow to start."""

import os
import shutil
from itertools import groupby

OTHER_PROGRAMS = {"soffice", "Rscript", "chromium", "chromium-browser", "node"}
TESTS_IN_EACH_FILE = 3


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="run a sample of each file's tests, and no other program")


def pytest_configure(config):
    if not config.getoption("--quick"):
        return
    which = shutil.which
    installed = set(map(which, OTHER_PROGRAMS))

    def hiding_installed(*arguments, **options):
        """A test skips when it cannot find its program. One that writes a stand-in still finds that."""
        path = which(*arguments, **options)
        return None if path in installed else path

    shutil.which = hiding_installed
    os.environ.pop("XLAIC_PYODIDE", None)


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--quick"):
        return
    kept = []
    for _, in_file in groupby(items, lambda item: item.path):
        tests = list(in_file)
        step = -(-len(tests) // TESTS_IN_EACH_FILE)
        kept += tests[::step]
    config.hook.pytest_deselected(items=list(set(items) - set(kept)))
    items[:] = kept
