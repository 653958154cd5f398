"""Building the extension (.oxt) from the catalogue."""

import hashlib
import zipfile
from collections.abc import Iterable
from html import escape
from pathlib import Path

from xlaic import __version__
from xlaic.engine.settings import package_folder
from xlaic.files.output import atomic_output
from xlaic.functions import FUNCTIONS
from xlaic.functions.definition import Function
from xlaic.hosts.libreoffice.interface import INTERFACE, SERVICE, passing

IDENTIFIER = "org.xlaic"
HERE = Path(__file__).parent
# What runs inside LibreOffice: the catalogue, the layers below it, and the translation of calls.
LAYERS = ("errors", "statistics", "reading", "engine", "display", "functions")
TRANSLATION = ("bridge.py", "calls.py", "interface.py", "messages.py", "ranges.py", "zeros.py")

MANIFEST = """<?xml version="1.0" encoding="UTF-8"?>
<m:manifest xmlns:m="http://openoffice.org/2001/manifest">
  <m:file-entry m:full-path="functions.idl" m:media-type="application/vnd.sun.star.uno-typelibrary;type=RDB"/>
  <m:file-entry m:full-path="component.py" m:media-type="application/vnd.sun.star.uno-component;type=Python"/>
  <m:file-entry m:full-path="CalcAddIns.xcu" m:media-type="application/vnd.sun.star.configuration-data"/>
</m:manifest>
"""
DESCRIPTION = f"""<?xml version="1.0" encoding="UTF-8"?>
<description xmlns="http://openoffice.org/extensions/description/2006" xmlns:xlink="http://www.w3.org/1999/xlink">
  <identifier value="{IDENTIFIER}"/>
  <version value="{__version__}"/>
  <display-name><name lang="en">xlaic</name></display-name>
  <extension-description><src lang="en" xlink:href="description.txt"/></extension-description>
</description>
"""


def build(output: Path, overwrite: bool = False) -> None:
    """Write the extension. The same package always gives the same bytes."""
    files = _files()
    files["description.txt"] = f"Akaike weights and evidence ratios for Calc. Build {build_stamp()}.".encode()
    with atomic_output(output, overwrite=overwrite) as file, zipfile.ZipFile(file, "w") as archive:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o644 << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)


def build_stamp() -> str:
    """Tells two builds apart, even of one version."""
    return hashlib.sha256(repr(sorted(_files().items())).encode()).hexdigest()[:12]


def _files() -> dict[str, bytes]:
    generated = {
        "META-INF/manifest.xml": MANIFEST,
        "description.xml": DESCRIPTION,
        "functions.idl": _idl(FUNCTIONS.values()),
        "CalcAddIns.xcu": _configuration(FUNCTIONS.values()),
        "pythonpath/xlaic/hosts/__init__.py": "",
        "pythonpath/xlaic/hosts/libreoffice/__init__.py": "",
    }
    package, rules = HERE.parents[1], Path(package_folder("xlaic.rules"))
    sources = [package / "__init__.py", *(HERE / name for name in TRANSLATION)]
    for layer in LAYERS:
        sources += [*package.glob(f"{layer}.py"), *package.glob(f"{layer}/**/*.py")]
    sources = [path for path in sources if path.parent.name != "listing"]  # it needs NumPy, and only a fit reads one
    copied = {f"pythonpath/xlaic/{path.relative_to(package).as_posix()}": path for path in sources}
    for path in (rules / "__init__.py", *rules.rglob("*.toml")):
        copied[f"pythonpath/xlaic/rules/{path.relative_to(rules).as_posix()}"] = path
    copied["component.py"] = HERE / "component.py"
    return {name: text.encode() for name, text in generated.items()} | {
        name: copied[name].read_bytes() for name in sorted(copied)
    }


def _idl(functions: Iterable[Function]) -> str:
    methods = []
    for function in functions:
        parameters = [f"[in] {passing(p).value} p{number}" for number, p in enumerate(function.parameters)]
        parameters.insert(0, "[in] com::sun::star::beans::XPropertySet document")  # which Calc itself supplies
        result = "sequence< sequence< any > >" if function.returns_array else "any"
        methods.append(f"  {result} {function.name.lower()}({', '.join(parameters)});\n")
    *modules, name = INTERFACE.split(".")
    opening = "".join(f"module {module} {{ " for module in modules)
    return f"{opening}interface {name} {{\n{''.join(methods)}}};{' };' * len(modules)}\n"


def _configuration(functions: Iterable[Function]) -> str:
    """The names and the help that the Function Wizard shows."""

    def text(name: str, value: str) -> str:
        return f'<prop oor:name="{name}"><value xml:lang="en-US">{escape(value)}</value></prop>'

    def member(name: str, *content: str) -> str:
        return f'<node oor:name="{name}" oor:op="replace">{"".join(content)}</node>\n'

    def members(name: str, content: Iterable[str]) -> str:
        return f'<node oor:name="{name}">\n{"".join(content)}</node>'

    def describe(function: Function) -> str:
        parameters = (
            member(f"p{number}", text("DisplayName", parameter.name), text("Description", parameter.help))
            for number, parameter in enumerate(function.parameters)
        )
        return member(
            function.name.lower(),
            text("DisplayName", function.name),
            text("CompatibilityName", function.name),
            text("Description", function.help),
            '<prop oor:name="Category"><value>Add-In</value></prop>',
            members("Parameters", parameters),
        )

    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        '<oor:component-data xmlns:oor="http://openoffice.org/2001/registry"'
        ' oor:package="org.openoffice.Office" oor:name="CalcAddIns">\n'
        + members("AddInInfo", [member(SERVICE, members("AddInFunctions", map(describe, functions)))])
        + "</oor:component-data>\n"
    )
