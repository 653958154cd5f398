"""Builds the templates. `python -m xlaic.templates.build` rewrites the shipped files."""

from collections.abc import Callable

from xlaic.batch.calc import calculate
from xlaic.errors import XlaicError
from xlaic.templates.build import compare, frequency, segments, severity
from xlaic.templates.build.page import TemplateBook
from xlaic.templates.capacity import TEMPLATES

BUILDERS: dict[str, Callable[[int, int], TemplateBook]] = {
    "compare": compare.build,
    "severity": severity.build,
    "frequency": frequency.build,
    "segments": segments.build,
}


def draft(name: str, rows: int | None = None, models: int | None = None) -> TemplateBook:
    """A template with its sample and the capacity asked for, and no results yet."""
    return BUILDERS[name](*TEMPLATES[name].capacity(rows, models))


def computed(book: TemplateBook | bytes) -> bytes:
    """The saved workbook, with the result of every formula stored."""
    result = calculate(book if isinstance(book, bytes) else book.save())
    if result.computed < result.formulas:
        raise XlaicError(f"The workbook could not be computed. {result.findings[0]}")
    return result.data
