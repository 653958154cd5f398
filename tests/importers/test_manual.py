"""The examples of docs/fits.md, as a reader would run them."""

import re
import subprocess
import sys
from pathlib import Path

from tests.importers.reading import needs_r

MANUAL = (Path(__file__).parents[2] / "docs" / "fits.md").read_text(encoding="utf-8")
XLAIC = (sys.executable, "-m", "xlaic")


def examples(language):
    return "\n".join(re.findall(rf"```{language}\n(.*?)```", MANUAL, re.DOTALL))


def run(folder, *command):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_python(tmp_path):
    assert "Lognormal" in run(tmp_path, sys.executable, "-c", examples("python"))
    run(tmp_path, *XLAIC, "check", "--strict", "candidates.csv", "candidates.xlsx", "comparison.xlsx")


@needs_r
def test_r(tmp_path):
    run(tmp_path, *XLAIC, "new", "r")
    (tmp_path / "example.R").write_text(examples("r"))
    run(tmp_path, "Rscript", "example.R")
    assert "Weibull" in run(tmp_path, *XLAIC, "check", "--strict", "candidates.csv")
