"""Each template's summary and capacity. The command line reads them without importing the builders."""

from typing import NamedTuple

from xlaic.errors import XlaicError
from xlaic.losses.requests.limits import MOST_MODELS, MOST_WORKBOOK_ROWS


class Template(NamedTuple):
    summary: str
    rows: int
    models: int

    def capacity(self, rows: int | None, models: int | None) -> tuple[int, int]:
        """The rows and models to build: those asked for, or the shipped file's if that has more."""
        for option, asked, most in (("--rows", rows, MOST_WORKBOOK_ROWS), ("--models", models, MOST_MODELS)):
            if asked is not None and not 1 <= asked <= most:
                raise XlaicError(f"{option} must be from 1 to {most:,}.")
        return max(rows or 0, self.rows), max(models or 0, self.models)


TEMPLATES = {
    "compare": Template("rank fits from any software; rescale units; mend different samples", 250, 20),
    "severity": Template("loss distributions with deductibles and limits; layer costs and VaR", 5000, 20),
    "frequency": Template("count distributions with exposure; actual against expected", 5000, 6),
    "segments": Template("a log of GLM runs ranked by set; pooled against split", 300, 12),
}
