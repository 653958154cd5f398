"""The zip container of a workbook: opening it within the limits, and finding its sheets."""

import io
import posixpath
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn
from xml.parsers import expat

from xlaic.errors import UnreadableFile
from xlaic.files.limits import MAX_UNPACKED_BYTES

ZIP_SIGNATURE = b"PK"
OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"
PASSWORD_PROTECTED = "The file is password-protected. Save a copy without the password."


def is_encrypted(data: bytes) -> bool:
    """Whether this is an encrypted workbook, which Office wraps in the container of the old .xls format."""
    return data.startswith(OLE_SIGNATURE) and "EncryptedPackage".encode("utf-16-le") in data


@contextmanager
def damage_reported() -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, EOFError, expat.ExpatError, LookupError, ValueError, RuntimeError) as error:
        raise UnreadableFile(f"The file is truncated or damaged ({error}).") from error


def open_package(data: bytes) -> zipfile.ZipFile:
    if not data:
        raise UnreadableFile("The file is empty.")
    if is_encrypted(data):
        raise UnreadableFile(PASSWORD_PROTECTED)
    if data.startswith(OLE_SIGNATURE):
        raise UnreadableFile("The file is in an old Office format such as .xls. Save it as .xlsx.")
    if not data.startswith(ZIP_SIGNATURE):
        raise UnreadableFile("The file is not a workbook, whatever its name says. If it is text, name it .csv.")
    with damage_reported():
        package = zipfile.ZipFile(io.BytesIO(data))
    if any(part.flag_bits & 1 for part in package.infolist()):
        raise UnreadableFile(PASSWORD_PROTECTED)
    size = sum(part.file_size for part in package.infolist())
    if size > MAX_UNPACKED_BYTES:
        raise UnreadableFile(f"The file unpacks to {size:,} bytes; the limit is {MAX_UNPACKED_BYTES:,}.")
    return package


def read_part(package: zipfile.ZipFile, name: str) -> bytes:
    with damage_reported():
        return package.read(name)


def main_part(package: zipfile.ZipFile) -> str:
    book = next((part for kind, part in relationships(package, "").values() if kind == "officeDocument"), "")
    if "workbook" not in book.lower() and not book.lower().startswith("xl/"):
        raise UnreadableFile("The file is a zip archive or a document of another kind, but not an Excel workbook.")
    if book.endswith(".bin"):
        raise UnreadableFile("The formulas of an .xlsb file cannot be read. Save it as .xlsx or .xlsm.")
    return book


def links_part(part: str) -> str:
    folder, file = posixpath.split(part)
    return posixpath.join(folder, "_rels", f"{file}.rels")


def relationships(package: zipfile.ZipFile, part: str) -> dict[str, tuple[str, str]]:
    """What a part refers to, by id: the last word of the link's type, and the part or outside target."""
    names = {name.lower(): name for name in package.namelist()}
    folder, index = posixpath.dirname(part), names.get(links_part(part).lower())
    if index is None:
        return {}
    links = {}
    with damage_reported():
        for link in elements(package, index, "Relationship"):
            target = link["Target"]
            if link.get("TargetMode") != "External":
                target = posixpath.normpath(posixpath.join("/", folder, target)).lstrip("/")
            links[link["Id"]] = link["Type"].rpartition("/")[2], names.get(target.lower(), target)
    return links


def related(package: zipfile.ZipFile, part: str, kind: str) -> list[str]:
    return [target for found, target in relationships(package, part).values() if found == kind]


def sheet_parts(package: zipfile.ZipFile) -> dict[str, str]:
    """Each sheet's name with the name of its part, in the workbook's order."""
    book = main_part(package)
    links = relationships(package, book)
    with damage_reported():
        return {sheet["name"]: links[sheet["id"]][1] for sheet in elements(package, book, "sheet") if sheet.get("id")}


def elements(package: zipfile.ZipFile, part: str, tag: str) -> list[dict[str, str]]:
    """The attributes of each element with this name, namespaces aside."""
    found = []

    def start(name: str, attributes: dict[str, str]) -> None:
        if name.rpartition(":")[2] == tag:
            found.append({key.rpartition(":")[2]: value for key, value in attributes.items()})

    parser = xml_parser()
    parser.StartElementHandler = start
    with damage_reported():
        parser.Parse(package.read(part), True)
    return found


def xml_parser() -> "expat.XMLParserType":
    """A parser that refuses a document type, so that there is no entity to expand."""
    parser = expat.ParserCreate()
    parser.StartDoctypeDeclHandler = _refuse_doctype
    return parser


def _refuse_doctype(*_: object) -> NoReturn:
    raise UnreadableFile("The file's XML declares a document type, which no spreadsheet application writes.")
