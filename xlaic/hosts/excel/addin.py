"""The add-in as a file."""

import io
import tempfile
import zipfile
from pathlib import Path
from typing import Any

from xlaic.errors import XlaicError
from xlaic.hosts.excel import vba
from xlaic.workbook.output import atomic_output

# Shown in Excel's list of add-ins, in place of the empty add-in's author.
PROPERTIES = (
    '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>'
    '<cp:coreProperties xmlns:cp="http://schemas.openxmlformats.org/package/2006/metadata/core-properties"'
    ' xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:title>xlaic</dc:title><dc:creator>xlaic</dc:creator>'
    "<dc:description>Akaike weights and evidence ratios.</dc:description></cp:coreProperties>"
)


def write(output: Path, overwrite: bool) -> None:
    match output.suffix.lower():
        case ".xlam":
            content = _xlam()
        case ".bas":
            content = vba.single_module().encode("ascii")
        case _:
            raise XlaicError(f"{output} must end in .xlam (the add-in) or .bas (its code, to import by hand).")
    with atomic_output(output, overwrite=overwrite) as file:
        file.write(content)


def is_current(path: Path) -> bool:
    """Whether the file was built with the code that this xlaic and this xlwings would give it."""
    modules, excel_file = vba.addin_modules(), _excel_file()
    from pyopenvba.exceptions import PyOpenVBAError  # type: ignore[import-untyped]

    try:
        with excel_file(path) as book:
            return all(code.splitlines()[0] in book.get_module(name) for name, code in modules.items())
    except (PyOpenVBAError, zipfile.BadZipFile, KeyError):
        return False


def _excel_file() -> Any:
    try:
        from pyopenvba import ExcelFile  # type: ignore[import-untyped]
    except ImportError:
        raise XlaicError(f"The Excel add-in needs pyopenvba. {vba.INSTALL_EXTRA}") from None
    return ExcelFile


def _xlam() -> bytes:
    modules, content = vba.addin_modules(), io.BytesIO()
    with tempfile.TemporaryDirectory() as folder:
        draft = Path(folder, "xlaic.xlam")
        with _excel_file().create_new(draft) as book:
            book.vba_project().rename_module("Module1", vba.MODULE)
            for name, code in modules.items():
                book.set_module(name, code)
            book.save()
        with zipfile.ZipFile(draft) as source, zipfile.ZipFile(content, "w") as target:
            for part in source.infolist():
                target.writestr(part, PROPERTIES if part.filename == "docProps/core.xml" else source.read(part))
    return content.getvalue()
