"""The templates and their room, known without loading what builds them."""

from typing import NamedTuple

from xlaic.errors import XlaicError

MOST_ROWS, MOST_MODELS = 200_000, 100


class Template(NamedTuple):
    summary: str
    rows: int
    models: int

    def room(self, rows: int | None, models: int | None) -> tuple[int, int]:
        """At least the room asked for, and never less than the shipped file's."""
        for option, asked, most in (("--rows", rows, MOST_ROWS), ("--models", models, MOST_MODELS)):
            if asked is not None and not 1 <= asked <= most:
                raise XlaicError(f"{option} must be from 1 to {most:,}.")
        return max(rows or 0, self.rows), max(models or 0, self.models)


TEMPLATES = {
    "compare": Template("rank fits from any software; rescale units; mend different samples", 250, 20),
    "severity": Template("loss distributions with deductibles and limits; layer costs and VaR", 1000, 8),
    "frequency": Template("count distributions with exposure; actual against expected", 1000, 6),
    "segments": Template("a log of GLM runs ranked by set; pooled against split", 300, 12),
}
