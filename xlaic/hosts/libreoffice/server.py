"""The process that fits for the add-in. It answers each line of its input, and ends when LibreOffice closes that."""

import sys

from xlaic.functions import call
from xlaic.hosts.libreoffice.messages import FAILURE, RESULT, edition, pack, unpack


def serve(add_in_edition: str) -> None:
    if add_in_edition != edition():
        sys.exit(f"it has xlaic {edition()}, and the add-in is {add_in_edition}")
    for request in sys.stdin.buffer:
        sys.stdout.buffer.write(b"\n" + _reply(request))  # a warning may have left its line open
        sys.stdout.buffer.flush()


def _reply(request: bytes) -> bytes:
    name, *arguments = unpack(request)
    try:
        return RESULT + pack(call(str(name), arguments))
    except Exception as error:  # one call's failure must not cost the others their remembered fits
        return FAILURE + pack(f"{type(error).__name__}: {error}")


if __name__ == "__main__":
    serve(sys.argv[1])
