"""Builds the templates. `python -m xlaic.templates.build` rewrites the shipped files."""

from importlib import import_module

from xlaic.batch.calc import calculate
from xlaic.errors import XlaicError
from xlaic.templates.build.page import TemplateBook
from xlaic.templates.capacity import TEMPLATES


def draft(name: str, rows: int | None = None, models: int | None = None, *, empty: bool = False) -> TemplateBook:
    """A template with the capacity asked for, and no results yet."""
    module = import_module(f"{__name__}.{name}")
    book: TemplateBook = module.build(
        *TEMPLATES[name].capacity(rows, models), module.empty() if empty else module.sample()
    )
    return book


def computed(book: TemplateBook | bytes) -> bytes:
    """The saved workbook, with the result of every formula stored."""
    result = calculate(book if isinstance(book, bytes) else book.save())
    if result.computed < result.formulas:
        raise XlaicError(f"The workbook could not be computed. {result.findings[0]}")
    return result.data
