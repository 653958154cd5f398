"""What the add-in and the Python that fits for it say to each other: lines of JSON, in which cells keep their types."""

import json
import zlib
from typing import Any

from xlaic import __version__
from xlaic.functions import FUNCTIONS
from xlaic.functions.definition import Argument, is_block
from xlaic.reading.cells import CellError, Logical

# These start a reply. Any other line is a warning or a traceback.
RESULT, FAILURE = b"xlaic result: ", b"xlaic failure: "


def edition() -> str:
    """What both sides must share: the version, and the functions with their parameters."""
    signatures = " ".join(sorted(function.signature for function in FUNCTIONS.values()))
    return f"{__version__} ({zlib.crc32(signatures.encode()):08x})"


def pack(*values: Argument) -> bytes:
    return json.dumps(list(map(_to_json, values))).encode() + b"\n"


def unpack(line: bytes) -> list[Argument]:
    return list(map(_from_json, json.loads(line)))


def _to_json(value: Argument) -> object:
    if isinstance(value, float | str):
        return value
    if is_block(value):
        return [list(map(_to_json, row)) for row in value]
    if isinstance(value, CellError):
        return {"error": value.code}
    return value.value if isinstance(value, Logical) else value


def _from_json(value: Any) -> Any:
    if isinstance(value, list):
        return tuple(map(_from_json, value))
    if isinstance(value, dict):
        return CellError(value["error"])
    return Logical(value) if isinstance(value, bool) else value
