"""One line of `xlaic doctor`."""

from typing import Literal, NamedTuple


class Diagnosis(NamedTuple):
    subject: str
    # "absent" is for what the user does not have or has not installed, which is no failure.
    state: Literal["ok", "problem", "absent"]
    detail: str
    fix: str = ""
