"""Regular expressions that are compiled when first used.

A plain table needs few of those that read odd layouts, and compiling them all is a twentieth of a short run.
"""

import re
from typing import Any, AnyStr, cast


def pattern(text: AnyStr) -> re.Pattern[AnyStr]:
    """Has the methods of a compiled pattern, but cannot be passed to the functions of `re`."""
    return cast("re.Pattern[AnyStr]", _Deferred(text))


class _Deferred:
    def __init__(self, text: str | bytes) -> None:
        self._text = text

    def __getattr__(self, name: str) -> Any:
        method = getattr(re.compile(self._text), name)
        setattr(self, name, method)  # so that later calls go straight to it
        return method
