"""The kinds of record that a listing may hold."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

Kind = Literal["severity", "frequency"]


class Form(NamedTuple):
    """A kind of record. rules/vocabulary/records.toml lists the headers of each role under `<name>_<role>`."""

    name: str
    required: tuple[str, ...]
    optional: tuple[str, ...]
    barred: tuple[str, ...] = ()  # roles that it cannot honour, and so must not pass over

    @property
    def roles(self) -> tuple[str, ...]:
        return *self.required, *self.optional

    @property
    def main(self) -> str:
        return self.required[0]


FLAGS = ("censored", "uncensored")
TERMS = ("year", "by")  # the roles of the columns that a model may depend on
MONEY = ("amount", "deductible", "limit", "from", "to")
CLAIMS = Form("claims", ("amount",), ("deductible", "limit", "count", *FLAGS))
BANDS = Form("bands", ("from", "to", "count"), (), barred=("deductible", "limit"))
COUNTS = Form("counts", ("claims",), ("exposure", "count"))
FORMS: Mapping[Kind, tuple[Form, ...]] = {"severity": (BANDS, CLAIMS), "frequency": (COUNTS,)}
