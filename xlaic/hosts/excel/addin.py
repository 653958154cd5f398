"""The add-in as a file."""

import io
import tempfile
import zipfile
from pathlib import Path
from typing import Any

from xlaic.errors import XlaicError
from xlaic.files.output import atomic_output
from xlaic.hosts.excel import vba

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
    modules, pyopenvba = vba.addin_modules(), _pyopenvba()
    try:
        with pyopenvba.ExcelFile(path) as book:
            return all(code.splitlines()[0] in book.get_module(name) for name, code in modules.items())
    except (pyopenvba.PyOpenVBAError, zipfile.BadZipFile, KeyError):
        return False


def _pyopenvba() -> Any:
    try:
        import pyopenvba  # type: ignore[import-untyped]
    except ImportError:
        raise XlaicError(f"The Excel add-in needs pyopenvba. {vba.INSTALL_EXTRA}") from None
    return pyopenvba


def _xlam() -> bytes:
    modules, pyopenvba, content = vba.addin_modules(), _pyopenvba(), io.BytesIO()
    with tempfile.TemporaryDirectory() as folder:
        draft = Path(folder, "xlaic.xlam")
        with pyopenvba.ExcelFile.create_new(draft) as book:
            project = book.vba_project()
            project.rename_module("Module1", vba.MODULE)
            for name in vba.CLASSES:
                project.add_module(name, "", kind=pyopenvba.VBAModuleKind.other)
            for name, code in modules.items():
                book.set_module(name, code)
            book.save()
        with zipfile.ZipFile(draft) as source, zipfile.ZipFile(content, "w") as target:
            for part in source.infolist():
                target.writestr(part, PROPERTIES if part.filename == "docProps/core.xml" else source.read(part))
    return content.getvalue()
